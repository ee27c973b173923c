"""How far the noise ceiling is from the truth, over seeds, and on real answers thinned out."""

import os
from collections.abc import Callable
from functools import partial
from itertools import combinations, permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from sklearn_setoe import Comparisons
from sklearn_setoe.datasets import fetch_material
from sklearn_setoe.metrics._ceiling import estimate_ceiling

from ._common import show

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
# From the distances within each question: a score for each possible answer, and a function
# that makes Comparisons of the sets shown and the answers chosen.
Task = tuple[Floats, Callable[[Integers, Integers], Comparisons]]

N_QUESTIONS, SEEDS, DIMS, NOISES = 1000, range(10), (2, 5, 10), (0.1, 0.3, 1.0)
REPEATS = {"2": (2, 2), "3": (3, 3), "5": (5, 5), "10": (10, 10), "2 to 10": (2, 10)}


def two_pairs(apart: Floats) -> Task:
    other = apart[:, 0, 2] if apart.shape[1] == 3 else apart[:, 2, 3]
    scores = -np.column_stack([apart[:, 0, 1], other])
    return scores, lambda shown, said: Comparisons(None, shown, 1 - 2 * said)


def odd_one_out(apart: Floats) -> Task:
    # The mean distance among those that are left, of which each pair is summed twice.
    k = apart.shape[1]
    rest = apart.sum(axis=(1, 2))[:, None] - 2 * apart.sum(axis=2)
    scores = -rest / ((k - 1) * (k - 2))
    return scores, lambda shown, said: Comparisons.from_odd_one_out(None, shown, choice=said)


def grid(apart: Floats) -> Task:
    offered = range(1, apart.shape[1])
    orders = np.array([[*two, *set(offered) - set(two)] for two in combinations(offered, 2)])

    def make(shown: Integers, said: Integers) -> Comparisons:
        ordered = np.take_along_axis(shown, orders[said], axis=1)
        return Comparisons.from_selections(None, shown[:, 0], ordered[:, :2], ordered[:, 2:])

    return -apart[:, 0, orders[:, :2]].sum(axis=2), make


def ranking(apart: Floats) -> Task:
    orders = np.array(list(permutations(range(1, apart.shape[1]))))

    def make(shown: Integers, said: Integers) -> Comparisons:
        ordered = np.take_along_axis(shown, orders[said], axis=1)
        return Comparisons.from_rankings(None, shown[:, 0], ordered)

    return apart[:, 0, orders] @ np.arange(orders.shape[1]), make


TASKS = {
    "Triplets": (two_pairs, 3),
    "Quadruples": (two_pairs, 4),
    "Odd one of 3": (odd_one_out, 3),
    "Odd one of 5": (odd_one_out, 5),
    "Pick 2 of 8": (grid, 9),
    "Rank 4": (ranking, 5),
}


def miss(
    task: str, repeats: tuple[int, int], dim: int, noise: float, seed: int
) -> tuple[float, bool]:
    """Return the estimate minus the true ceiling of one simulated study, and if it warns."""
    rng, (kind, n_shown) = np.random.default_rng([seed, dim, int(10 * noise)]), TASKS[task]
    shown = np.arange(N_QUESTIONS * n_shown).reshape(N_QUESTIONS, n_shown)
    points = rng.normal(size=(*shown.shape, dim))
    scores, make = kind(np.linalg.norm(points[:, :, None] - points[:, None], axis=3))
    asked = np.repeat(np.arange(N_QUESTIONS), rng.integers(*repeats, N_QUESTIONS, endpoint=True))
    scores = scores[asked] / noise
    said = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    truth = softmax(scores, axis=1).max(axis=1).mean()
    value, doubt = estimate_ceiling(make(shown[asked], said))
    return float(value - truth), doubt is not None


def simulated() -> None:
    rows = []
    for task in TASKS:
        ranges, close, silent = [], [], [0.0]
        for repeats in REPEATS.values():
            found = [miss(task, repeats, *study) for study in product(DIMS, NOISES, SEEDS)]
            misses = np.array([off for off, _ in found])
            ranges.append(f"{misses.min():+.3f} to {misses.max():+.3f}")
            close.append(np.mean(abs(misses) <= 0.03))
            silent += [abs(off) for off, warns in found if not warns]
        rows.append([task, *ranges, f"{np.mean(close):.1%}", f"{max(silent):.3f}"])
    show(["Repeats", *REPEATS, "Within 0.03", "Worst unwarned"], rows)


def thinned(shown: Integers, question: Integers, repeats: int, seed: int) -> Integers:
    """Keep so many answers to each question that has them."""
    order = np.random.default_rng(seed).permutation(len(question))
    groups = pd.Series(question[order]).groupby(question[order])
    kept = (groups.cumcount() < repeats) & (groups.transform("size") >= repeats)
    return np.asarray(shown[order[kept]])


def real(folder: Path) -> None:
    things = pd.read_csv(folder / "things" / "repeated.csv.gz")
    faces = pd.read_csv(folder / "cfd_faces" / "cfd36_triplets_individual.csv")
    faces = faces[faces["sampleAlg"] != "check"]
    material = fetch_material()
    votes = material.votes[(often := material.votes.sum(axis=1) >= 5), :2]
    both_ways = material.triplets[often][:, [[0, 1, 2], [0, 2, 1]]].reshape(-1, 3)
    studies = {
        "things": (things[["first", "second", "odd"]].to_numpy(), things["participant"], 0),
        "cfd_faces": (faces[["head", "winner", "loser"]].to_numpy(), faces["worker_id"], 1),
        "material": (both_ways.repeat(votes.ravel(), axis=0), None, 1),
    }
    rows = []
    for name, (shown, people, n_anchors) in studies.items():
        make = Comparisons if n_anchors else partial(Comparisons.from_odd_one_out, choice=2)
        asked = np.hstack([shown[:, :n_anchors], np.sort(shown[:, n_anchors:])])
        question = np.unique(asked, axis=0, return_inverse=True)[1]
        if people is not None:
            first = ~pd.DataFrame({"q": question, "p": people}).duplicated().to_numpy()
            shown, question = shown[first], question[first]
        sizes = np.bincount(question)
        whole = estimate_ceiling(make(None, shown)).value
        rows.append([name, f"{(sizes > 1).sum():,}", f"{np.median(sizes):.0f}", f"{whole:.3f}"])
        for repeats in (2, 3, 5):
            parts = (make(None, thinned(shown, question, repeats, seed)) for seed in SEEDS)
            values = [estimate_ceiling(part).value for part in parts]
            rows[-1].append(f"{min(values):.3f} to {max(values):.3f}")
    show(["Study", "Questions", "Median repeats", "All repeats", "2", "3", "5"], rows)


if __name__ == "__main__":
    simulated()
    if home := os.environ.get("SETOE_DATA"):
        real(Path(home))
