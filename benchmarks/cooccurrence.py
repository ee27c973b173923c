"""What sets without answers are worth: beside TF-IDF and word2vec, and at scale.

``python -m benchmarks.cooccurrence labels useless dishes word2vec scale`` runs the parts named.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from sklearn.svm import LinearSVC

from sklearn_setoe import (
    CooccurrenceEmbedding,
    MissingFeaturesWarning,
    SetOrdinalEmbedding,
    UnknownItemWarning,
)
from sklearn_setoe.datasets import fetch_food100, fetch_reuters

from ._common import in_fresh_process, megabytes, show
from .sets import split_by_dish

N_SEEDS = 5


class Corpus(NamedTuple):
    sets: list[list[str]]
    y: np.ndarray
    new_sets: list[list[str]]
    new_y: np.ndarray

    def labelled(self, n_labels: int, seed: int) -> tuple[list[list[str]], np.ndarray]:
        rows = np.random.default_rng(100 + seed).permutation(len(self.sets))[:n_labels]
        return [self.sets[i] for i in rows], self.y[rows]

    def accuracy(self, model: Any, n_labels: int, seed: int, **params: Any) -> float:
        model.fit(*self.labelled(n_labels, seed), **params)
        return model.score(self.new_sets, self.new_y)


@cache
def reuters() -> Corpus:
    data = fetch_reuters(items="words")
    old, new = ([data.sets[i] for i in np.flatnonzero(m)] for m in (~data.is_test, data.is_test))
    return Corpus(old, data.target[~data.is_test], new, data.target[data.is_test])


@cache
def recipes(n_sets: int = 15_000, n_items: int = 3000) -> Corpus:
    """Simulate sets of about ten. Each has one of 20 cuisines, to be predicted, and a course."""
    rng = np.random.default_rng(1)
    rank = np.arange(n_items)
    # The most common items suit every recipe.
    items = rng.normal(size=(n_items, 12)) * np.minimum(1, 0.4 + rank / 60)[:, None]
    shares = 1 / np.arange(2, 22)
    y = rng.choice(20, n_sets, p=shares / shares.sum())
    cuisine = rng.normal(0, 0.42, (20, 8))[y] + rng.normal(0, 0.25, (n_sets, 8))
    style = np.hstack([cuisine, rng.normal(0, 0.7, (12, 4))[rng.integers(12, size=n_sets)]])
    popularity = -1.15 * np.log(rank + 5) - items**2 @ style.var(axis=0) / 2
    sets = []
    for one, size in zip(style, rng.poisson(10, n_sets).clip(2), strict=True):
        liking = items @ one + popularity + rng.gumbel(size=n_items)
        sets.append([f"i{i}" for i in np.argpartition(-liking, size)[:size]])
    return Corpus(sets[3000:], y[3000:], sets[:3000], y[:3000])


CORPORA = {"Reuters": reuters, "Simulated recipes": recipes}


def span(values: Any) -> str:
    return f"{np.mean(values):.3f} ({np.min(values):.3f} to {np.max(values):.3f})"


def classifier() -> LogisticRegression:
    return LogisticRegression(max_iter=1000)


def tfidf(corpus: Corpus, n_labels: int, seed: int) -> float:
    words = FrozenEstimator(TfidfVectorizer(analyzer=list).fit(corpus.sets))
    return corpus.accuracy(make_pipeline(words, LinearSVC(random_state=seed)), n_labels, seed)


def alone(corpus: Corpus, n_labels: int, seed: int, dim: int = 32) -> float:
    co = FrozenEstimator(CooccurrenceEmbedding(dim, random_state=seed).fit(corpus.sets))
    return corpus.accuracy(make_pipeline(co, classifier()), n_labels, seed)


def ordinal(corpus: Corpus, n_labels: int, seed: int, unlabelled: Any = None) -> float:
    features = unlabelled and CooccurrenceEmbedding(random_state=seed).fit(unlabelled).to_frame()
    embed = SetOrdinalEmbedding(dim=16, random_state=seed)
    model = Pipeline([("oe", embed), ("clf", classifier())])
    return corpus.accuracy(model, n_labels, seed, oe__item_features=features)


TOOLS: dict[str, Callable[[Corpus, int, int], float]] = {
    "TF-IDF": tfidf,
    "Ordinal": ordinal,
    "Co-occurrence": alone,
    "At dim=16": lambda *args: alone(*args, dim=16),
    "Both": lambda corpus, *args: ordinal(corpus, *args, corpus.sets),
}


def labels() -> None:
    for name, load in CORPORA.items():
        corpus, table = load(), []
        for n in (200, len(corpus.sets)):
            seeds = range(N_SEEDS if n <= 200 else 2)
            found = [[tool(corpus, n, seed) for seed in seeds] for tool in TOOLS.values()]
            table.append([f"{n:,}", *(f"{np.mean(one):.3f}" for one in found)])
            print(name, n, *map(span, found), sep="  ", file=sys.stderr, flush=True)
        show([f"{name}, labels", *TOOLS], table)


def useless() -> None:
    """Deal the members out to the sets at random, so that the corpus says nothing."""
    table = []
    for name, load in CORPORA.items():
        corpus, found = load(), []
        members, ends = np.concatenate(corpus.sets), np.cumsum(list(map(len, corpus.sets)))[:-1]
        for seed in range(N_SEEDS):
            dealt = np.split(np.random.default_rng(seed).permutation(members), ends)
            found.append([ordinal(corpus, 200, seed, given) for given in (None, dealt)])
        table.append([name, *map(span, np.transpose(found))])
    show(["200 labels", "No corpus", "Shuffled corpus"], table)


def dishes() -> None:
    """The only corpus is the 90 dishes themselves. The test is about dishes in no answer."""
    sets, found = fetch_food100().sets, {}
    has = MultiLabelBinarizer().fit_transform(sets)
    jaccard = cdist(has, has, "jaccard")
    for seed in range(N_SEEDS):
        (train, test), rng = split_by_dish(seed), np.random.default_rng(seed)
        co, (i, j, k) = CooccurrenceEmbedding(random_state=seed).fit(sets), test.triplets.T
        coin_on_ties = np.mean(1 + np.sign(jaccard[i, j] - jaccard[i, k])) / 2
        print(f"Jaccard {coin_on_ties:.3f}, co-occurrence {co.triplet_error(test):.3f}")
        for n in (30, 300, 3000):
            some, est = train[rng.permutation(len(train))[:n]], SetOrdinalEmbedding(dim=8)
            est.set_params(random_state=seed)
            errors = [
                est.fit(some, item_features=features).triplet_error(test)
                for features in (None, co.to_frame())
            ]
            found.setdefault(n, []).append([coin_on_ties, co.triplet_error(test), *errors])
    table = [[f"{n:,}", *(f"{e:.3f}" for e in np.mean(rows, 0))] for n, rows in found.items()]
    show(["Dishes, screens", "Jaccard", "Co-occurrence", "Ordinal", "Both"], table)


def cpu_timed(call: Callable[..., Any], *args: Any, **params: Any) -> tuple[Any, float]:
    start = time.process_time()
    return call(*args, **params), time.process_time() - start


def word2vec() -> None:
    """word2vec's set vectors are centred and scaled as ours are, which helps them."""
    from gensim.models import Word2Vec

    def accuracy(corpus: Corpus, transform: Callable[[Any], np.ndarray]) -> str:
        new, found = transform(corpus.new_sets), []
        for seed in range(N_SEEDS):
            sets, y = corpus.labelled(200, seed)
            found.append(classifier().fit(transform(sets), y).score(new, corpus.new_y))
        return span(found)

    def pooled(vectors: Any, corpus: Corpus) -> Callable[[Any], np.ndarray]:
        def means(sets: Any) -> np.ndarray:
            return np.array([vectors.get_mean_vector(members) for members in sets])

        centre = means(corpus.sets).mean(axis=0)
        return lambda sets: 4.5 * normalize(means(sets) - centre)

    table, rng = [], np.random.default_rng(0)
    for name, load in CORPORA.items():
        corpus = load()
        co, seconds = cpu_timed(CooccurrenceEmbedding(random_state=0).fit, corpus.sets)
        table.append([name, "CooccurrenceEmbedding", accuracy(corpus, co.transform), seconds])
        shuffled = [rng.permutation(members).tolist() for members in corpus.sets]
        for kind, params in {
            "word2vec, defaults": {},
            "skip-gram, window 20": {"sg": 1, "window": 20, "min_count": 2},
        }.items():
            model, seconds = cpu_timed(Word2Vec, shuffled, vector_size=32, workers=1, **params)
            table.append([name, kind, accuracy(corpus, pooled(model.wv, corpus)), seconds])
    show(["Sets", "Model", "Accuracy", "CPU s"], [[*row[:3], f"{row[3]:.2f}"] for row in table])


