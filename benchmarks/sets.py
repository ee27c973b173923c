"""Held-out error on sets with default parameters, each beside a reference."""

import warnings
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from sklearn_setoe import (
    CentroidBaseline,
    Comparisons,
    SetOrdinalEmbedding,
    UnknownItemWarning,
)
from sklearn_setoe.datasets import fetch_food100, fetch_reuters, make_set_triplets

from ._common import show

N_SEEDS = 5


def against_baseline(train: Comparisons, test: Comparisons, seed: int) -> list[float]:
    models = SetOrdinalEmbedding(random_state=seed), CentroidBaseline(random_state=seed)
    return [model.fit(train).triplet_error(test) for model in models]


def new_screens(seed: int) -> list[float]:
    data = fetch_food100().comparisons
    return against_baseline(*train_test_split(data, test_size=0.2, random_state=seed), seed)


def split_by_dish(seed: int) -> tuple[Comparisons, Comparisons]:
    food = fetch_food100()
    new = (np.random.default_rng(seed).permutation(90) < 18)[food.triplets]
    seen = ~new.any(axis=1)
    train = Comparisons(food.sets, food.triplets[seen], question=food.comparisons.question[seen])
    return train, Comparisons(food.sets, food.triplets[new[:, 0] & ~new[:, 1:].any(axis=1)])


def new_dishes(seed: int) -> list[float]:
    train, test = split_by_dish(seed)
    est = SetOrdinalEmbedding(dim=8, random_state=seed).fit(train)

    has = MultiLabelBinarizer().fit_transform(test.sets)
    jaccard, (i, j, k) = cdist(has, has, "jaccard"), test.triplets.T
    coin_on_ties = (1 + np.sign(jaccard[i, j] - jaccard[i, k])) / 2
    return [est.triplet_error(test), coin_on_ties.mean()]


def new_simulated_sets(oracle: str, seed: int) -> list[float]:
    data = make_set_triplets(100, 1000, 160_000, oracle=oracle, random_state=seed).comparisons
    old = data.triplets < 500
    return against_baseline(data[old.all(axis=1)], data[~old.any(axis=1)], seed)


def reuters(seed: int) -> list[float]:
    data = fetch_reuters(items="words")
    X, new_X = ([data.sets[i] for i in np.flatnonzero(m)] for m in (~data.is_test, data.is_test))
    y, new_y = data.target[~data.is_test], data.target[data.is_test]

    embed = SetOrdinalEmbedding(dim=16, random_state=seed)
    ours = make_pipeline(embed, LogisticRegression(max_iter=1000)).fit(X, y)
    has = MultiLabelBinarizer(sparse_output=True).fit_transform(X + new_X)
    plain = LogisticRegression(max_iter=1000).fit(has[: len(X)], y)
    return [1 - ours.score(new_X, new_y), 1 - plain.score(has[len(X) :], new_y)]


WORK = {
    "Dishes, new screens": (new_screens, "CentroidBaseline"),
    "New dishes": (new_dishes, "Jaccard distance"),
    "Wasserstein answers": (partial(new_simulated_sets, "wasserstein"), "CentroidBaseline"),
    "Centroid answers": (partial(new_simulated_sets, "centroid"), "CentroidBaseline"),
    "Reuters, new documents": (reuters, "MultiLabelBinarizer"),
}


def main() -> None:
    warnings.simplefilter("ignore", UnknownItemWarning)
    table = []
    for name, (work, reference) in WORK.items():
        try:
            ours, theirs = np.transpose([work(seed) for seed in range(N_SEEDS)])
        except OSError as missing:
            print(f"Skipped {name}: {missing}")
            continue
        span = f"{ours.min():.3f} to {ours.max():.3f}"
        table.append([name, f"{ours.mean():.4f}", span, reference, f"{theirs.mean():.4f}"])
    show(["Work", "Our error", "Range", "Reference", "Its error"], table)


if __name__ == "__main__":
    main()
