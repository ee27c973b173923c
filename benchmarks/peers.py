"""Single items: our fit beside each method of cblearn 0.4, on the same splits."""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from run import ROOT, TESTED_TORCH, environment
from sklearn_setoe import SetOrdinalEmbedding
from sklearn_setoe.metrics import triplet_error

from ._common import show, timed
from ._splits import SPLITS

OURS, GIVEN = "sklearn_setoe", "sklearn_setoe, alpha given"
MARKERS = {"SOE": "s", "SOE, one start": "D", "STE": "^", "TSTE": "v", "CKL": "P"}
Results = dict[str, tuple[float, float]]  # each method's error and seconds


def run_once(python: Path, name: str, dim: int, seed: int, device: str) -> Results:
    train, test = SPLITS[name](dim, seed)
    with tempfile.TemporaryDirectory() as folder:
        rows, out = Path(folder, "rows.npy"), Path(folder, "out.npz")
        np.save(rows, train)
        worker = Path(__file__).with_name("_cblearn_worker.py")
        numbers = map(str, [max(train.max(), test.max()) + 1, dim, seed])
        subprocess.run([python, "-W", "ignore", worker, rows, *numbers, out], check=True)
        with np.load(out) as fits:
            found = {
                method: (triplet_error(fits[method], test), float(fits[f"seconds of {method}"]))
                for method in fits
                if not method.startswith("seconds")
            }
    for method in MARKERS:  # the worker keeps a Torch fit only if it was the faster
        found[method] = found.pop(f"{method}, Torch", found[method])

    est = SetOrdinalEmbedding(dim, device=device, random_state=seed)
    est.fit(None, train[:999])  # first use is not timed
    for method in (OURS, GIVEN):
        seconds = float(np.median([timed(est.fit, None, train)[1] for _ in range(3)]))
        found[method] = triplet_error(est.embedding_, test), seconds
        est.set_params(alpha=est.alpha_)
    return found


def table_row(found: Results) -> list[str]:
    (error, seconds), (_, given) = found[OURS], found[GIVEN]
    best = min(MARKERS, key=lambda method: found[method][0])
    starts = [found[method] for method in MARKERS if method != "SOE"]
    good = min(time for wrong, time in starts if wrong <= found["SOE"][0] + 0.03)
    fastest = min(time for _, time in starts)
    return [
        f"{error:.4f}",
        f"{found[best][0]:.4f} {best.split(',')[0]}",
        f"{1000 * seconds:.0f}",
        f"{found['SOE'][1] / seconds:.0f}",
        f"{good / seconds:.1f}",
        f"{fastest / given:.1f}",
    ]


def draw(results: dict[tuple[str, int], Results], path: Path) -> None:
    figure, axes = plt.subplots(5, 4, figsize=(11, 11), sharex=True, layout="constrained")
    for ax, ((name, dim), found) in zip(axes.flat, results.items(), strict=False):
        for method, marker in MARKERS.items():
            ax.plot(*found[method][::-1], marker, color="0.45", label=method)
        ax.plot(*found[OURS][::-1], "o", color="C3", label=OURS)
        ax.plot(*found[GIVEN][::-1], "o", color="C3", markerfacecolor="none", label=GIVEN)
        ax.set(xscale="log", title=f"{name}, dim {dim}")
        ax.margins(y=0.12)
    for ax in axes.flat[len(results) :]:
        ax.set_visible(False)
    figure.supxlabel("Seconds to fit")
    figure.supylabel("Held-out error")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=7)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--data", nargs="+", choices=SPLITS, default=list(SPLITS))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/_static")
    args = parser.parse_args()
    python = environment(ROOT / ".venv-cblearn", TESTED_TORCH, "cblearn==0.4.0")

    results = {}
    for name in args.data:
        try:
            SPLITS[name](2, 0)
        except OSError as missing:
            print(f"Skipped {name}: {missing}")
            continue
        for dim in (2, 10):
            runs = defaultdict(list)
            for seed in range(args.seeds):
                for method, pair in run_once(python, name, dim, seed, args.device).items():
                    runs[method].append(pair)
            results[name, dim] = {m: tuple(np.mean(pairs, axis=0)) for m, pairs in runs.items()}

    headers = ["Data", "dim", "Our error", "cblearn's best", "Our ms", "SOE", "Start", "Given"]
    rows = [[name, str(dim), *table_row(found)] for (name, dim), found in results.items()]
    (args.out / "peers.txt").write_text(show(headers, rows) + "\n")
    draw(results, args.out / "peers.png")


if __name__ == "__main__":
    main()
