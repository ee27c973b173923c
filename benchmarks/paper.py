"""The four experiments of Diallo and Fürnkranz (2021) at full size, for three models."""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import combinations
from typing import Any
from unittest import mock

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier

from sklearn_setoe import (
    PAPER_PARAMS,
    CentroidBaseline,
    Comparisons,
    SetOrdinalEmbedding,
    UnknownItemWarning,
    datasets,
)
from sklearn_setoe.metrics import procrustes_distance, triplet_budget

from ._common import in_fresh_process, megabytes, show, timed

MODELS = ("Defaults", "PAPER_PARAMS", "CentroidBaseline")
Rows = Iterator[list[Any]]

warnings.simplefilter("ignore", UnknownItemWarning)


def fitted(name: str, *data: Any, dim: int = 2, epochs: int | None = None) -> tuple[Any, float]:
    """Return a fitted model and its seconds. ``epochs`` cuts the paper's recipe short."""
    est = (CentroidBaseline if name == "CentroidBaseline" else SetOrdinalEmbedding)(dim)
    est.set_params(random_state=0, **(PAPER_PARAMS if name == "PAPER_PARAMS" else {}))
    with warnings.catch_warnings(), ExitStack() as stack:
        if name == "PAPER_PARAMS":  # the trial that calibrates probabilities is not the paper's
            stack.enter_context(mock.patch("sklearn_setoe._fit.stages.hold_out", return_value=[]))
        if name == "PAPER_PARAMS" and epochs:
            warnings.simplefilter("ignore", ConvergenceWarning)
            est.set_params(max_iter=epochs)
        return timed(est.fit, *data)


def recovered(points: np.ndarray, classes: np.ndarray) -> str:
    folds = KFold(5, shuffle=True, random_state=0)
    return f"{cross_val_score(KNeighborsClassifier(), points, classes, cv=folds).mean():.1%}"


def shapes() -> Rows:
    names = ["blobs", "circles", "spirals", "moons"]
    yield ["Model", "p", *names, "Seconds"]
    for name, p in [("Defaults", 1), ("Defaults", 2), *((name, 4) for name in MODELS)]:
        cells, total = [], 0.0
        for shape in names:
            data = datasets.make_shapes(shape, p=p, random_state=0)
            est, seconds = fitted(name, data.comparisons)
            of_sets = procrustes_distance(data.means, est.transform(data.sets))
            of_items = procrustes_distance(data.embedding, est.embedding_)
            cells.append(f"{of_sets:.4f} ({of_items:.2f})")
            total += seconds
        yield [name, p, *cells, f"{total / 4:.2f}"]


def digit_row(name: str, max_size: int) -> list[Any]:
    data = datasets.make_digit_sums(max_size=max_size, random_state=0)
    est, seconds = fitted(name, data.comparisons, epochs=1)
    peak = megabytes("VmHWM") / 1024
    new = datasets.make_digit_sums(
        n_sets=1000, max_size=max_size, p=0.05, digits=data.digits, random_state=1
    )
    error = est.triplet_error(new.comparisons)
    share = recovered(est.embedding_, data.digits)
    return [max_size, name, share, f"{error:.3f}", f"{seconds:.0f}", f"{peak:.1f}"]


def digits() -> Rows:
    yield ["Sets of up to", "Model", "Digits recovered", "Error", "Seconds", "Peak GB"]
    for max_size in (10, 25, 50):
        for name in MODELS:
            yield in_fresh_process(digit_row, name, max_size)


def poker() -> Rows:
    games, pairs = [(2, 5), (5, 2), (1, 4)], np.array(list(combinations(range(52), 2)))
    yield ["Deals", "dim", "Model", *map(str, games), "Seconds"]
    for n_deals, dim in [(triplet_budget(52, 2, 2), 2), (50_000, 16)]:
        for name in MODELS:
            cells, total = [], 0.0
            for p, c in games:
                train, fresh = (
                    datasets.make_poker(n, n_player_cards=p, n_community_cards=c, random_state=seed)
                    for seed, n in enumerate([n_deals, 50_000])
                )
                est, seconds = fitted(name, train.comparisons, dim=dim)
                apart = np.linalg.norm(np.subtract(*est.embedding_[pairs.T]), axis=1)
                r = np.corrcoef(apart, datasets.chen_score(pairs))[0, 1]
                cells.append(f"{est.triplet_error(fresh.comparisons):.3f} ({r:+.2f})")
                total += seconds
            yield [n_deals, dim, name, *cells, f"{total / 3:.2f}"]


def reuters() -> Rows:
    data = datasets.fetch_reuters()
    yield ["Model", "Categories recovered", "Seconds"]
    for name in MODELS:
        est, seconds = fitted(name, data.sets, data.target, epochs=20)
        yield [name, recovered(est.transform(data.sets), data.target), f"{seconds:.0f}"]


def recipe() -> Rows:
    """Our defaults against the paper's recipe, each run to its own stop."""
    sets = datasets.make_set_triplets(1000, 6000, 70_000, random_state=0)
    work: dict[str, Comparisons] = {
        "Dishes": datasets.fetch_food100().comparisons,
        "1,000 items in 6,000 sets": sets.comparisons,
        "Spirals, p = 5": datasets.make_shapes("spirals", p=5, random_state=0).comparisons,
        "Digit sums, 1,200 items": datasets.make_digit_sums(
            1200, 2000, p=5, random_state=0
        ).comparisons,
    }
    yield [
        "Work",
        "Our error",
        "The recipe's",
        "Our seconds",
        "The recipe's",
        "Times faster",
    ]
    for name, data in work.items():
        train, test = train_test_split(data, test_size=0.2, random_state=0)
        (ours, fast), (paper, slow) = (fitted(model, train) for model in MODELS[:2])
        errors = (f"{est.triplet_error(test):.3f}" for est in (ours, paper))
        yield [name, *errors, f"{fast:.2f}", f"{slow:.0f}", f"{slow / fast:.0f}"]


def main() -> None:
    tables = {table.__name__: table for table in (shapes, digits, poker, reuters, recipe)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tables, default=list(tables))
    names = parser.parse_args().only
    fitted("Defaults", datasets.make_set_triplets(random_state=0).comparisons)  # first use
    for name in names:
        print(name, flush=True)
        try:
            headers, *rows = tables[name]()
        except OSError as missing:
            print(f"Skipped: {missing}")
        else:
            show(headers, rows)


if __name__ == "__main__":
    main()
