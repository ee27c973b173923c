"""Choosing the questions that a model expects to learn most from."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._backend.parts.residual import ResidualNetwork
from .._backend.parts.spread import Spread
from .._data.answers import Answers
from .._data.arguments import integer_in, local_generator
from .._data.arrays import Array, slices
from .._data.comparisons import Comparisons, check_comparisons, sets_of
from .._data.keys import set_keys
from .._data.limits import MAX_PARAMETERS, check_size
from .._data.plans import SHOWN
from .._data.references import SetLookup
from .._data.triplets import read_triplets
from .._estimators.methods import fitted_record
from .._posterior.candidates import CandidatePool
from .._posterior.fitted import posterior_of
from .._posterior.laplace import Posterior

MAX_QUESTIONS = 100_000
# The covariance factor is exact up to this many parameters, and past that made of random draws.
_EXACT_UP_TO, _DRAWS = 256, 128
_BATCH_SIZE = 100  # questions that are picked from one shortlist
_DRAWN_PER_QUESTION, _SHORTLISTED_PER_QUESTION = 200, 8
_MAX_FACTORISATIONS = 5  # of the precision; in between, the factor is updated
# Drawing a large model's factor is slow. It waits for one new question for so many parameters.
_PARAMETERS_PER_QUESTION = 4
# A rating is a noisy reading of one distance. Two of them differ by logistic noise, whose variance
# in logits is pi**2 / 3, so each has half of that.
_RATING_INFORMATION = 6 / np.pi**2


def select_triplets(
    estimator: Any,
    comparisons: Comparisons,
    n: int,
    *,
    candidates: Any = None,
    random_state: Any = None,
) -> Array:
    """Choose the questions whose answers are expected to teach the model most.

    Each choice allows for what the earlier ones will tell, so the batch is varied. Sets
    that no answer has touched come first. See :doc:`/asking`.

    Parameters
    ----------
    estimator : fitted estimator
        The model so far.
    comparisons : Comparisons
        The answers so far. Its ``sets`` may hold sets and items that are new to the model.
    n : int
        Number of questions, at most 100,000.
    candidates : array-like of shape (n_candidates, 3), default=None
        The questions that may be asked, by row number or name. By default any three
        different sets.
    random_state : int, RandomState or None, default=None
        Seed.

    Returns
    -------
    ndarray of shape (n, 3)
        Different questions (I, J, K), as row numbers of ``comparisons.sets``. The order of J
        and K says nothing of the expected answer.

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding, datasets
    >>> from sklearn_setoe.active import select_triplets
    >>> data = datasets.make_set_triplets(20, 50, 300, random_state=0).comparisons
    >>> est = SetOrdinalEmbedding(random_state=0).fit(data)
    >>> select_triplets(est, data, 10, random_state=0).shape
    (10, 3)
    """
    rng = local_generator(random_state)
    return select_questions(estimator, comparisons, n, "triplet", candidates, rng)


def select_pairs(
    estimator: Any,
    comparisons: Comparisons,
    n: int,
    *,
    candidates: Any = None,
    random_state: Any = None,
) -> Array:
    """Choose the pairs whose ratings are expected to teach the model most.

    It works as :func:`select_triplets` does. A pair that was rated before may be chosen again.

    Parameters
    ----------
    estimator, comparisons, n, random_state
        As in :func:`select_triplets`. The answers so far may be of any kind.
    candidates : array-like of shape (n_candidates, 2), default=None
        The pairs that may be rated, by row number or name. By default any two different sets.

    Returns
    -------
    ndarray of shape (n, 2)
        Different pairs, as row numbers of ``comparisons.sets``.

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding, datasets
    >>> from sklearn_setoe.active import select_pairs
    >>> data = datasets.make_set_triplets(20, 50, 300, random_state=0).comparisons
    >>> est = SetOrdinalEmbedding(random_state=0).fit(data)
    >>> select_pairs(est, data, 10, random_state=0).shape
    (10, 2)
    """
    rng = local_generator(random_state)
    return select_questions(estimator, comparisons, n, "distance", candidates, rng)


def select_questions(
    estimator: Any,
    comparisons: Comparisons,
    n: int,
    kind: str,
    candidates: Any,
    rng: np.random.Generator,
) -> Array:
    """Choose ``n`` different questions of a ``kind`` that plans have."""
    integer_in(1, MAX_QUESTIONS).check("n", n)
    _check_size(estimator, comparisons)
    n_shown = len(SHOWN[kind])
    if candidates is not None and n_shown == 2:
        (candidates,) = SetLookup(sets_of(comparisons)).rows(candidates=candidates)
    elif candidates is not None:
        candidates = read_triplets(candidates, SetLookup(sets_of(comparisons)), labelled=True)
    fitted = posterior_of(fitted_record(estimator), comparisons, rng)
    posterior, membership = fitted.posterior, fitted.membership
    n_sets, width = posterior.set_vectors.shape
    jacobian = posterior.jacobian.astype(np.float32)
    pool = CandidatePool(
        set_keys(membership),
        np.diff(membership.indptr) > 0,
        candidates,
        int(n),
        rng,
        n_shown=n_shown,
        anchored=kind == "triplet",
    )
    unasked = pool.unasked(fitted.times_asked > 0)

    batch_sizes = [len(range(n)[span]) for span in slices(n, _BATCH_SIZE)]
    period, chosen = -(-len(batch_sizes) // _MAX_FACTORISATIONS), []
    if not posterior.is_dense:
        period = max(period, fitted.model.embedding.size // _PARAMETERS_PER_QUESTION // _BATCH_SIZE)
    for i, size in enumerate(batch_sizes):
        if i % period == 0:
            factor = fitted.covariance_factor(_DRAWS, rng, exact_up_to=_EXACT_UP_TO)
            factor = factor.reshape(-1, factor.shape[2]).astype(np.float32, copy=False)
        set_factor = (jacobian @ factor).reshape(n_sets, width, -1)
        drawn = pool.draw(max(size, 20) * _DRAWN_PER_QUESTION, unasked)
        if kind == "odd_one_out":
            drawn = _as_deciding_triplets(posterior, drawn)
        rows, information, left = _pick(posterior, set_factor, drawn, size, pool, unasked)
        chosen.append(rows)
        if i + 1 == len(batch_sizes):
            break
        # A pair's distance is the logit of comparing it with a set's distance from itself.
        answers = Answers(rows[:, [0, 0, 0, 1]] if n_shown == 2 else rows)
        if posterior.is_dense:
            posterior.add(answers, information)
            factor = factor @ np.linalg.cholesky(left).astype(np.float32)
        else:  # so few draws for so many items would shrink them all, by chance correlations
            posterior.add_and_shrink(answers, information, factor, rng)
    return np.concatenate(chosen).astype(np.int64)


def _check_size(estimator: Any, comparisons: Comparisons) -> None:
    fitted = fitted_record(estimator)
    check_comparisons(comparisons)
    sets, model = sets_of(comparisons), fitted.model
    has_spread = model.structure.find(Spread) or model.structure.find(ResidualNetwork)
    n_rows = max(len(sets) * (1 + bool(has_spread)), fitted.items.extended(sets).count)
    what, advice = "coordinates of sets or items", "Pass fewer sets, or lower dim."
    dim = model.structure.dim
    check_size(n_rows * dim, 4 * MAX_PARAMETERS // max(dim, _DRAWS), what, advice)


def _as_deciding_triplets(posterior: Posterior, rows: Array) -> Array:
    """Put first the set that is in both of the closest pairs: one of the others is the odd one."""
    opposite = [posterior.pair_distances(rows[:, c - 1], rows[:, c - 2])[0] for c in range(3)]
    return np.take_along_axis(rows, (np.argmax(opposite, axis=0)[:, None] + np.arange(3)) % 3, 1)


def _logits(posterior: Posterior, rows: Array) -> tuple[Array, Array]:
    """Return each triplet's logit or pair's distance, and its gradient for each set shown."""
    near, grad_j = posterior.pair_distances(rows[:, 0], rows[:, 1])
    if rows.shape[1] == 2:
        return near, np.stack([grad_j, -grad_j], axis=1)
    far, grad_k = posterior.pair_distances(rows[:, 0], rows[:, 2])
    return far - near, np.stack([grad_k - grad_j, grad_j, -grad_k], axis=1)


def _variance_reduction(
    posterior: Posterior, logits: Array, variances: Array, *, rated: bool
) -> Array:
    """Return ``r``: an answer lowers the variance of any ``x`` by ``r * cov(x, logit)**2``.

    The probit approximation averages over the logit's own uncertainty, ``variances``.
    """
    if rated:
        return 1 / (1 / _RATING_INFORMATION + variances)
    damping = 1 + np.pi / 8 * variances
    return np.asarray(posterior.information(logits / np.sqrt(damping)) / damping)


def _pick(
    posterior: Posterior,
    set_factor: Array,
    drawn: Array,
    size: int,
    pool: CandidatePool,
    unasked: Array,
) -> tuple[Array, Array, Array]:
    """Greedily pick ``size`` of the ``drawn`` questions, and mark their sets as asked.

    ``set_factor``, of shape (n_sets, width, n), is a factor ``Z`` of the set vectors' covariance.
    Return the picks, their information, and ``M``: their answers would leave ``Z @ M @ Z.T``.
    """
    (logits, gradients), n_shown = _logits(posterior, drawn), drawn.shape[1]
    rated = n_shown == 2

    # Shortlist by a cheap score, which treats the sets as independent and isotropic.
    set_variance = np.einsum("nws,nws->n", set_factor, set_factor) / set_factor.shape[1]
    logit_variances = np.einsum("ntw,ntw->nt", gradients, gradients) * set_variance[drawn]
    gain = _variance_reduction(posterior, logits, logit_variances.sum(axis=1), rated=rated) * (
        logit_variances * set_variance[drawn]
    ).sum(axis=1)
    order = np.argsort(-gain)
    shortlist = order[: size * _SHORTLISTED_PER_QUESTION * 2]
    shortlist = shortlist[pool.first_unchosen(drawn[shortlist])][: size * _SHORTLISTED_PER_QUESTION]
    if len(shortlist) < size:
        shortlist = order[pool.first_unchosen(drawn[order])]
    if unasked.any():  # also shortlist the best triplet about each set that has no answer
        order = order[pool.first_unchosen(drawn[order])]
        sets, place = np.unique(drawn[order], return_index=True)
        best = order[np.sort(place[unasked[sets]]) // n_shown][: size * _SHORTLISTED_PER_QUESTION]
        shortlist = np.concatenate([best, shortlist])
        shortlist = shortlist[pool.first_unchosen(drawn[shortlist])]
    rows, logits = drawn[shortlist], logits[shortlist]
    # A factor of the covariance of the shortlisted triplets' logits.
    logit_factor = np.einsum(
        "ntw,ntws->ns", gradients[shortlist].astype(np.float32), set_factor[rows]
    ).astype(np.float64)

    flat = set_factor.reshape(-1, set_factor.shape[2])
    gram, left = (flat.T @ flat).astype(np.float64), np.eye(flat.shape[1])
    # Each logit's variance, and the sum of its squared covariances with the sets' coordinates.
    variances = np.einsum("ns,ns->n", logit_factor, logit_factor)
    reach = np.einsum("ns,ns->n", logit_factor @ gram, logit_factor)
    available, picks, informations = np.ones(len(rows), dtype=bool), [], []
    for _ in range(size):
        rate = _variance_reduction(posterior, logits, variances, rated=rated)
        gain = rate * reach
        urgent = available & unasked[rows].any(axis=1)
        best = int(np.where(urgent if urgent.any() else available, gain, -np.inf).argmax())
        picks.append(best)
        variance_ratio = 1 - rate[best] * variances[best]
        informations.append(rate[best] / variance_ratio)
        available[best] = unasked[rows[best]] = False
        # A rank-one update shrinks this logit's variance as its answer is expected to.
        direction = _times(left, logit_factor[best])
        shared = _times(logit_factor, direction)
        overlap = _times(logit_factor, _times(left, _times(gram, direction)))
        step = rate[best] * shared
        variances -= step * shared
        reach -= step * (2 * overlap - step * overlap[best])
        left -= np.outer(rate[best] * direction, direction)
    pool.mark_chosen(rows[picks])
    return rows[picks], np.array(informations), left


def _times(matrix: Array, vector: Array) -> Array:
    """Multiply on one thread. With ``@``, each small product would wait for all the cores."""
    return np.asarray(np.einsum("ns,s->n", matrix, vector))
