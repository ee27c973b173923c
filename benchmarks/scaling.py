"""Time and memory at one size and at ten times the items, sets and answers."""

import warnings
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.datasets import make_set_triplets

from ._common import in_fresh_process, megabytes, show, timed


def measure(scale: int) -> dict[str, float]:
    sizes = 2_000 * scale, 10_000 * scale, 200_000 * scale
    data = make_set_triplets(*sizes, noise=0.1, random_state=0)
    names = [[f"item {i}" for i in members] for members in data.sets]
    est = SetOrdinalEmbedding(device="cpu", random_state=0)
    est.fit(make_set_triplets(random_state=0).comparisons)  # first-use costs

    adam = SetOrdinalEmbedding(solver="adam", alpha=0.1, pooling="mean", spread_weight=1)
    adam.set_params(device="cpu", max_iter=1)
    comparisons, n_batches = data.comparisons, len(data.triplets) / adam.batch_size
    warnings.simplefilter("ignore", ConvergenceWarning)

    Path("/proc/self/clear_refs").write_text("5")  # reset the peak; Linux only
    before = megabytes("VmRSS")
    return {
        "fit, seconds": timed(est.fit, names, data.triplets, data.labels)[1],
        "fit, peak megabytes added": megabytes("VmHWM") - before,
        "transform, seconds": timed(est.transform, names)[1],
        "score, seconds": timed(est.score, names, data.triplets, data.labels)[1],
        "Adam, milliseconds a batch": 1000 * timed(adam.fit, comparisons)[1] / n_batches,
        "Comparisons, seconds": timed(Comparisons, names, data.triplets, data.labels)[1],
    }


def main() -> None:
    small, large = (in_fresh_process(measure, scale) for scale in (1, 10))
    rows = [
        [
            name,
            f"{small[name]:.3g}",
            f"{large[name]:.3g}",
            f"{large[name] / small[name]:.1f}",
        ]
        for name in small
    ]
    show(["Call", "Once", "Ten times", "Ratio"], rows)


if __name__ == "__main__":
    main()
