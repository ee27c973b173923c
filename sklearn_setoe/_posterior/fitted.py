"""The posterior of a fitted estimator, given its answers."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._backend.inference import usable_part
from .._backend.parts.item_weights import ItemWeights
from .._backend.parts.residual import ResidualNetwork
from .._backend.parts.spread import MemberSpread, Spread
from .._data.arrays import Array
from .._data.comparisons import Comparisons, answers_of, check_comparisons, sets_of
from .._data.membership import of_one_size
from .._estimators.fitted import Fitted
from .._model.model import Model
from .laplace import DRAWS_AT_ONCE, Posterior
from .symmetries import Symmetries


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
        factor = self.posterior.factor(n_draws, rng, exact_up_to=exact_up_to)
        return self._symmetries().remove(factor.reshape(*self.model.embedding.shape, -1))

    def item_covariances(self, most_draws: int, rng: np.random.Generator) -> Array:
        """Return each item's covariance, at least as exactly as ``most_draws`` plain draws would.

        In a large model it is the sum of two parts. The item's own part, which would remain if
        all other items were known, is exact. Only the rest comes from draws, and the smaller it
        is the fewer are needed (Sidén et al., 2018, "Efficient covariance approximations for
        large sparse precision matrices").
        """
        if self.posterior.is_dense:
            size = self.model.embedding.size
            return _squares(self.covariance_factor(most_draws, rng, exact_up_to=size))
        (sampler, exact), symmetries = self.posterior.sampler(), self._symmetries()
        kept = symmetries.kept_of_own_move()
        exact = kept @ exact @ kept.transpose(0, 2, 1)
        total, n_draws, needed = np.zeros_like(exact), 0, 1.0
        while n_draws < needed:
            draws, own = sampler.draw(DRAWS_AT_ONCE, rng)
            total += _squares(symmetries.remove(draws) - kept @ own)
            n_draws += DRAWS_AT_ONCE
            drawn = np.einsum("nii->n", total) / n_draws
            share = drawn / (drawn + np.einsum("nii->n", exact) + 1e-300)
            needed = most_draws * float(np.quantile(share, 0.95)) ** 2
        return np.asarray(exact + total / n_draws)

    def _symmetries(self) -> Symmetries:
        model, membership, asked = self.model, self.membership, self.times_asked > 0
        totals = membership.sum(axis=1)[asked]
        structure, largest = model.structure, np.diff(membership.indptr)[asked].max()
        same_size = of_one_size(totals) and not structure.find(ItemWeights)
        has_spread = structure.find(Spread) and (largest > 1 or not structure.find(MemberSpread))
        bent = bool(structure.find(ResidualNetwork))  # the network sees where each set lies
        return Symmetries(
            model.embedding,
            membership.T @ asked > 0,
            shift=not bent and (structure.pooling != "sum" or same_size),
            rotate=not bent and not has_spread and structure.pooling in ("mean", "sum"),
        )


def _squares(factor: Array) -> Array:
    return np.asarray(factor @ factor.transpose(0, 2, 1), dtype=np.float64)


def posterior_of(
    fitted: Fitted, comparisons: Comparisons, rng: np.random.Generator | None = None
) -> FittedPosterior:
    """Build the posterior from ``comparisons``.

    Items that the model has no vector for are left out, or with ``rng`` are given a random one.
    """
    check_comparisons(comparisons)
    model, items = fitted.model, fitted.items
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
