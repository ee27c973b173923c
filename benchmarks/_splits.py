"""Training and test answers about single items, for each data set, dim and seed."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.model_selection import train_test_split

from sklearn_setoe import Comparisons, datasets, metrics

Split = tuple[np.ndarray, np.ndarray]


def ordered(data: Comparisons) -> np.ndarray:
    """Write answers as anchor, closer, farther, which is all that each package is told."""
    rows = data.triplets.astype(np.int64)
    return np.where(data.labels[:, None] > 0, rows, rows[:, [0, 2, 1]])


def by_question(data: Comparisons, seed: int, train_size: int | None = None) -> Split:
    train, test = train_test_split(data, test_size=0.2, train_size=train_size, random_state=seed)
    return ordered(train), ordered(test)


def food100(dim: int, seed: int) -> Split:
    return by_question(datasets.fetch_food100(as_sets=False).comparisons, seed)


def material(dim: int, seed: int) -> Split:
    """The published split of Lagunas et al. (2019): untied questions, majority answer."""
    data = datasets.fetch_material()
    told, rows = data.comparisons.metadata, data.triplets.astype(np.int64)
    return rows[~told["is_tied"] & ~told["is_test"]], rows[~told["is_tied"] & told["is_test"]]


def alien_eggs(dim: int, seed: int) -> Split:
    return by_question(datasets.fetch_alien_eggs().comparisons, seed)


def cfd_faces(dim: int, seed: int, train_size: int | None = None) -> Split:
    return by_question(datasets.fetch_faces().comparisons, seed, train_size)


def things(dim: int, seed: int) -> Split:
    """Odd ones out among 1,854 objects (Hebart et al., 2020): 100,000 of the questions."""
    rows = np.loadtxt(
        datasets.get_data_home() / "things/train.csv.gz", np.int64, delimiter=",", skiprows=1
    )
    return by_question(Comparisons.from_odd_one_out(None, rows, choice=2), seed, 100_000)


def simulated(n: int, noise: float, p: float, dim: int, seed: int) -> Split:
    n_train = metrics.triplet_budget(n, dim, p)
    data = datasets.make_set_triplets(
        n, n, n_train + 50_000, dim=dim, set_size=1, noise=noise, random_state=seed
    ).comparisons
    return ordered(data[:n_train]), ordered(data[n_train:])


SPLITS: dict[str, Callable[[int, int], Split]] = {
    "food100": food100,
    "material": material,
    "alien_eggs": alien_eggs,
    "cfd_faces": cfd_faces,
    "things": things,
    "500 exact": partial(simulated, 500, 0.0, 4),
    "500 noisy": partial(simulated, 500, 0.3, 4),
    "faces pilot": partial(cfd_faces, train_size=400),
    "20 exact": partial(simulated, 20, 0.0, 2),
}
