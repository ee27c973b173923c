"""Passes over all answers that a fit makes once, on its device."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import torch
from scipy.linalg import eigvalsh_tridiagonal
from torch import Tensor

from .._data.answers import Answers
from .._data.arrays import Array, slices
from .runtime import isolated, to_tensor
from .sparse import SparseMatrix, row_starts
from .threads import in_parallel

R = TypeVar("R")

_ROWS = {"cpu": 2**18}
_ACCELERATOR_ROWS = 2**24
_MADE_UP_PAIRS = 2.0
_MIXER = 0x2545F4914F6CDD1D


def _scan(
    work: Callable[[Tensor, slice], R], rows: Array, device: str, least: int = 0
) -> Iterator[R]:
    size = max(_ROWS.get(torch.device(device).type, _ACCELERATOR_ROWS), least)
    spans = list(slices(len(rows), size))
    return in_parallel(
        lambda span: work(to_tensor(rows[span], np.int32, device), span),
        spans,
        torch.device(device),
    )


def counts_by_set(
    columns: Tensor, weights: Tensor | None, n_sets: int, largest_weight: float
) -> Tensor:
    """Sum for each set the weights of the answers, one in each column, that show it."""
    if weights is None:
        return torch.bincount(columns.flatten(), minlength=n_sets).double()
    # Rounded up to integers, whose sums are repeatable where adds are atomic.
    unit = largest_weight / 2**30
    parts = (weights.double() / unit).ceil_().long().repeat(len(columns))
    return parts.new_zeros(n_sets).index_add_(0, columns.flatten(), parts).double() * unit


def times_asked(answers: Answers, n_sets: int, device: str, where: Array | None = None) -> Array:
    """Sum for each set the weights of its places in the rows that ``where`` marks."""
    weights = answers.weights
    largest = 1.0 if weights is None else float(weights.max())

    def count(rows: Tensor, span: slice) -> Tensor:
        own = None if weights is None else to_tensor(weights[span], np.float64, device)
        if where is not None:
            marks = to_tensor(where[span], bool, device)
            own = marks.double() if own is None else own * marks
        return counts_by_set(rows.view(1, -1) if own is None else rows.T, own, n_sets, largest)

    with isolated(device):
        total = torch.zeros(n_sets, dtype=torch.float64, device=device)
        for counts in _scan(count, answers.rows, device, n_sets):
            total += counts
        return total.cpu().numpy()


def rows_with_low_keys(
    rows: Array, keys_of_sets: Array, share: float, device: str
) -> tuple[Array, Array]:
    """Give each row a random key by its sets, in any order. Return about ``share`` of the rows.

    These are the rows with the lowest keys, by position, and their keys.
    """
    limit = int(min(share, 1.0) * (2**63 - 2**11)) * 2 - 2**63

    def low(part: Tensor, span: slice) -> tuple[Array, Array]:
        summed = of_sets.index_select(0, part.flatten()).view_as(part).sum(1)
        keys = (summed ^ (summed >> 32)) * _MIXER
        found = (keys < limit).nonzero().flatten()
        return found.cpu().numpy() + span.start, keys[found].cpu().numpy()

    with isolated(device):
        of_sets = to_tensor(keys_of_sets.view(np.int64), np.int64, device)
        positions, keys = map(np.concatenate, zip(*_scan(low, rows, device), strict=True))
    return positions, keys


def walk_eigenvalue(ends: Array, n_sets: int, n_steps: int, device: str) -> float:
    """Estimate the second eigenvalue of a random walk along these pairs of sets.

    Lanczos's method finds it in a few steps even where a random start has little of its vector.
    """
    with isolated(device, len(ends)):
        pairs = to_tensor(ends, np.int32, device)
        first, second = torch.cat(pairs.unbind(1)), torch.cat(pairs.unbind(1)[::-1])
        by_first = second.index_select(0, torch.argsort(first, stable=True))
        starts = row_starts(first, n_sets)
        graph = SparseMatrix(by_first, starts, torch.ones_like(first, dtype=torch.float32))
        degree, mean = starts.diff().float()[:, None], len(first) / n_sets
        # Without made-up pairs, two rare sets that only meet each other would count as a region.
        scale = ((degree + _MADE_UP_PAIRS) * (mean / (mean + _MADE_UP_PAIRS))).rsqrt()
        stationary = degree * scale / len(first) ** 0.5

        last = to_tensor(np.random.default_rng(0).normal(size=(n_sets, 1)), np.float32, device)
        last, vector, entries = torch.zeros_like(last), last / last.norm(), []
        length = last.new_zeros(())
        for _ in range(n_steps):
            image = (graph @ (vector * scale)).mul_(scale)
            image.addcmul_(stationary, (stationary * vector).sum(), value=-1.0)
            diagonal = (image * vector).sum()
            image.addcmul_(vector, diagonal, value=-1.0).addcmul_(last, length, value=-1.0)
            length = image.norm().clamp_(min=1e-20)
            last, vector = vector, image.div_(length)
            entries += [diagonal, length]
        found = torch.stack(entries).cpu().numpy()
    return float(eigvalsh_tridiagonal(found[::2], found[1:-1:2])[-1])
