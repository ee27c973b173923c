"""The summed loss of all answers and its gradient, in one pass."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from .._records import Answers, pair_columns
from .losses import Loss
from .runtime import to_tensor
from .sparse import PairDistances, SparseMatrix

# Answers in a block. Distinct pairs are found block by block, because one table
# for all of them outgrows the input, and a block's work stays in cache.
_BLOCK = {"cpu": 2**17}
_ACCELERATOR_BLOCK = 2**24

# Slopes are summed as integers, in this many parts of the largest weight:
# integer adds commute, so the sum is repeatable where they are atomic.
_PARTS = 2.0**34


class _Block:
    """Answers as two pairs of sets each, with every distinct pair listed once."""

    def __init__(self, rows: Tensor, weights: Tensor | None, n_sets: int) -> None:
        one, other = torch.stack([rows[:, c] for c in pair_columns(rows)]).view(2, 2, -1).unbind(1)
        keys = torch.minimum(one, other) * n_sets + torch.maximum(one, other)
        # pair_of[0] is each answer's near pair, pair_of[1] its far pair.
        keys, self.pair_of = torch.unique(keys.contiguous(), return_inverse=True)
        self.ends = torch.stack([keys // n_sets, keys % n_sets], dim=1).flatten().int()
        self.weights = weights

        # The graph of pairs in CSR form, through which the gradient goes back.
        order = torch.argsort(self.ends, stable=True)
        self.neighbours = self.ends[order ^ 1]
        self.pair_of_neighbour = (order >> 1).int()
        self.indptr = torch.bincount(self.ends + 1, minlength=n_sets + 1).cumsum(0).int()


class AnswerLoss:
    """Loss of fixed answers as a function of the sets' features ``[mu, sigma]``."""

    def __init__(self, answers: Answers, n_sets: int, device: str) -> None:
        weights = answers.weights
        self._unit = 1.0 if weights is None else float(weights.max())
        # A block returns a gradient for every set, so it must outweigh them.
        size = _BLOCK.get(torch.device(device).type, _ACCELERATOR_BLOCK)
        n_blocks = max(1, round(len(answers) / max(size, 2 * n_sets)))
        size = -(-len(answers) // n_blocks)
        self._blocks = [
            _Block(
                to_tensor(answers.rows[start : start + size], np.int64, device),
                None
                if weights is None
                else to_tensor(weights[start : start + size] / self._unit, np.float32, device),
                n_sets,
            )
            for start in range(0, len(answers), size)
        ]
        self._distances: dict[int, PairDistances] = {}

    def __call__(
        self, features: Tensor, loss: Loss, margin: float, dim: int
    ) -> tuple[Tensor, Tensor]:
        """Return the loss, and its gradient in the shape of ``features``."""
        width = features.shape[1]
        if width not in self._distances:
            most = max(len(block.ends) for block in self._blocks) // 2
            self._distances[width] = PairDistances(most, features)

        # A pair (a, b) with stiffness k adds k * (f_a - f_b) to the gradient at a.
        # The column of ones sums k in the same product that sums k * f_b.
        padded = torch.nn.functional.pad(features, (0, 1), value=1.0)
        pull = torch.zeros_like(padded)
        values = []
        for block in self._blocks:
            energy, divisor = loss.energy(self._distances[width](features, block.ends), dim)
            near, far = energy.expand(2, -1).gather(1, block.pair_of)
            z = near.sub_(far)
            value, slope = loss.link(z.add_(margin) if margin else z)
            if block.weights is not None:
                value.mul_(block.weights)
                slope.mul_(block.weights)
            values.append(value.sum())

            parts = slope.mul_(_PARTS).long().expand(2, -1)
            sums = parts.new_zeros(2, energy.shape[0])
            as_near, as_far = sums.scatter_add_(1, block.pair_of, parts)
            stiffness = as_near.sub_(as_far).to(features.dtype).div_(divisor)
            graph = SparseMatrix(
                block.neighbours,
                block.indptr,
                stiffness.index_select(0, block.pair_of_neighbour),
            )
            pull += graph @ padded

        gradient = (features * pull[:, width:]).sub_(pull[:, :width])
        return torch.stack(values).sum() * self._unit, gradient.mul_(self._unit / _PARTS)
