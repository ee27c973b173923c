"""The figures of docs/uncertainty.rst on participants, and of docs/axes.rst.

python -m benchmarks.inference [regions] [intervals] [groups] [axes]
"""

import sys
import time

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes
from scipy.special import expit
from scipy.stats import chi2

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, datasets, inspection, metrics
from sklearn_setoe.uncertainty import bootstrap, compare_groups, item_covariances, score_interval

from ._common import show


def random_half(data: Comparisons, seed: int) -> np.ndarray:
    people = np.random.default_rng(seed).permutation(np.unique(data.metadata["participant"]))
    return np.isin(data.metadata["participant"], people[::2])


def crowd(points: np.ndarray, n_people: int, n_each: int, differ: float, seed: int) -> Comparisons:
    """Simulate people whose log axis weights and log precision have the deviation ``differ``."""
    rng, (n_items, dim) = np.random.default_rng(seed), points.shape
    person = np.repeat(np.arange(n_people), n_each)
    weights = np.exp(differ * (rng.normal(size=(n_people, dim)) + rng.normal(size=(n_people, 1))))
    rows = rng.random((len(person), n_items)).argpartition(3, axis=1)[:, :3]
    rows = rng.permuted(rows, axis=1)
    seen = points[rows] * weights[person, None]
    near, far = np.linalg.norm(seen[:, 1:] - seen[:, :1], axis=2).T
    labels = rng.random(len(person)) < expit(2 * (far - near))
    return Comparisons(None, rows, labels, metadata={"participant": person})


def inside(data: Comparisons, dim: int, seed: int) -> list[float]:
    """Return the share of items within the 90% region of the difference between two halves."""
    half = random_half(data, seed)
    fits = [
        (SetOrdinalEmbedding(dim, random_state=seed).fit(d), d) for d in (data[half], data[~half])
    ]
    ours, theirs = (est.embedding_ - est.embedding_.mean(axis=0) for est, _ in fits)
    turn, fit = orthogonal_procrustes(theirs, ours)
    turn *= fit / np.square(theirs).sum()
    moves, shares = theirs @ turn - ours, []
    for participants in (False, True):
        first, second = (item_covariances(*pair, participants=participants) for pair in fits)
        lengths = np.einsum(
            "ni,nij,nj->n", moves, np.linalg.inv(first + turn.T @ second @ turn), moves
        )
        shares.append(np.mean(lengths < chi2.ppf(0.9, dim)))
    return shares


def regions() -> None:
    data, points, rows = (
        datasets.fetch_faces().comparisons,
        np.random.default_rng(0).normal(size=(30, 2)),
        [],
    )
    studies = [(f"cfd_faces, dim {dim}", dim, lambda seed: data) for dim in (2, 3, 4, 8)]
    for name, differ in [("alike", 0.0), ("different", 0.5)]:
        studies.append(
            (f"40 simulated, {name}", 2, lambda s, d=differ: crowd(points, 40, 300, d, s))
        )
    for name, dim, study in studies:
        shares = np.array([inside(study(seed), dim, seed) for seed in range(100, 124)])
        rows.append([name, *(f"{share:.1%}" for share in shares.mean(axis=0))])
    show(["Participants", "``participants=False``", "Default"], rows)


def intervals() -> None:
    points, rows = np.random.default_rng(0).normal(size=(15, 2)), []

    def ratio(est: SetOrdinalEmbedding) -> np.ndarray:
        distances = est.pairwise_distances(None)[np.triu_indices(len(points), 1)]
        return distances / distances.mean()

    for n_people, differ in [(10, 0.5), (30, 0.5), (30, 0.0)]:
        everyone = crowd(points, 40_000, 15, differ, 10**6)
        est = SetOrdinalEmbedding(random_state=0).fit(everyone)
        score, ratios, scores, covered = est.score(everyone), ratio(est), [], []
        for seed in range(1000):
            data = crowd(points, n_people, 200, differ, seed)
            low, high = score_interval(est, data)
            scores.append(low <= score <= high)
            if seed < 15:
                result = bootstrap(SetOrdinalEmbedding(), data, ratio, random_state=seed)
                low, high = result.confidence_interval
                covered.append((low <= ratios) & (ratios <= high))
        name = f"{n_people}, {'different' if differ else 'alike'}"
        rows.append([name, f"{np.mean(scores):.1%}", f"{np.mean(covered):.1%}"])
    show(["Participants", "``score_interval``", "``bootstrap``"], rows)


def with_swap(data: Comparisons, half: np.ndarray, pair: np.ndarray) -> Comparisons:
    """Let one half of the people see each item of ``pair`` as the other."""
    swap = np.arange(data.triplets.max() + 1)
    swap[pair] = pair[::-1]
    rows = np.where(half[:, None], swap[data.triplets], data.triplets)
    return Comparisons(None, rows, data.labels, metadata=data.metadata)


def groups(n_splits: int = 100, dim: int = 3) -> None:
    data, est, found = datasets.fetch_faces().comparisons, SetOrdinalEmbedding(dim), []
    options = {"n_resamples": 39, "verbose": False}
    for seed in range(n_splits):
        result = compare_groups(est, data, random_half(data, seed), random_state=seed, **options)
        found.append([result.pvalue <= 0.05, bool(result.moved)])
    rows = [["Random halves", n_splits, *np.sum(found, axis=0), ""]]
    found, start = [], time.process_time()
    for seed in range(10):
        half, pair = random_half(data, seed), np.random.default_rng(seed).permutation(36)[:2]
        result = compare_groups(
            est, with_swap(data, half, pair), half, random_state=seed, verbose=False
        )
        moved = set(result.moved)
        found.append([result.pvalue <= 0.05, bool(moved - set(pair)), moved >= set(pair)])
    rows.append(["Two faces swapped in one half", 10, *np.sum(found, axis=0)])
    show(["Groups", "Splits", "p <= 0.05", "A wrong item moved", "Both faces moved"], rows)
    print(f"199 resamples: {(time.process_time() - start) / 10:.1f} CPU seconds")


def axes() -> None:
    folder, rows = datasets.get_data_home() / "things", []
    spose = pd.read_csv(folder / "spose_first20.csv.gz", index_col=0).to_numpy()
    train, repeated = (
        Comparisons.from_odd_one_out(None, table[["first", "second", "odd"]].to_numpy(), choice=2)
        for table in (pd.read_csv(folder / f"{name}.csv.gz") for name in ("train", "repeated"))
    )
    for seed in range(10, 15):
        start = time.process_time()
        est = SetOrdinalEmbedding(32, random_state=seed).fit(train)
        weights = inspection.readable_axes(est, 24).to_numpy()
        seconds, best = (
            time.process_time() - start,
            np.corrcoef(spose.T, weights.T)[:20, 20:].max(1),
        )
        accuracy = metrics.choice_accuracy(est, repeated)
        rows.append(
            [
                seed,
                (best > 0.7).sum(),
                f"{(weights == 0).mean():.0%}",
                f"{accuracy:.2%}",
                f"{seconds:.1f}",
            ]
        )
    show(["Seed", "Matched", "Zeros", "Accuracy", "CPU seconds"], rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["regions", "intervals", "groups", "axes"]:
        {"regions": regions, "intervals": intervals, "groups": groups, "axes": axes}[name]()
