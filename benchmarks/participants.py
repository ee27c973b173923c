"""Participants: accuracy on real and simulated people, verdicts, and a large crowd.

Run ``python -m benchmarks.participants [faces] [alike] [verdicts] [crowd]``.
"""

import sys
import time
import warnings
from typing import Any

import numpy as np

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, UnknownItemWarning
from sklearn_setoe.datasets import fetch_faces
from sklearn_setoe.inspection import participant_report

from ._common import in_fresh_process, megabytes, show

KINDS = np.array(["guessing", "different", "typical", "typical", "typical"])


def simulate(
    n_people: int, each: int, n_items: int, dim: int, seed: int, *, mixed: bool, noise: float = 0.3
) -> tuple[Comparisons, Comparisons]:
    """Return ``each`` answers of each person, and 50,000 more to test on.

    If ``mixed``, a fifth guess, and a fifth weigh half of the axes four times less than the rest.
    """
    rng = np.random.default_rng(seed)
    points, weights = rng.normal(size=(n_items, dim)), np.ones((n_people, dim))
    kinds = np.resize(KINDS if mixed else KINDS[2:], n_people)
    uneven = rng.permuted(np.tile(np.resize([1.37, 0.34], dim), (n_people, 1)), axis=1)
    weights[kinds == "different"] = uneven[kinds == "different"]
    weights[kinds == "guessing"] = 0

    def ask(who: np.ndarray) -> Comparisons:
        rows = rng.integers(n_items, size=(len(who), 3))
        while (again := (rows == np.roll(rows, 1, axis=1)).any(axis=1)).any():
            rows[again] = rng.integers(n_items, size=(again.sum(), 3))
        near, far = (
            np.linalg.norm((points[rows[:, 0]] - points[rows[:, k]]) * weights[who], axis=1)
            for k in (1, 2)
        )
        labels = far - near > rng.logistic(scale=noise, size=len(who))
        return Comparisons(None, rows, labels, metadata={"participant": who})

    return ask(np.repeat(np.arange(n_people), each)), ask(rng.integers(n_people, size=50_000))


def span(values: Any, form: str = ".3f") -> str:
    return f"{min(values):{form}} to {max(values):{form}}"


def scores(train: Comparisons, test: Comparisons, dim: int, seed: int) -> list[float]:
    models = (SetOrdinalEmbedding(dim, individual=own, random_state=seed) for own in (False, True))
    return [model.fit(train).score(test) for model in models]


def faces() -> None:
    data = fetch_faces()
    pooled, own = np.transpose([scores(data.train, data.test, 8, seed) for seed in range(10)])
    show(["Model", "Accuracy"], [["Pooled", span(pooled)], ["individual=True", span(own)]])


def alike() -> None:
    rows = []
    for name, *size, mixed in [
        ("Alike", 10, 40, 20, 2, False),
        ("Alike", 40, 300, 40, 3, False),
        ("Mixed", 1000, 10, 100, 4, True),
        ("Mixed", 200, 30, 300, 4, True),
        ("Mixed", 40, 300, 40, 3, True),
    ]:
        found = [scores(*simulate(*size, seed, mixed=mixed), size[3], seed) for seed in range(10)]
        rows.append([name, *size, span(np.diff(found).ravel(), "+.4f")])
    show(["People", "Number", "Answers each", "Items", "dim", "Gain in accuracy"], rows)


def verdicts() -> None:
    rows, truth = [], np.resize(KINDS, 50)
    for n_items, dim, noise in [(30, 2, 0.3), (40, 3, 0.3), (60, 4, 0.5)]:
        found = []
        for seed in range(5):
            data = simulate(50, 300, n_items, dim, seed, mixed=True, noise=noise)[0]
            report = participant_report(SetOrdinalEmbedding(dim, random_state=seed), data)
            found.append([(report.verdict[truth == kind] == kind).mean() for kind in KINDS[:3]])
        rows.append([n_items, dim, noise, *(span(shares, ".0%") for shares in np.transpose(found))])
    show(["Items", "dim", "Noise", *np.char.capitalize(KINDS[:3])], rows)


def _fit_crowd(n_people: int) -> list[str]:
    train, test = simulate(n_people, 200, 1000, 8, 0, mixed=True)
    start = time.process_time()
    est = SetOrdinalEmbedding(8, individual=True, device="cpu", random_state=0).fit(train)
    cost = f"{time.process_time() - start:.1f}", f"{megabytes('VmHWM'):.0f}"
    gain = est.score(test) - est.score(None, test.triplets, test.labels)
    return [f"{n_people:,}", f"{len(train):,}", *cost, f"{gain:+.3f}"]


def crowd() -> None:
    rows = [in_fresh_process(_fit_crowd, n_people) for n_people in (500, 5000, 15_000)]
    show(["People", "Answers", "CPU seconds", "Peak MB", "Gain over the group's map"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UnknownItemWarning)
    for table in (faces, alike, verdicts, crowd):
        if table.__name__ in sys.argv or len(sys.argv) == 1:
            table()
