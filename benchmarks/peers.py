"""Single items: our default fit beside cblearn's default SOE, on the same splits."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.model_selection import train_test_split

from run import ROOT, environment
from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.datasets import fetch_food100, fetch_material, make_set_triplets

from ._common import show, timed

Split = tuple[Comparisons, Comparisons]


def food100(seed: int) -> Split:
    data = fetch_food100(as_sets=False).comparisons
    return train_test_split(data, test_size=0.2, random_state=seed)


def material(seed: int) -> Split:
    """The published split of Lagunas et al. (2019): untied questions, majority answer."""
    data = fetch_material()
    told = data.comparisons.metadata
    train, test = (data.triplets[~told["is_tied"] & (told["is_test"] == t)] for t in (False, True))
    return Comparisons(None, train), Comparisons(None, test)


def simulated(seed: int, noise: float) -> Split:
    data = make_set_triplets(1000, 1000, 105_000, set_size=1, noise=noise, random_state=seed)
    return data.comparisons[:55_000], data.comparisons[55_000:]


DATA = {
    "food100": food100,
    "material": material,
    "1,000 simulated, exact": lambda seed: simulated(seed, 0.0),
    "1,000 simulated, noisy": lambda seed: simulated(seed, 0.3),
}


def ordered(data: Comparisons) -> np.ndarray:
    rows = data.triplets.astype(np.int64)
    return np.where(data.labels[:, None] > 0, rows, rows[:, [0, 2, 1]])


def error(embedding: np.ndarray, test: Comparisons) -> float:
    i, j, k = embedding[ordered(test).T]
    return float(np.mean(np.linalg.norm(i - j, axis=1) >= np.linalg.norm(i - k, axis=1)))


def soe(python: Path, train: Comparisons, dim: int, seed: int) -> tuple[np.ndarray, float]:
    with tempfile.TemporaryDirectory() as folder:
        rows, out = Path(folder, "rows.npy"), Path(folder, "out.npz")
        np.save(rows, ordered(train))
        worker = Path(__file__).with_name("_cblearn_worker.py")
        subprocess.run([python, "-W", "ignore", worker, rows, str(dim), str(seed), out], check=True)
        with np.load(out) as result:
            return result["embedding"], float(result["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--dim", type=int, default=2)
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    python = environment(ROOT / ".venv-cblearn", "cblearn==0.4.0")

    table = []
    for name, load in DATA.items():
        try:
            splits = [load(seed) for seed in range(args.seeds)]
        except OSError as missing:
            print(f"Skipped {name}: {missing}")
            continue
        runs = []
        for seed, (train, test) in enumerate(splits):
            est = SetOrdinalEmbedding(args.dim, device=args.device, random_state=seed)
            est.fit(make_set_triplets(random_state=0).comparisons)  # first use is not timed
            _, ours = timed(est.fit, train)
            embedding, theirs = soe(python, train, args.dim, seed)
            runs.append([error(est.embedding_, test), error(embedding, test), ours, theirs])
        our_error, their_error, ours, theirs = np.mean(runs, axis=0)
        errors = [f"{our_error:.4f}", f"{their_error:.4f}"]
        table.append([name, *errors, f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.0f}"])
    show(["Data", "Our error", "SOE's", "Our seconds", "SOE's", "Times faster"], table)


if __name__ == "__main__":
    main()