def one_fit(n_sets: int, size: int, n_items: int) -> list[str]:
    """Each of the small sets draws from one group of items. Add one set of all items."""
    rng, names = np.random.default_rng(0), np.array([f"i{i}" for i in range(n_items)], object)
    rows = 20 * rng.integers(n_items // 20, size=(n_sets, size)) + np.arange(n_sets)[:, None] % 20
    sets = [*names[rows].tolist(), names.tolist()]
    co, seconds = cpu_timed(CooccurrenceEmbedding(random_state=0).fit, sets)
    groups = classifier().fit(co.transform(sets[:200]), np.arange(200) % 20)
    right = groups.score(co.transform(sets[200:2200]), np.arange(2000) % 20)
    cells = f"{seconds:.1f}", f"{megabytes('VmHWM'):,.0f}", f"{right:.3f}"
    return [f"{n_sets:,}", f"{n_items:,}", *cells]


def scale() -> None:
    table = [in_fresh_process(one_fit, n, 10, n // 10) for n in (100_000, 1_000_000)]
    show(["Sets of 10", "Items", "CPU s", "Peak MB", "Groups found"], table)


def main() -> None:
    warnings.simplefilter("ignore", UnknownItemWarning)
    warnings.simplefilter("ignore", MissingFeaturesWarning)
    parts = {part.__name__: part for part in (labels, useless, dishes, word2vec, scale)}
    for name in sys.argv[1:] or parts:
        try:
            parts[name]()
        except OSError as missing:
            print(f"Skipped {name}: {missing}")


if __name__ == "__main__":
    main()
