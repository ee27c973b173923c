"""Item features and learned weights, each beside the plain model, and calibration."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.isotonic import IsotonicRegression

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, SetOrdinalEmbeddingCV, datasets

from ._common import show
from ._splits import SPLITS
from .sets import split_by_dish

N_SEEDS = 5


def answers(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    i, j, k = points[rows.T]
    return np.linalg.norm(i - j, axis=1) < np.linalg.norm(i - k, axis=1)


def never_compared(seed: int, features: bool, **params: Any) -> float:
    """200 of 300 items are asked about; the test is among the others."""
    rng = np.random.default_rng(seed)
    given = rng.normal(size=(300, 10))
    truth = given @ rng.normal(size=(10, 2))
    train, test = rng.integers(200, size=(5000, 3)), rng.integers(200, 300, size=(20_000, 3))
    test = test[test[:, 1] != test[:, 2]]
    est = SetOrdinalEmbedding(random_state=seed, **params)
    sets = np.arange(300)[:, None]
    est.fit(sets, train, answers(truth, train), item_features=given if features else None)
    return est.triplet_error(sets, test, answers(truth, test))


def few_answers(seed: int, features: str | None) -> float:
    """2,000 noisy answers about 200 items, with features that explain half, or nothing."""
    sim = datasets.make_set_triplets(200, 200, 22_000, set_size=1, noise=0.2, random_state=seed)
    given = np.random.default_rng(seed).normal(size=(200, 10))
    if features == "half":
        given[:, :2] += sim.embedding
    est = SetOrdinalEmbedding(random_state=seed)
    est.fit(sim.comparisons[:2000], item_features=given if features else None)
    return est.triplet_error(sim.comparisons[2000:])


def heavy_items(seed: int, features: bool, **params: Any) -> float:
    """A tenth of 100 items weigh ten times more; the test is on 500 other sets."""
    sim = datasets.make_set_triplets(100, 1000, 160_000, random_state=seed)
    weights = np.where(np.arange(100) < 10, 10.0, 1.0)
    means = np.array([np.average(sim.embedding[s], 0, weights[s]) for s in sim.sets])
    data = Comparisons(sim.sets, sim.triplets, answers(means, sim.triplets))
    old = data.triplets < 500
    est = SetOrdinalEmbedding(random_state=seed, **params).fit(data[old.all(axis=1)])
    return est.triplet_error(data[~old.any(axis=1)])


def new_dishes(seed: int, features: bool, **params: Any) -> float:
    """Features are the TF-IDF of 3 to 5 letters in a row of an ingredient's name."""
    train, test = split_by_dish(seed)
    names = sorted({name for dish in train.sets for name in dish})
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)).fit_transform(names)
    given = dict(zip(names, letters, strict=True)) if features else None
    est = SetOrdinalEmbedding(8, random_state=seed, **params).fit(train, item_features=given)
    return est.triplet_error(test)


def descriptors(smiles: list[str]) -> pd.DataFrame:
    """All of RDKit's descriptors, each as its rank among the molecules."""
    from rdkit import Chem
    from rdkit.Chem import Descriptors

    rows = [Descriptors.CalcMolDescriptors(Chem.MolFromSmiles(text)) for text in smiles]
    return pd.DataFrame(rows, index=smiles).rank(pct=True).fillna(0.5)


def odour_folds(seed: int, features: bool, grid: Any = None, **params: Any) -> np.ndarray:
    """Return Pearson's r of the distances, and of the ratings that they predict."""
    data, found = datasets.fetch_odour(), []
    given = descriptors(sorted({m for s in data.sets for m in s})) if features else None
    for fold in range(5):
        test = data.fold == fold
        est = SetOrdinalEmbedding(16, random_state=seed, **params)
        if grid:
            est = SetOrdinalEmbeddingCV(
                grid, estimator=est, cv=3, selection="best", random_state=seed
            )
        est.fit(data.comparisons[~test], item_features=given)
        apart = est.pairwise_distances(data.sets)[tuple(data.pairs.T)]
        scale = IsotonicRegression(out_of_bounds="clip").fit(apart[~test], data.distances[~test])
        found.append(np.corrcoef([data.distances[test], apart[test], scale.predict(apart[test])]))
    return np.mean(found, axis=0)[0, 1:]


def odour(seed: int, features: bool, **params: Any) -> float:
    return float(odour_folds(seed, features, **params)[0])


def mean_of(work: Callable[..., float], *args: Any, **params: Any) -> str:
    return f"{np.mean([work(seed, *args, **params) for seed in range(N_SEEDS)]):.4f}"


def accuracy() -> None:
    rows = [
        ["Items never compared", mean_of(never_compared, False), mean_of(never_compared, True)],
        ["The same, mlp", "", mean_of(never_compared, True, encoder="mlp")],
        ["Useful features", mean_of(few_answers, None), mean_of(few_answers, "half")],
        ["Useless features", mean_of(few_answers, None), mean_of(few_answers, "nothing")],
    ]
    show(["Simulated error", "Plain", "Features"], rows)
    weights = {"learn_weights": True}
    plain = mean_of(heavy_items, False, pooling="mean")
    rows = [["Heavy items, error", plain, mean_of(heavy_items, False, **weights), "", ""]]
    for name, work in [("New dishes, error", new_dishes), ("odour, Pearson r", odour)]:
        try:
            rows.append([name, *(mean_of(work, f, **w) for f in (0, 1) for w in ({}, weights))])
        except OSError as missing:
            print(f"Skipped {name}: {missing}")
    show(["Work", "Plain", "Weights", "Features", "Both"], rows)


def odour_record() -> None:
    """With dim and alpha chosen by cross-validation inside each training fold."""
    grid = {"dim": [16, 64], "alpha": [0.3, 1, 3]}
    params = {"learn_weights": True, "pooling": "mean"}
    found = np.array([odour_folds(seed, True, grid, **params) for seed in range(N_SEEDS)])
    rows = [
        [name, f"{r.mean():.3f}", f"{r.min():.3f} to {r.max():.3f}"]
        for name, r in zip(["Distances", "Predicted ratings"], found.T, strict=True)
    ]
    show(["odour, Pearson r", "Mean", "Range"], rows)


def calibration_error(name: str, loss: str, seed: int) -> float:
    """The mean gap between confidence and accuracy, in ten equally filled bins."""
    train, test = SPLITS[name](5, seed)
    est = SetOrdinalEmbedding(5, loss=loss, random_state=seed).fit(None, train)
    p = est.predict_triplets_proba(None, test)
    confidence = np.maximum(p, 1 - p)
    bins = np.array_split((confidence - (p > 0.5))[np.argsort(confidence)], 10)
    return sum(abs(part.sum()) for part in bins) / len(p)


def calibration() -> None:
    losses, rows = ["logistic", "hinge", "student"], []
    for name in ("food100", "material", "alien_eggs", "cfd_faces", "faces pilot"):
        try:
            errors = [[calibration_error(name, loss, s) for s in range(N_SEEDS)] for loss in losses]
            rows.append([name, *(f"{error:.3f}" for error in np.mean(errors, axis=1))])
        except OSError as missing:
            print(f"Skipped {name}: {missing}")
    show(["Calibration error", *losses], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    accuracy()
    calibration()
    odour_record()
