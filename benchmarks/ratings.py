"""Predicted ratings and their intervals: ``python -m benchmarks.ratings [n_seeds]``."""

import sys
import warnings

import numpy as np
from sklearn.isotonic import IsotonicRegression

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, UnknownItemWarning, datasets
from sklearn_setoe.model_selection import SetKFold

from ._common import show


def spans(found: list) -> list[str]:
    return [f"{column.min():.3f} to {column.max():.3f}" for column in np.transpose(found)]


def odour(seeds: range) -> None:
    data = datasets.fetch_odour()
    distinct = np.array([set(data.sets[i]) != set(data.sets[j]) for i, j in data.pairs])

    def scores(train: np.ndarray, tests: list[np.ndarray], seed: int) -> list[list[float]]:
        est = SetOrdinalEmbedding(16, random_state=seed).fit(data.comparisons[train])
        apart, rated = est.pairwise_distances(data.sets)[tuple(data.pairs.T)], data.distances
        ratings, lower, upper = est.predict_ratings(data.sets, data.pairs, interval=0.9)
        covered = (lower <= rated) & (rated <= upper)
        return [
            [*np.corrcoef([rated[t], apart[t], ratings[t]])[0, 1:], covered[t].mean()]
            for t in tests
        ]

    published, new = [], []
    for seed in seeds:
        folds = [data.fold == k for k in range(5)]
        published.append(np.mean([scores(~t, [t, t & distinct], seed) for t in folds], axis=0))
        splits = SetKFold(random_state=seed).split(data.comparisons)
        new.append(np.mean([scores(a, [b[distinct[b]]], seed)[0] for a, b in splits], axis=0))
    rows = [
        ["Published folds", *spans([found[0] for found in published])],
        ["Without a mixture against itself", *spans([found[1] for found in published])],
        ["The same, on new mixtures", *spans(new)],
    ]
    show(["odour", "r of distances", "r of ratings", "In the 90% interval"], rows)


def sentences(n_pairs: int, seed: int) -> list[float]:
    """Bags of Zipf words, each beside a partial rewording, rated for similarity from 0 to 5."""
    rng, n_words, n = np.random.default_rng(seed), 3000, n_pairs + 2000
    chance = 1 / np.arange(5, n_words + 5)
    vectors = rng.normal(size=(n_words, 16)) * np.log(np.arange(2, n_words + 2))[:, None]
    first, other = rng.choice(n_words, (2, n, 10), p=chance / chance.sum())
    second = np.where(rng.random((n, 10)) < rng.random((n, 1)), other, first)
    sets = [sorted(set(words)) for words in np.vstack([first, second]).tolist()]
    means = np.array([vectors[words].mean(axis=0) for words in sets])
    apart = np.linalg.norm(means[:n] - means[n:], axis=1)
    rated = (5 * np.exp(-((apart / apart.mean()) ** 2)) + rng.normal(0, 0.5, n)).clip(0, 5)
    pairs, train, test = np.arange(2 * n).reshape(2, n).T, slice(n_pairs), slice(n_pairs, n)
    data = Comparisons.from_distances(sets, pairs, rated, similarity=True)

    est = SetOrdinalEmbedding(32, output="gaussian", random_state=seed).fit(data[train])
    ratings, lower, upper = est.predict_ratings(data[test], interval=0.9)
    distances = np.linalg.norm(np.subtract(*np.split(est.transform(sets), 2)), axis=1)
    isotonic = IsotonicRegression(increasing=False, out_of_bounds="clip")
    plain = isotonic.fit(distances[train], rated[train]).predict(distances[test])
    errors = np.sqrt(np.square([plain, ratings] - rated[test]).mean(axis=1))
    return [*errors, np.mean((lower <= rated[test]) & (rated[test] <= upper))]


def simulated(seeds: range) -> None:
    rows = [[f"{n:,}", *spans([sentences(n, seed) for seed in seeds])] for n in (200, 1000, 5000)]
    show(["Rated pairs", "RMSE, isotonic", "RMSE, predict_ratings", "In the 90% interval"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UnknownItemWarning)
    for work in (simulated, odour):
        work(range(int(sys.argv[1]) if len(sys.argv) > 1 else 3))
