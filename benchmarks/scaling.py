"""Ten times the size, two sets that hold every item, and the inner loop beside memory's speed."""

import warnings
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array, eye
from sklearn.exceptions import ConvergenceWarning

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe._backend.parts.encoders import ItemTable
from sklearn_setoe._backend.problem import Problem
from sklearn_setoe._backend.study import Study
from sklearn_setoe._data.answers import Answers
from sklearn_setoe._model.model import Model
from sklearn_setoe._model.parameters import Parameters
from sklearn_setoe._model.structure import Structure
from sklearn_setoe.datasets import make_set_triplets

from ._common import fastest, in_fresh_process, megabytes, show


def measure(scale: int) -> dict[str, float]:
    sizes = 2_000 * scale, 10_000 * scale, 200_000 * scale
    data = make_set_triplets(*sizes, noise=0.1, random_state=0)
    names = [[f"item {i}" for i in members] for members in data.sets]
    answers = names, data.triplets, data.labels
    est = SetOrdinalEmbedding(device="cpu", random_state=0)
    est.fit(make_set_triplets(random_state=0).comparisons)  # first-use costs

    adam = SetOrdinalEmbedding(solver="adam", alpha=0.1, pooling="mean", spread_weight=1)
    adam.set_params(device="cpu", max_iter=1)
    n_batches = len(data.triplets) / adam.batch_size
    warnings.simplefilter("ignore", ConvergenceWarning)

    Path("/proc/self/clear_refs").write_text("5")  # reset the peak; Linux only
    before = megabytes("VmRSS")
    est.fit(*answers)
    return {
        "fit, peak megabytes added": megabytes("VmHWM") - before,
        "fit, seconds": fastest(est.fit, *answers),
        "transform, seconds": fastest(est.transform, names),
        "score, seconds": fastest(est.score, *answers),
        "Comparisons, seconds": fastest(Comparisons, *answers),
        "Adam, milliseconds a batch": 1000 * fastest(adam.fit, *answers, repeat=1) / n_batches,
    }


def ten_times() -> None:
    small, large = (in_fresh_process(measure, scale) for scale in (1, 10))
    rows = [
        [name, f"{small[name]:.3g}", f"{large[name]:.3g}", f"{large[name] / small[name]:.1f}"]
        for name in small
    ]
    show(["Call", "Once", "Ten times", "Ratio"], rows)


def giant_sets() -> None:
    n_items, seconds = 10_000, []
    data = make_set_triplets(n_items, 10_000, 200_000, noise=0.1, random_state=0)
    for sets in (data.sets, [list(range(n_items))] * 2 + data.sets[2:]):
        members = [data.embedding[s] for s in sets]
        i, j, k = np.array([[*x.mean(axis=0), *x.std(axis=0)] for x in members])[data.triplets.T]
        gaps = np.linalg.norm(i - k, axis=1) - np.linalg.norm(i - j, axis=1)
        labels = gaps + 0.1 * np.random.default_rng(0).logistic(size=len(gaps)) > 0
        est = SetOrdinalEmbedding(device="cpu", random_state=0)
        seconds.append(fastest(est.fit, sets, data.triplets, labels))
    row = [f"{value:.2f}" for value in (*seconds, seconds[1] / seconds[0])]
    show(["Seconds, small sets", "With two of every item", "Ratio"], [row])


def inner_loop() -> None:
    stream = torch.ones(2**28)
    bytes_a_second = stream.nbytes / fastest(stream.sum)
    del stream
    rng, rows = np.random.default_rng(0), []
    for n_items, n_answers in [(100, 2 * 10**6), (10**4, 2 * 10**6), (10**6, 2 * 10**7)]:
        answers = Answers(rng.integers(n_items, size=(n_answers, 3), dtype=np.int32))
        problem = Problem(Study(csr_array(eye(n_items)), answers), 2)
        structure = Structure(2, (ItemTable(),), lapse=0.15, alpha=0.1)
        model = Model(structure, Parameters.of(rng.normal(size=(n_items, 2)), known=True))
        seconds = fastest(problem.objective, model)
        floor = answers.rows.nbytes / bytes_a_second
        each = f"{1e9 * seconds / n_answers:.1f}"
        rows.append([f"{n_items:,}", f"{n_answers:,}", each, f"{seconds / floor:.0f}"])
    print(f"Memory is read at {bytes_a_second / 1e9:.0f} GB a second.")
    show(["Items", "Triplets", "Nanoseconds a triplet", "Times the reading of them"], rows)


if __name__ == "__main__":
    ten_times()
    giant_sets()
    inner_loop()
