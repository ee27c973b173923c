"""Whether suggested edits are right, stable and fast: ``python -m benchmarks.edits``."""

import itertools
import time
from typing import Any

import numpy as np

from sklearn_setoe import SetOrdinalEmbedding, datasets, metrics
from sklearn_setoe.inspection import suggest_edits

from ._common import show

N_PAIRS = 40


def top(est: Any, source: list, target: list, n: int, answers: Any) -> list[tuple]:
    found = suggest_edits(est, source, target, n, comparisons=answers)
    return list(zip(found["remove"], found["add"], strict=True))


def true_best(vectors: np.ndarray, source: list[int], target: list[int]) -> list[tuple]:
    def place(members: list[int]) -> np.ndarray:
        return np.hstack([vectors[members].mean(axis=0), vectors[members].std(axis=0)])

    others, aim = [i for i in range(len(vectors)) if i not in source], place(target)
    distances = {
        (out, new): np.linalg.norm(place([i for i in [*source, new] if i not in (out, None)]) - aim)
        for out, new in itertools.product([None, *source], [None, *others])
    }
    del distances[None, None]
    return sorted(distances, key=distances.get)[:5]


def simulated(n_items: int, n_sets: int, dim: int, noise: float, seed: int) -> np.ndarray:
    """The share of top edits that are among the true best five, without and with the answers."""
    budget = metrics.triplet_budget(n_items, dim, 4)
    data = datasets.make_set_triplets(
        n_items, n_sets, budget, dim=dim, noise=noise, random_state=seed
    )
    est, hits = SetOrdinalEmbedding(dim, random_state=seed).fit(data.comparisons), []
    for source, target in zip(data.sets[:N_PAIRS], data.sets[N_PAIRS:], strict=False):
        best = true_best(data.embedding, source, target)
        hits.append([top(est, source, target, 1, a)[0] in best for a in (None, data.comparisons)])
    return np.mean(hits, axis=0)


def dishes(dim: int) -> list[str]:
    data = datasets.fetch_food100()
    rng = np.random.default_rng(0)
    pairs = [[data.sets[i] for i in rng.choice(90, 2, replace=False)] for _ in range(N_PAIRS)]
    fits = [SetOrdinalEmbedding(dim, random_state=s).fit(data.comparisons) for s in range(3)]
    row = [str(dim)]
    for answers in (None, data.comparisons):
        tops = [[set(top(est, *pair, 3, answers)) for pair in pairs] for est in fits]
        shared = [
            np.mean([bool(a & b) for a, b in zip(first, second, strict=True)])
            for first, second in itertools.combinations(tops, 2)
        ]
        row.append(span(shared))
    start = time.process_time()
    for pair in pairs:
        suggest_edits(fits[0], *pair, comparisons=data.comparisons)
    return [*row, f"{(time.process_time() - start) / N_PAIRS * 1000:.1f}"]


def span(shares: Any) -> str:
    return f"{min(shares):.0%} to {max(shares):.0%}"


def main() -> None:
    rows = []
    for study in [(50, 200, 2, 0.0), (100, 500, 2, 0.0), (60, 300, 4, 0.0), (60, 300, 4, 0.1)]:
        found = np.array([simulated(*study, seed) for seed in range(3)])
        rows.append([*map(str, study), *map(span, found.T)])
    show(["Items", "Sets", "dim", "Noise", "Without the answers", "With them"], rows)
    show(
        ["dim", "Without the answers", "With them", "ms a call"],
        [dishes(d) for d in (2, 4, 6, 8, 16)],
    )


if __name__ == "__main__":
    main()
