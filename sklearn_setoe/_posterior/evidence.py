"""From a fitted estimator and its answers to what is known of the items."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._backend.inference import usable_part
from .._backend.parts.item_weights import ItemWeights
from .._backend.parts.spread import MemberSpread, Spread
from .._data.arrays import Array
from .._data.comparisons import Comparisons, answers_of, check_comparisons, sets_of
from .._data.membership import of_one_size
from .._estimators.fitted import Fitted
from .._model.model import Model
from .laplace import Posterior


class Evidence(NamedTuple):
    posterior: Posterior
    model: Model
    membership: csr_array
    times_asked: Array

    def moves(self, n_draws: int, rng: np.random.Generator, *, exact_up_to: int) -> Array:
        """Return a factor of the items' covariance, (n_items, dim, n), less the symmetries."""
        model, membership, asked = self.model, self.membership, self.times_asked > 0
        factor = self.posterior.factor(n_draws, rng, exact_up_to=exact_up_to)
        moves, touched = factor.reshape(*model.embedding.shape, -1), membership.T @ asked > 0
        totals = membership.sum(axis=1)[asked]
        structure, largest = model.structure, np.diff(membership.indptr)[asked].max()
        same_size = of_one_size(totals) and not structure.find(ItemWeights)
        has_spread = structure.find(Spread) and (largest > 1 or not structure.find(MemberSpread))
        moves[touched] = _without_symmetries(
            moves[touched],
            model.embedding[touched],
            shift=structure.pooling != "sum" or same_size,
            turn=not has_spread and structure.pooling in ("mean", "sum"),
        )
        return moves


def read_evidence(
    fitted: Fitted, comparisons: Comparisons, guesses: np.random.Generator | None = None
) -> Evidence:
    """Items that the model could not place are left out, or with ``guesses`` put at random."""
    check_comparisons(comparisons)
    model, items = fitted.model, fitted.items
    # Before its answers, an item could be anywhere among the others.
    placed = model.embedding[model.parameters.known]
    variance = float(placed.var(axis=0).mean()) or 1.0
    if guesses is None:
        membership = usable_part(items.membership(sets_of(comparisons)), model.parameters.usable)
        if membership.nnz == 0:
            raise ValueError("comparisons is about none of the model's items.")
    else:
        items = items.extended(sets_of(comparisons))
        membership, model = (
            items.membership(sets_of(comparisons)),
            replace(model, parameters=model.parameters.with_items(items.count)),
        )
        guessed = guesses.normal(placed.mean(axis=0), variance**0.5, model.embedding.shape)
        model = model.with_embedding(
            np.where(model.parameters.usable[:, None], model.embedding, guessed)
        )
    posterior, answers = Posterior(model, membership, variance), answers_of(comparisons, ties=True)
    posterior.add(answers)
    return Evidence(posterior, model, membership, answers.times_asked(membership.shape[0]))


def _without_symmetries(moves: Array, points: Array, *, shift: bool, turn: bool) -> Array:
    """Project each move, along the last axis, off the scaling, shifts and turns of ``points``."""
    points = (points - points.mean(axis=0) if shift else points).astype(moves.dtype)
    if shift:
        moves -= moves.mean(axis=0)
    inertia, along = points.T @ points, np.tensordot(points, moves, (0, 0))
    total = np.trace(inertia) or 1.0
    change = np.eye(len(inertia))[:, :, None] * np.trace(along) / total
    if turn:
        # The nearest turn W solves inertia @ W + W @ inertia = along - along.T.
        sizes, axes = np.linalg.eigh(inertia)
        torque = np.einsum(
            "ia,ijs,jb->abs", axes, along - along.swapaxes(0, 1), axes, optimize=True
        )
        rate = torque / (sizes[:, None, None] + sizes[:, None] + 1e-9 * total)
        change += np.einsum("ia,abs,jb->ijs", axes, rate, axes, optimize=True)
    moves -= np.tensordot(points, change.astype(moves.dtype), 1)
    return moves
