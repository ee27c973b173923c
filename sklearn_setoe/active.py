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
from ._posterior.candidates import Pool
from ._posterior.evidence import read_evidence
from ._posterior.laplace import Posterior

__all__ = ["select_triplets"]

MAX_QUESTIONS = 100_000
_DRAWS, _EXACT_UP_TO = 128, 256
_GROUP = 100  # questions that are picked from one shortlist
_DRAWN, _SHORTLISTED = 200, 8  # candidates for each question
_MOST_REFRESHES = 5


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
    evidence = read_evidence(fitted_record(estimator), comparisons, rng)
    posterior, membership = evidence.posterior, evidence.membership
    n_sets, width = posterior.set_vectors.shape
    pool = Pool(set_keys(membership), np.diff(membership.indptr) > 0, candidates, int(n), rng)
    untouched = pool.untouched(evidence.times_asked > 0)

    groups = [len(range(n)[span]) for span in slices(n, _GROUP)]
    chosen = []
    for i, size in enumerate(groups):
        if i % -(-len(groups) // _MOST_REFRESHES) == 0:
            factor = evidence.moves(_DRAWS, rng, exact_up_to=_EXACT_UP_TO)
            factor = factor.reshape(-1, factor.shape[2])
            moves = (posterior.jacobian @ factor).astype(np.float32).reshape(n_sets, width, -1)
        drawn = pool.draw(max(size, 20) * _DRAWN, untouched)
        rows, information = _pick(posterior, moves, drawn, size, pool, untouched)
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


def _gain(posterior: Posterior, logits: Array, variances: Array) -> Array:
    """An answer cuts any variance by about this times its squared covariance with the logit."""
    damping = 1 + np.pi / 8 * variances
    return np.asarray(posterior.information(logits / np.sqrt(damping)) / damping)


def _pick(
    posterior: Posterior, moves: Array, drawn: Array, size: int, pool: Pool, untouched: Array
) -> tuple[Array, Array]:
    """Pick ``size`` of the ``drawn`` questions; update ``moves`` and ``untouched`` for them."""
    (near, to_j), (far, to_k) = (posterior.pairs(drawn[:, 0], drawn[:, c]) for c in (1, 2))
    logits, slopes = far - near, np.stack([to_k - to_j, to_j, -to_k], axis=1)

    # A shortlist, as if the sets moved independently and alike in all directions.
    each = np.einsum("nws,nws->n", moves, moves) / moves.shape[1]
    parts = np.einsum("ntw,ntw->nt", slopes, slopes) * each[drawn]
    gain = _gain(posterior, logits, parts.sum(axis=1)) * (parts * each[drawn]).sum(axis=1)
    order = np.argsort(-gain)
    short = order[: size * _SHORTLISTED * 2]
    short = short[pool.first_fresh(drawn[short])][: size * _SHORTLISTED]
    if len(short) < size:
        short = order[pool.first_fresh(drawn[order])]
    if untouched.any():  # the best question about each
        order = order[pool.first_fresh(drawn[order])]
        sets, place = np.unique(drawn[order], return_index=True)
        best = order[np.sort(place[untouched[sets]]) // 3][: size * _SHORTLISTED]
        short = np.concatenate([best, short])
        short = short[pool.first_fresh(drawn[short])]
    rows, logits = drawn[short], logits[short]
    # How each logit moves in each column of the factor.
    effects = np.einsum("ntw,ntws->ns", slopes[short].astype(np.float32), moves[rows])

    flat = moves.reshape(-1, moves.shape[2])
    shrink = np.eye(flat.shape[1], dtype=np.float32)
    left, picks, informations = np.ones(len(rows), dtype=bool), [], []
    metric = flat.T @ flat
    for _ in range(size):
        variances = np.einsum("ns,ns->n", effects, effects) + 1e-12
        rate = _gain(posterior, logits, variances)
        gain = rate * np.einsum("ns,ns->n", effects @ metric, effects)
        due = left & untouched[rows].any(axis=1)
        best = int(np.where(due if due.any() else left, gain, -1.0).argmax())
        picks.append(best)
        kept = 1 - rate[best] * variances[best]
        informations.append(rate[best] / kept)
        left[best] = untouched[rows[best]] = False
        # Shrink the factor along this logit, as its answer will.
        along = effects[best] / np.float32(np.sqrt(variances[best]))
        cut = np.float32(1 - kept**0.5) * along
        effects -= np.outer(effects @ along, cut)
        shrink -= np.outer(shrink @ along, cut)
        metric -= np.outer(metric @ along, cut)
        metric -= np.outer(cut, along @ metric)
    flat[:] = flat @ shrink
    pool.take(rows[picks])
    return rows[picks], np.array(informations)
