"""Chosen questions beside random ones, the time to choose, and the coverage of regions."""

import warnings

import numpy as np
from scipy.stats import chi2

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.active import select_triplets
from sklearn_setoe.datasets import make_set_triplets
from sklearn_setoe.metrics import align
from sklearn_setoe.uncertainty import item_covariances

from ._common import show, timed

N_SEEDS, RANDOM, FIRST, ROUND = 5, 16_000, 500, 100
SINGLE = {"n_sets": 100, "set_size": 1}
STUDIES = {
    "Items, exact": (SINGLE, 0.0),
    "Items, noise 0.1": (SINGLE, 0.1),
    "Items, noise 0.3": (SINGLE, 0.3),
    "Sets, exact": ({"n_sets": 500}, 0.0),
    "Sets, noise 0.1": ({"n_sets": 500}, 0.1),
}


def survey(shape: dict, noise: float, seed: int, most: int) -> tuple[float, list[float]]:
    """Return the error after the random answers, and after each round of chosen ones."""
    sim = make_set_triplets(100, n_triplets=RANDOM + 100_000, random_state=seed, **shape)
    truth, rng = np.hstack([sim.means, np.sqrt(sim.variances)]), np.random.default_rng(seed)
    test = sim.comparisons[RANDOM:]

    def ask(rows: np.ndarray) -> np.ndarray:
        i, j, k = truth[rows.T]
        gaps = np.linalg.norm(i - k, axis=1) - np.linalg.norm(i - j, axis=1)
        return gaps + noise * rng.logistic(size=len(rows)) > 0

    rows = sim.triplets[:RANDOM]
    labels = ask(rows)
    at_random = SetOrdinalEmbedding(random_state=seed).fit(sim.sets, rows, labels)
    est, errors = SetOrdinalEmbedding(warm_start=True, random_state=seed), []
    rows, labels = rows[:FIRST], labels[:FIRST]
    while len(rows) <= most:
        data = Comparisons(sim.sets, rows, labels)
        errors.append(est.fit(data).triplet_error(test))
        new = select_triplets(est, data, ROUND, random_state=rng)
        rows, labels = np.vstack([rows, new]), np.concatenate([labels, ask(new)])
    return at_random.triplet_error(test), errors


def savings(most: int = 7000) -> None:
    table = []
    for name, study in STUDIES.items():
        at_random, curves = zip(*(survey(*study, s, most) for s in range(N_SEEDS)), strict=True)
        goal, curve = np.mean(at_random), np.mean(curves, axis=0)
        counts = FIRST + ROUND * np.arange(len(curve))
        needed = counts[curve <= goal].min(initial=most + ROUND)
        at = [f"{curve[counts == n][0]:.4f}" for n in (2000, 4000)]
        table.append(
            [name, f"{goal:.4f}", *at, f"{needed:,}" if needed <= most else f"over {most:,}"]
        )
    show(["Study", "16,000 random", "2,000 chosen", "4,000", "Needed"], table)


def speed() -> None:
    table = []
    for n_items in (1000, 10_000):
        size = 20 * n_items
        data = make_set_triplets(n_items, n_items, size, set_size=1, noise=0.1, random_state=0)
        most = data.comparisons[: size - n_items]
        est = SetOrdinalEmbedding(warm_start=True, random_state=0).fit(most)
        seconds = [
            timed(est.fit, data.comparisons)[1],
            timed(SetOrdinalEmbedding(random_state=0).fit, data.comparisons)[1],
            timed(select_triplets, est, data.comparisons, 1000)[1],
            timed(item_covariances, est, data.comparisons)[1],
        ]
        table.append([f"{n_items:,}", *(f"{s:.2g}" for s in seconds)])
    show(["Items", "Warm refit", "New fit", "Choose 1,000", "Covariances"], table)


def growth() -> None:
    table = []
    for name, n_sets, more in [("300 items", 300, {"set_size": 1}), ("in 1,000 sets", 1000, {})]:
        for dim in (2, 8):
            seconds = []
            for times in (1, 10):
                sizes = 300 * times, n_sets * times, 20_000 * times
                data = make_set_triplets(*sizes, dim=dim, noise=0.1, random_state=0, **more)
                est = SetOrdinalEmbedding(dim, random_state=0).fit(data.comparisons)
                choose = timed(select_triplets, est, data.comparisons, 1000)[1]
                seconds.append([choose, timed(item_covariances, est, data.comparisons)[1]])
            table.append([name, str(dim), *(f"{r:.1f}" for r in np.divide(*seconds[::-1]))])
    show(["Ten times this study", "dim", "Choose 1,000", "Covariances"], table)


def coverage() -> None:
    table = []
    for name, n_items, n_sets, n_answers, more in [
        ("50 items", 50, 50, 5000, {"set_size": 1}),
        ("50 items, few answers", 50, 50, 1500, {"set_size": 1}),
        ("50 items, dim 4", 50, 50, 10_000, {"set_size": 1, "dim": 4}),
        ("50 items in 300 sets", 50, 300, 10_000, {}),
        ("2,000 items", 2000, 2000, 200_000, {"set_size": 1}),
    ]:
        inside = []
        for seed in range(2 * N_SEEDS if n_items < 100 else 2):
            sim = make_set_triplets(
                n_items, n_sets, n_answers, noise=0.2, random_state=seed, **more
            )
            dim = sim.embedding.shape[1]
            est = SetOrdinalEmbedding(dim, random_state=seed).fit(sim.comparisons)
            off = (align(sim.embedding, est) - est.to_frame()).to_numpy()
            precision = np.linalg.inv(item_covariances(est, sim.comparisons))
            inside.append(np.einsum("ni,nij,nj->n", off, precision, off) < chi2.ppf(0.9, dim))
        table.append([name, f"{n_answers:,}", f"{np.mean(inside):.1%}"])
    show(["Study", "Answers", "True positions in their 90% region"], table)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    savings()
    speed()
    growth()
    coverage()
