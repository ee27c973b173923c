"""How even a first round's plan is, what a model's second round gains, and how long plans take."""

import time
import warnings

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from scipy.stats import kendalltau

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.active import plan_survey
from sklearn_setoe.io import LeftOutWarning, read_comparisons

KINDS = ["triplet", "odd_one_out", "distance"]
N_ITEMS, NOISE, SEEDS = 60, 0.2, range(5)


def shown(plan: pd.DataFrame) -> np.ndarray:
    return plan.iloc[:, 2:-1].to_numpy(dtype=int)


def ask(plan: pd.DataFrame, kind: str, points: np.ndarray, rng: np.random.Generator) -> Comparisons:
    """Answer as people who misjudge each distance by ``NOISE``."""
    rows = shown(plan)
    # For three items, each column holds the distance between the other two.
    felt = np.linalg.norm(points[np.roll(rows, 1, 1)] - points[np.roll(rows, 2, 1)], axis=2)
    felt += rng.normal(0, NOISE, felt.shape)
    column = 1 + felt[:, 1:].argmax(axis=1) if kind == "triplet" else felt.argmin(axis=1)
    answer = felt[:, 0] if kind == "distance" else rows[np.arange(len(rows)), column]
    sets = {str(i): [str(i)] for i in range(N_ITEMS)}
    return read_comparisons(plan.assign(answer=answer), kind=kind, sets=sets)


def balance(kind: str, n_items: int, seed: int) -> tuple[int, int]:
    plan = plan_survey(n_items, 30, 100, kind=kind, random_state=seed)
    rows = shown(plan[plan["purpose"] != "attention check"])
    times = np.array([np.bincount(column, minlength=n_items) for column in rows.T])
    return np.ptp(times.sum(axis=0)), np.ptp(times[int(kind == "triplet") :], axis=0).max()


def second_round(kind: str, n_new: int, seed: int) -> list[float]:
    """Return the share of the true order that is wrong, after a balanced and a chosen round."""
    rng = np.random.default_rng(seed)
    points, n = rng.normal(size=(N_ITEMS, 2)), 30 if kind == "distance" else 100
    first = ask(
        plan_survey(N_ITEMS - n_new, 10, n, kind=kind, random_state=seed), kind, points, rng
    )
    est, errors = SetOrdinalEmbedding(random_state=seed).fit(first), []
    for model in (None, est):
        plan = plan_survey(first, 10, n, kind=kind, estimator=model, random_state=seed + 100)
        found = SetOrdinalEmbedding(random_state=seed).fit(first + ask(plan, kind, points, rng))
        true = points[found.items_.astype(int)]
        errors.append((1 - kendalltau(pdist(true), pdist(found.embedding_)).statistic) / 2)
    return errors


if __name__ == "__main__":
    warnings.simplefilter("ignore", LeftOutWarning)
    for kind in KINDS:
        gaps = np.max([balance(kind, n, seed) for n in (20, 100, 1000) for seed in SEEDS], axis=0)
        print(f"{kind}: exposure differs by {gaps[0]}, and sides by {gaps[1]}, at most")
        for n_new in (0, 15):
            errors = np.array([second_round(kind, n_new, seed) for seed in SEEDS])
            for name, e in zip(["balanced", "chosen"], errors.T, strict=True):
                print(f"  {n_new} new, {name}: {e.mean():.3f} ({e.min():.3f} to {e.max():.3f})")
    for n_people in (100, 1000):
        start = time.process_time()
        plan_survey(1000, n_people, 200, random_state=0)
        print(f"{200 * n_people:,} triplets: {time.process_time() - start:.1f} s")
