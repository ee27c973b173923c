"""Choosing the next questions."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._backend.parts.spread import Spread
from ._data.answers import Answers
from ._data.arguments import integer_in, local_generator
from ._data.arrays import Array, slices
from ._data.comparisons import Comparisons, check_comparisons, sets_of
from ._data.keys import set_keys
from ._data.limits import MAX_PARAMETERS, check_size
from ._data.references import SetLookup
from ._data.triplets import read_triplets
from ._estimators.methods import fitted_record
from ._posterior.candidates import CandidatePool
from ._posterior.fitted import posterior_of
from ._posterior.laplace import Posterior

__all__ = ["select_triplets"]

MAX_QUESTIONS = 100_000
# The covariance factor is exact up to this many parameters, and past that made of random draws.
_EXACT_UP_TO, _DRAWS = 256, 128
_BATCH_SIZE = 100  # questions that are picked from one shortlist
_DRAWN_PER_QUESTION, _SHORTLISTED_PER_QUESTION = 200, 8
_MAX_FACTORISATIONS = 5  # of the precision; in between, the factor gets rank-one updates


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
    integer_in(1, MAX_QUESTIONS).check("n", n)
    rng = local_generator(random_state)
    _check_size(estimator, comparisons)
    if candidates is not None:
        candidates = read_triplets(candidates, SetLookup(sets_of(comparisons)), labelled=True)
    fitted = posterior_of(fitted_record(estimator), comparisons, rng)
    posterior, membership = fitted.posterior, fitted.membership
    n_sets, width = posterior.set_vectors.shape
    pool = CandidatePool(
        set_keys(membership), np.diff(membership.indptr) > 0, candidates, int(n), rng
    )
    unasked = pool.unasked(fitted.times_asked > 0)

    batch_sizes = [len(range(n)[span]) for span in slices(n, _BATCH_SIZE)]
    chosen = []
    for i, size in enumerate(batch_sizes):
        if i % -(-len(batch_sizes) // _MAX_FACTORISATIONS) == 0:
            factor = fitted.covariance_factor(_DRAWS, rng, exact_up_to=_EXACT_UP_TO)
            factor = factor.reshape(-1, factor.shape[2])
            set_factor = (posterior.jacobian @ factor).astype(np.float32).reshape(n_sets, width, -1)
        drawn = pool.draw(max(size, 20) * _DRAWN_PER_QUESTION, unasked)
        rows, information = _pick(posterior, set_factor, drawn, size, pool, unasked)
        posterior.add(Answers(rows), information)
        chosen.append(rows)
    return np.concatenate(chosen).astype(np.int64)


def _check_size(estimator: Any, comparisons: Comparisons) -> None:
    fitted = fitted_record(estimator)
    check_comparisons(comparisons)
    sets, model = sets_of(comparisons), fitted.model
    n_rows = max(
        len(sets) * (1 + bool(model.structure.find(Spread))), fitted.items.extended(sets).count
    )
    what, advice = "coordinates of sets or items", "Pass fewer sets, or lower dim."
    check_size(n_rows * model.structure.dim, 4 * MAX_PARAMETERS // _DRAWS, what, advice)


def _variance_reduction(posterior: Posterior, logits: Array, variances: Array) -> Array:
    """Return ``r``: an answer lowers the variance of any ``x`` by ``r * cov(x, logit)**2``.

    The probit approximation averages over the logit's own uncertainty, ``variances``.
    """
    damping = 1 + np.pi / 8 * variances
    return np.asarray(posterior.information(logits / np.sqrt(damping)) / damping)


def _pick(
    posterior: Posterior,
    set_factor: Array,
    drawn: Array,
    size: int,
    pool: CandidatePool,
    unasked: Array,
) -> tuple[Array, Array]:
    """Greedily pick ``size`` of the ``drawn`` triplets; return them and their information.

    ``set_factor``, of shape (n_sets, width, n), is a factor of the set vectors' covariance. It and
    ``unasked`` are updated in place, as if the picks had been answered.
    """
    (near, grad_j), (far, grad_k) = (
        posterior.pair_distances(drawn[:, 0], drawn[:, c]) for c in (1, 2)
    )
    logits, gradients = far - near, np.stack([grad_k - grad_j, grad_j, -grad_k], axis=1)

    # Shortlist by a cheap score, which treats the sets as independent and isotropic.
    set_variance = np.einsum("nws,nws->n", set_factor, set_factor) / set_factor.shape[1]
    logit_variances = np.einsum("ntw,ntw->nt", gradients, gradients) * set_variance[drawn]
    gain = _variance_reduction(posterior, logits, logit_variances.sum(axis=1)) * (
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
        best = order[np.sort(place[unasked[sets]]) // 3][: size * _SHORTLISTED_PER_QUESTION]
        shortlist = np.concatenate([best, shortlist])
        shortlist = shortlist[pool.first_unchosen(drawn[shortlist])]
    rows, logits = drawn[shortlist], logits[shortlist]
    # A factor of the covariance of the shortlisted triplets' logits.
    logit_factor = np.einsum(
        "ntw,ntws->ns", gradients[shortlist].astype(np.float32), set_factor[rows]
    )

    flat = set_factor.reshape(-1, set_factor.shape[2])
    transform = np.eye(flat.shape[1], dtype=np.float32)
    available, picks, informations = np.ones(len(rows), dtype=bool), [], []
    gram = flat.T @ flat
    for _ in range(size):
        variances = np.einsum("ns,ns->n", logit_factor, logit_factor) + 1e-12
        rate = _variance_reduction(posterior, logits, variances)
        gain = rate * np.einsum("ns,ns->n", logit_factor @ gram, logit_factor)
        urgent = available & unasked[rows].any(axis=1)
        best = int(np.where(urgent if urgent.any() else available, gain, -1.0).argmax())
        picks.append(best)
        variance_ratio = 1 - rate[best] * variances[best]
        informations.append(rate[best] / variance_ratio)
        available[best] = unasked[rows[best]] = False
        # A rank-one update shrinks this logit's variance as its answer is expected to.
        direction = logit_factor[best] / np.float32(np.sqrt(variances[best]))
        step = np.float32(1 - variance_ratio**0.5) * direction
        logit_factor -= np.outer(logit_factor @ direction, step)
        transform -= np.outer(transform @ direction, step)
        gram -= np.outer(gram @ direction, step)
        gram -= np.outer(step, direction @ gram)
    flat[:] = flat @ transform
    pool.mark_chosen(rows[picks])
    return rows[picks], np.array(informations)
