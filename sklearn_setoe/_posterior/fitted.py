"""The posterior of a fitted estimator, given its answers."""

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


class FittedPosterior(NamedTuple):
    """A posterior, with the model and the sets that it is about."""

    posterior: Posterior
    model: Model
    membership: csr_array
    times_asked: Array

    def covariance_factor(
        self, n_draws: int, rng: np.random.Generator, *, exact_up_to: int
    ) -> Array:
        """Return ``Z`` of shape (n_items, dim, n), where ``Z @ Z.T`` is the items' covariance.

        Each of the n columns is a displacement of all items. Displacements that change no answer,
        such as a rescaling, are projected out.
        """
        model, membership, asked = self.model, self.membership, self.times_asked > 0
        factor = self.posterior.factor(n_draws, rng, exact_up_to=exact_up_to)
        factor, touched = factor.reshape(*model.embedding.shape, -1), membership.T @ asked > 0
        totals = membership.sum(axis=1)[asked]
        structure, largest = model.structure, np.diff(membership.indptr)[asked].max()
        same_size = of_one_size(totals) and not structure.find(ItemWeights)
        has_spread = structure.find(Spread) and (largest > 1 or not structure.find(MemberSpread))
        factor[touched] = _without_symmetries(
            factor[touched],
            model.embedding[touched],
            shift=structure.pooling != "sum" or same_size,
            rotate=not has_spread and structure.pooling in ("mean", "sum"),
        )
        return factor


def posterior_of(
    fitted: Fitted, comparisons: Comparisons, rng: np.random.Generator | None = None
) -> FittedPosterior:
    """Build the posterior from ``comparisons``.

    Items that the model has no vector for are left out, or with ``rng`` are given a random one.
    """
    check_comparisons(comparisons)
    model, items = fitted.model, fitted.items
    if not model.has_answers:
        raise ValueError(
            "This model was fitted without answers, so it has no uncertainty about them. Fit a "
            "SetOrdinalEmbedding to the answers, with item_features=co.to_frame()."
        )
    # The prior of each item is a Gaussian as wide as the cloud of fitted items.
    placed = model.embedding[model.parameters.known]
    variance = float(placed.var(axis=0).mean()) or 1.0
    if rng is None:
        membership = usable_part(items.membership(sets_of(comparisons)), model.parameters.usable)
        if membership.nnz == 0:
            raise ValueError("comparisons is about none of the model's items.")
    else:
        items = items.extended(sets_of(comparisons))
        membership, model = (
            items.membership(sets_of(comparisons)),
            replace(model, parameters=model.parameters.with_items(items.count)),
        )
        drawn = rng.normal(placed.mean(axis=0), variance**0.5, model.embedding.shape)
        model = model.with_embedding(
            np.where(model.parameters.usable[:, None], model.embedding, drawn)
        )
    posterior, answers = Posterior(model, membership, variance), answers_of(comparisons, ties=True)
    posterior.add(answers)
    return FittedPosterior(posterior, model, membership, answers.times_asked(membership.shape[0]))


def _without_symmetries(factor: Array, points: Array, *, shift: bool, rotate: bool) -> Array:
    """Remove from each column of ``factor`` any scaling, shift or rotation of ``points``."""
    points = (points - points.mean(axis=0) if shift else points).astype(factor.dtype)
    if shift:
        factor -= factor.mean(axis=0)
    scatter, cross = points.T @ points, np.tensordot(points, factor, (0, 0))
    total = np.trace(scatter) or 1.0
    linear_part = np.eye(len(scatter))[:, :, None] * np.trace(cross) / total
    if rotate:
        # The best small rotation W solves scatter @ W + W @ scatter = cross - cross.T.
        eigenvalues, axes = np.linalg.eigh(scatter)
        skew = np.einsum("ia,ijs,jb->abs", axes, cross - cross.swapaxes(0, 1), axes, optimize=True)
        rotation = skew / (eigenvalues[:, None, None] + eigenvalues[:, None] + 1e-9 * total)
        linear_part += np.einsum("ia,abs,jb->ijs", axes, rotation, axes, optimize=True)
    factor -= np.tensordot(points, linear_part.astype(factor.dtype), 1)
    return factor
