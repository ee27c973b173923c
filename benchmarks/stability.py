"""What the default fit gives on real and small studies, from the worst seed to the best."""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, SetOrdinalEmbeddingCV, datasets
from sklearn_setoe.metrics import align, procrustes_distance
from sklearn_setoe.model_selection import SetKFold
from sklearn_setoe.uncertainty import item_covariances

from ._common import show
from .sets import split_by_dish

Rows = Iterator[tuple[str, str]]


def span(values: Iterable[float], digits: str = ".3f") -> str:
    values = list(values)
    return f"{min(values):{digits}} to {max(values):{digits}}"


def overconfidence(est: SetOrdinalEmbedding, data: Comparisons) -> float:
    p = est.predict_triplets_proba(data)
    return float(np.mean(np.maximum(p, 1 - p) - ((p > 0.5) == (data.labels > 0))))


def large_sets(seeds: range) -> Rows:
    errors = []
    for seed in seeds:
        data = datasets.make_set_triplets(
            300, 200, 14000, set_size=(30, 60), random_state=seed
        ).comparisons
        errors.append(
            SetOrdinalEmbedding(random_state=seed).fit(data[:10_000]).triplet_error(data[10_000:])
        )
    yield "Sets of 30 to 60 items: error", span(errors)


def few_answers(seeds: range) -> Rows:
    sizes, accuracies = [], []
    for n_answers in (10, 30, 100, 300):
        for seed in range(5 * len(seeds)):
            sim = datasets.make_set_triplets(
                50, 50, n_answers, set_size=1, noise=0.3, random_state=seed
            )
            points = SetOrdinalEmbedding(random_state=seed).fit(sim.comparisons).embedding_
            sizes.append(np.sqrt(points.var(axis=0).sum()))
            y = sim.embedding[:, 0] > 0
            if n_answers == 300:
                accuracies.append(LogisticRegression().fit(points, y).score(points, y))
    yield "10 to 300 answers: the map's radius", span(sizes, ".2f")
    yield "A classifier on the map of 300", span(accuracies, ".2f")


def labels(seeds: range) -> Rows:
    data, gaps, found = datasets.fetch_reuters(items="words"), [], []
    test = np.flatnonzero(data.is_test)
    for seed in seeds:
        train = np.random.default_rng(seed).choice(
            np.flatnonzero(~data.is_test), 200, replace=False
        )
        X, new_X = ([data.sets[i] for i in rows] for rows in (train, test))
        auto, *fixed = (
            make_pipeline(
                SetOrdinalEmbedding(16, alpha=alpha, random_state=seed),
                LogisticRegression(max_iter=1000),
            )
            .fit(X, data.target[train])
            .score(new_X, data.target[test])
            for alpha in ("auto", 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1)
        )
        found.append(auto)
        gaps.append(auto - max(fixed))
    yield "200 labelled documents: accuracy", span(found)
    yield "The same, less that of the best fixed alpha", span(gaps, "+.3f")


def faces(seeds: range) -> Rows:
    data = datasets.fetch_faces().comparisons
    maps = [SetOrdinalEmbedding(4, random_state=seed).fit(data).embedding_ for seed in seeds]
    yield (
        "cfd_faces, dim 4: Procrustes distance",
        span(procrustes_distance(*pair) for pair in combinations(maps, 2)),
    )
    dims = Counter(
        SetOrdinalEmbeddingCV(random_state=seed).fit(data).best_params_["dim"] for seed in seeds
    )
    yield (
        "cfd_faces: the dim that is chosen",
        ", ".join(f"{dim} on {n} seeds" for dim, n in dims.items()),
    )


def dishes(seeds: range) -> Rows:
    data = datasets.fetch_food100().comparisons
    yield (
        "Dishes, dim 8: spread_weight\\_",
        span(SetOrdinalEmbedding(8, random_state=s).fit(data).spread_weight_ for s in seeds),
    )


