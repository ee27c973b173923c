"""Fitting the map from distances to ratings.

The held-out pairs of a small study are too few to give the map's shape, and training pairs lie
closer to their ratings than new ones will. So training pairs give the shape, and held-out pairs
correct it and give the errors.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from sklearn.isotonic import IsotonicRegression

from .._backend.inference import pair_distances
from .._data.answers import Answers
from .._data.arrays import Array
from .._data.storage import Ratings
from .._model.model import Model
from .._model.rating_scale import RatingScale, through
from .search import Choice

_GRID = np.linspace(0, 1, 101)
_MOST_ERRORS = 1999
_BLUR = np.exp(0.1 * np.linspace(-1.5, 1.5, 7))  # factors on distances, which smooth the steps
_PAIRS_FOR_SLOPE = 10  # held-out pairs at which their line counts as much as no correction
_PAIRS_FOR_SHAPE = 300  # and at which their isotonic fit counts as much as their line
_PARTS = 10  # of the held-out pairs. Each gets its errors from a correction fitted on the others.


def with_rating_scale(
    model: Model,
    membership: csr_array,
    ratings: Ratings | None,
    answers: Answers,
    choice: Choice | None,
) -> Model:
    """Give ``model`` its scale. Without a search, it keeps any correction and errors it had."""
    if ratings is None or ratings.sign == 0:
        return replace(model, rating_scale=None)
    if ratings.weights is not None:
        ratings = ratings.take(np.flatnonzero(ratings.weights))
    ends = np.array([ratings.distances.min(), ratings.distances.max()], dtype=np.float64)
    rated = (ratings.distances - ends[0]) / np.ptp(ends)
    weights = np.ones(len(rated)) if ratings.weights is None else ratings.weights
    weights = weights / weights.mean(dtype=np.float64)

    last = model.rating_scale
    correction = last.correction if last else np.array([_GRID, _GRID])
    errors = last.errors if last else np.zeros(0)
    if choice is not None:
        keys, found = _keys(ratings.pairs), []
        pair = np.unique(keys, return_inverse=True)[1]
        for fold, split in zip(choice.models, choice.splits, strict=True):
            seen = np.isin(keys, np.unique(_keys(answers.rows[split.train].reshape(-1, 2))))
            distances = pair_distances(fold, membership, ratings.pairs)
            knots = _training_map(distances[seen], rated[seen], weights[seen])
            found.append(np.array([through(knots, distances), rated, weights, pair])[:, ~seen])
        if (held_out := np.hstack(found)).shape[1] > 1:
            correction, errors = _correction(*held_out), _errors(held_out)
    knots = _training_map(pair_distances(model, membership, ratings.pairs), rated, weights)
    return replace(model, rating_scale=RatingScale(knots, correction, errors, ratings.sign * ends))


def _keys(pairs: Array) -> Array:
    first, second = pairs.astype(np.int64).T
    return np.asarray(np.minimum(first, second) << 32 | np.maximum(first, second))


def _isotonic(x: Array, y: Array, weights: Array) -> Array:
    fit = IsotonicRegression().fit(x, y, sample_weight=weights)
    return np.array([fit.X_thresholds_, fit.y_thresholds_])


def _training_map(distances: Array, rated: Array, weights: Array) -> Array:
    n = len(_BLUR)
    return _isotonic(np.outer(_BLUR, distances).ravel(), np.tile(rated, n), np.tile(weights, n))


def _correction(predicted: Array, rated: Array, weights: Array, pair: Array) -> Array:
    """Go from no change to a line, and on to an isotonic fit, as held-out pairs grow in number."""
    if (n := len(np.unique(pair))) < 2:  # repeated ratings of one pair share its error
        return np.array([_GRID, _GRID])
    x, y = (np.average(values, weights=weights) for values in (predicted, rated))
    variance = weights @ np.square(predicted - x)
    slope = max(0.0, weights @ ((predicted - x) * (rated - y))) / max(variance, 1e-12)
    line = y + min(slope, 1.0) * (_GRID - x)  # new pairs cannot say more than training pairs
    line += (_GRID - line) * _PAIRS_FOR_SLOPE / (n + _PAIRS_FOR_SLOPE)
    free = through(_isotonic(predicted, rated, weights), _GRID)
    return np.array([_GRID, line + (free - line) * n / (n + _PAIRS_FOR_SHAPE)])


def _errors(held_out: Array) -> Array:
    predicted, rated, _, pair = held_out
    part, errors = np.unique(pair, return_inverse=True)[1] % _PARTS, np.empty(len(rated))
    for own in (part == k for k in np.unique(part)):
        corrected = through(_correction(*held_out[:, ~own]), predicted[own])
        errors[own] = np.abs(corrected.clip(0, 1) - rated[own])
    if len(errors) > _MOST_ERRORS:
        return np.asarray(np.quantile(errors, np.linspace(0, 1, _MOST_ERRORS + 2)[1:-1]))
    return np.sort(errors)
