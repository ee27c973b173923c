"""Fits of every size. This module uses only public names, so that any commit can run it."""

import json
import resource
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from sklearn_setoe import PAPER_PARAMS, SetOrdinalEmbedding, datasets

# An estimator, the arguments of its fit, and what gives its held-out error afterwards.
Work = tuple[SetOrdinalEmbedding, tuple[Any, ...], Callable[[], float]]


def split(train: Any, test: Any, est: SetOrdinalEmbedding) -> Work:
    return est, (train,), lambda: est.triplet_error(test)


def items(n_items: int, n_answers: int, dim: int, noise: float = 0.1) -> Work:
    rng, est = np.random.default_rng(0), SetOrdinalEmbedding(dim)
    points = rng.normal(size=(n_items, dim)).astype(np.float32)
    rows = rng.integers(n_items, size=(n_answers + 100_000, 3), dtype=np.int32)
    for part in np.array_split(rows, 1 + len(rows) // 20_000):
        near, far = (
            np.linalg.norm(points[part[:, 0]] - points[part[:, c]], axis=1) for c in (1, 2)
        )
        wrong = far - near + noise * rng.logistic(size=len(part)) < 0
        part[wrong] = part[wrong][:, [0, 2, 1]]
    return est, (None, rows[:n_answers]), lambda: est.triplet_error(None, rows[n_answers:])


def sets(n_items: int, n_sets: int, n_answers: int) -> Work:
    data = datasets.make_set_triplets(
        n_items, n_sets, n_answers + 100_000, noise=0.1, random_state=0
    ).comparisons
    return split(data[:n_answers], data[n_answers:], SetOrdinalEmbedding())


def dishes(**params: Any) -> Work:
    train, test = train_test_split(
        datasets.fetch_food100().comparisons, test_size=0.2, random_state=0
    )
    return split(train, test, SetOrdinalEmbedding(**params))


def classes(X: list[Any], y: np.ndarray, is_test: np.ndarray) -> Work:
    est = SetOrdinalEmbedding(16)
    train, test = ([X[i] for i in np.flatnonzero(rows)] for rows in (~is_test, is_test))

    def error() -> float:
        classifier = LogisticRegression(max_iter=300).fit(est.transform(train), y[~is_test])
        return float(1 - classifier.score(est.transform(test), y[is_test]))

    return est, (train, y[~is_test]), error


def reuters() -> Work:
    data = datasets.fetch_reuters(items="words")
    return classes(data.sets, data.target, data.is_test)


def simulated_classes() -> Work:
    """Sets of 5 to 15 among 5,000 items, of which two in five are typical of the class."""
    rng = np.random.default_rng(0)
    y, words = rng.integers(20, size=35_000), rng.integers(5000, size=(35_000, 15))
    words = np.where(rng.random(words.shape) < 0.4, words // 20 * 20 + y[:, None], words)
    X = [row[:size] for row, size in zip(words.tolist(), rng.integers(5, 16, len(y)), strict=True)]
    return classes(X, y, np.arange(len(y)) >= 30_000)


WORK: dict[str, Callable[[], Work]] = {
    "30 items, 400 answers": partial(items, 30, 400, 2),
    "100 items, 20,000 answers": partial(items, 100, 20_000, 2, 0.3),
    "50 items in 200 sets, 2,000 answers": partial(sets, 50, 200, 2000),
    "The dishes": dishes,
    "1,854 items, 4 million, dim 64": partial(items, 1854, 4_000_000, 64, 0.5),
    "10,000 items, 2 million": partial(items, 10_000, 2_000_000, 2),
    "10,000 items, 2 million, dim 16": partial(items, 10_000, 2_000_000, 16),
    "100,000 items, 10 million": partial(items, 100_000, 10_000_000, 2),
    "20,000 items in 100,000 sets, 2 million": partial(sets, 20_000, 100_000, 2_000_000),
    "Reuters words, fit(sets, y)": reuters,
    "30,000 sets in 20 classes": simulated_classes,
    "PAPER_PARAMS, 3 epochs of the dishes": partial(dishes, **PAPER_PARAMS, max_iter=3),
}
# These take many minutes on a CPU, and run only when they are named.
LONG_WORK: dict[str, Callable[[], Work]] = {
    "100,000 items, 10 million, dim 16": partial(items, 100_000, 10_000_000, 16),
    "1 million items, 100 million": partial(items, 1_000_000, 100_000_000, 2),
}


def measure(name: str, device: str) -> dict[str, float]:
    """Return the seconds of the fastest fit, its error, and the process's peak megabytes."""
    warnings.simplefilter("ignore")
    SetOrdinalEmbedding(device=device).fit(None, [[0, 1, 2]] * 9)  # first use is not timed
    est, arguments, error = (WORK | LONG_WORK)[name]()
    est.set_params(device=device, random_state=0)
    seconds: list[float] = []
    while sum(seconds) < 1:
        start = time.perf_counter()
        est.fit(*arguments)
        seconds.append(time.perf_counter() - start)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"seconds": min(seconds), "megabytes": megabytes, "error": error()}


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
