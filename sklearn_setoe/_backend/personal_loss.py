"""The loss of answers under each participant's own axis weights and guess rate.

Two people see the same pair at different distances, so unlike ``AnswerLoss`` this shares nothing
between answers.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from .._data.answers import Answers, pair_columns
from .._data.arrays import Array, slices
from .._model.calibration import with_guessing
from .._model.model import Model
from .._model.structure import Structure
from .inference import placed_by_features
from .losses import LOSSES
from .objective import Batch, Slopes
from .parts.axis_weights import log_squared_weights
from .parts.base import Parameter, Tensors
from .problem import Problem
from .runtime import recording, to_tensor
from .sparse import SparseMatrix, row_starts
from .study import Study
from .threads import in_parallel

# Numbers in the differences of one block, whose work should stay in cache.
_BLOCK, _ACCELERATOR_BLOCK = {"cpu": 2**18}, 2**26


class _Block:
    """Answers in the order of their participants. Pairs are listed near ones first."""

    def __init__(self, answers: Answers, lapse: Array, n_sets: int, device: str) -> None:
        assert answers.participant is not None
        rows, who, n = answers.in_order().rows, answers.participant + 1, len(answers)
        ends = rows[:, pair_columns(rows)].reshape(n, 2, 2).swapaxes(0, 1).ravel()
        self._subtract = SparseMatrix(
            to_tensor(ends, np.int32, device),
            torch.arange(0, 4 * n + 1, 2, dtype=torch.int32, device=device),
            to_tensor(np.tile([1, -1], 2 * n), np.float32, device),
        )
        self._by_set = self._subtract.transposed(n_sets).in_pieces()
        self.people = slice(int(who[0]), int(who[-1]) + 1)
        self._who = to_tensor(who - who[0], np.int32, device)
        self._by_person = SparseMatrix(
            to_tensor(np.arange(2 * n).reshape(2, n).T.ravel(), np.int32, device),
            2 * row_starts(self._who, int(who[-1] - who[0]) + 1),
            self._subtract.data.new_ones(2 * n),
        ).in_pieces()
        self._floor = to_tensor(lapse[who] / 2, np.float32, device)
        weights = answers.weights
        self._weights = None if weights is None else to_tensor(weights, np.float32, device)

    def __call__(
        self, table: Tensor, squared_weights: Tensor, structure: Structure
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the loss, and its gradients by the sets and by the weights' logarithms."""
        loss, differences = LOSSES[structure.loss], self._subtract @ table
        own = squared_weights[self.people].index_select(0, self._who)
        weighted = (differences.view(2, *own.shape) * own).flatten(end_dim=1)
        squared = (differences * weighted).mv(table.new_ones(table.shape[1]))
        energy, divisor = loss.energy(squared, structure.dim)
        near, far = energy.view(2, -1)
        gap = (far - near).sub_(structure.margin)
        value, slope = loss.link(gap, 0.0) if structure.loss == "hinge" else self._link(gap)
        if self._weights is not None:
            value, slope = value.mul_(self._weights), slope.mul_(self._weights)
        weighted.mul_(torch.cat([slope, -slope]).div_(divisor)[:, None])
        return value.sum(), self._by_set @ weighted, self._by_person @ differences.mul_(weighted)

    def _link(self, gap: Tensor) -> tuple[Tensor, Tensor]:
        """The logistic link of ``losses.py``, with a floor for each answer."""
        right = gap.clamp_(-30.0, 30.0).sigmoid_()
        probability = with_guessing(right, self._floor)
        slope = (probability - self._floor).mul_(1 - right).div_(probability)
        return probability.div_(1 - self._floor).log_().neg_(), slope


class _PersonalLoss:
    """One evaluation. It stands in for ``AnswerLoss``, and keeps the gradient by the weights."""

    def __init__(self, blocks: list[_Block], log_squares: Tensor) -> None:
        # The first row serves answers whose participant is unknown.
        self._blocks, self._squares = blocks, torch.constant_pad_nd(log_squares, (0, 0, 1, 0)).exp()

    def __call__(self, table: Tensor, structure: Structure) -> tuple[Tensor, Tensor]:
        # mu and sigma of an axis share its weight.
        squares = self._squares.repeat(1, table.shape[1] // structure.dim)
        values, by_set, by_weight = [], torch.zeros_like(table), torch.zeros_like(squares)
        found = in_parallel(lambda b: b(table, squares, structure), self._blocks, table.device, 4)
        for block, (value, of_sets, of_weights) in zip(self._blocks, found, strict=True):
            values.append(value)
            by_set.add_(of_sets)
            by_weight[block.people].add_(of_weights)
        self.by_log_square = by_weight.view(len(squares), -1, structure.dim).sum(1)[1:] / 2
        return torch.stack(values).sum(dtype=torch.float64).float(), by_set


@dataclass(frozen=True)
class _PersonalBatch(Batch):
    blocks: tuple[_Block, ...] = ()

    def objective(
        self, structure: Structure, declared: dict[str, Parameter], params: Tensors
    ) -> tuple[Tensor, Slopes]:
        with recording():
            log_squares = log_squared_weights(params)
        loss = _PersonalLoss(list(self.blocks), log_squares.detach())
        batch = replace(self, loss=loss)  # type: ignore[arg-type]
        value, slopes = Batch.objective(batch, structure, declared, params)
        return value, [*slopes, (log_squares, loss.by_log_square)]


class PersonalProblem(Problem):
    """The problem of a model with ``AxisWeights``, for a full-batch solver.

    ``lapse`` has the guess rate of strangers, and then that of each participant.
    """

    def __init__(self, study: Study, dim: int, lapse: Array) -> None:
        super().__init__(study, dim)
        self._lapse = lapse

    def with_prior_refitted(self, model: Model) -> Model:
        """Fit what features predict to the item vectors as they stand."""
        with self._isolated(model):
            structure, declared, params = self._prepared(model)
            self._minimise_size(structure, declared, params)
            found = {k: params[k].cpu().numpy() for k, v in declared.items() if v.only_in_size}
        model = replace(model, parameters=model.parameters.updated(self.study.items, found))
        assert self.study.features is not None
        return placed_by_features(model, self.study.features)

    @cached_property
    def _all(self) -> Batch:
        study, n_sets = self.study, len(self.study.totals)
        assert study.where is None and study.answers.participant is not None
        order = np.argsort(study.answers.participant, kind="stable")
        numbers = _BLOCK.get(torch.device(study.device).type, _ACCELERATOR_BLOCK)
        # A block returns a gradient for every set, so it must outweigh them.
        size = max(numbers // (2 * self._dim), n_sets)
        parts = (study.answers.take(order[span]) for span in slices(len(order), size))
        blocks = tuple(
            _Block(part.renumbered(study.place), self._lapse, n_sets, study.device)
            for part in parts
        )
        return _PersonalBatch(self._all_sets.pooling, None, self._all_sets.features, blocks=blocks)