def new_sets(seeds: range) -> Rows:
    found, simulated = [], []
    for seed in seeds:
        train, test = split_by_dish(seed)
        found.append(overconfidence(SetOrdinalEmbedding(8, random_state=seed).fit(train), test))
        data = datasets.make_set_triplets(
            150, 400, 80_000, noise=0.2, random_state=seed
        ).comparisons
        old = data.triplets < 200
        est = SetOrdinalEmbedding(random_state=seed).fit(data[old.all(axis=1)])
        simulated.append(overconfidence(est, data[~old.all(axis=1)]))
    yield (
        "New dishes: confidence less accuracy",
        f"{span(found, '+.3f')} (mean {np.mean(found):+.3f})",
    )
    yield (
        "New simulated sets: the same",
        f"{span(simulated, '+.3f')} (mean {np.mean(simulated):+.3f})",
    )


def odour(seeds: range) -> Rows:
    data = datasets.fetch_odour()
    distinct = np.array([set(data.sets[i]) != set(data.sets[j]) for i, j in data.pairs])

    def r(train: np.ndarray, tests: list[np.ndarray], seed: int) -> list[float]:
        est = SetOrdinalEmbedding(16, random_state=seed).fit(data.comparisons[train])
        predicted = est.pairwise_distances(data.sets)[tuple(data.pairs.T)]
        return [np.corrcoef(predicted[test], data.distances[test])[0, 1] for test in tests]

    published, new = [], []
    for seed in seeds:
        folds = [data.fold == k for k in range(5)]
        published.append(
            np.mean([r(~test, [test, test & distinct], seed) for test in folds], axis=0)
        )
        splits = SetKFold(random_state=seed).split(data.comparisons)
        new.append(np.mean([r(train, [test[distinct[test]]], seed) for train, test in splits]))
    yield "odour, published folds: r", span(np.transpose(published)[0])
    yield "The same, without a mixture against itself", span(np.transpose(published)[1])
    yield "The same, on new mixtures", span(new)


def poker(seeds: range) -> Rows:
    for player, board in [(2, 5), (5, 2)]:
        errors = []
        for seed in seeds[:3]:
            train, test = (
                datasets.make_poker(
                    50_000,
                    n_player_cards=player,
                    n_community_cards=board,
                    random_state=2 * seed + i,
                ).comparisons
                for i in (0, 1)
            )
            errors.append(SetOrdinalEmbedding(16, random_state=seed).fit(train).triplet_error(test))
        yield f"Poker ({player}, {board}): error", span(errors)


def warm_starts(seeds: range) -> Rows:
    gaps, covered = [], []
    for seed in range(3 * len(seeds)):
        sim = datasets.make_set_triplets(30, 30, 15000, set_size=1, noise=1, random_state=seed)
        data = sim.comparisons
        est = (
            SetOrdinalEmbedding(warm_start=True, random_state=seed)
            .fit(data[:450])
            .fit(data[:10_000])
        )
        gaps.append(overconfidence(est, data[10_000:]))
        errors = align(sim.embedding, est).to_numpy() - est.embedding_
        precisions = np.linalg.inv(item_covariances(est, data[:10_000]))
        covered.append(
            np.mean(np.einsum("ni,nij,nj->n", errors, precisions, errors) < chi2.ppf(0.9, 2))
        )
    yield "From 450 to 10,000 answers: confidence less accuracy", span(gaps, "+.3f")
    yield (
        "The same: items in their 90% regions",
        f"{span(covered, '.0%')} (mean {np.mean(covered):.0%})",
    )


WORK: dict[str, Callable[[range], Any]] = {
    work.__name__: work
    for work in (
        large_sets,
        few_answers,
        labels,
        faces,
        dishes,
        new_sets,
        odour,
        poker,
        warm_starts,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=WORK, default=list(WORK))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    for name in args.only:
        try:
            rows += WORK[name](range(args.seeds))
        except OSError as missing:
            print(f"Skipped {name}: {missing}")
    show(["Study", "Over the seeds"], rows)


if __name__ == "__main__":
    main()
