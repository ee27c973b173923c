"""The values that a fit finds."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from .._data.arrays import Array

# What the rows of a parameter stand for. A shared one has no such rows.
Axis = Literal["item", "feature", "shared"]


@dataclass(frozen=True)
class Parameters:
    """Arrays by name, each with its axis. "embedding" holds the item vectors.

    Attributes
    ----------
    known : ndarray of shape (n_items,), dtype=bool
        Items that a training answer touched.
    placed : ndarray of shape (n_items,), dtype=bool
        Other items, which lie where their features say. Pooling leaves out all the rest.
    """

    arrays: dict[str, Array]
    axes: dict[str, Axis]
    known: Array
    placed: Array

    @classmethod
    def of(cls, embedding: Array, *, known: bool = False) -> Parameters:
        """Start with these item vectors and nothing else."""
        marks = np.full(len(embedding), known)
        return cls({"embedding": embedding}, {"embedding": "item"}, marks, np.zeros_like(marks))

    @property
    def embedding(self) -> Array:
        return self.arrays["embedding"]

    @cached_property
    def usable(self) -> Array:
        return np.asarray(self.known | self.placed)

    def with_items(self, n_items: int) -> Parameters:
        """Append items, unknown and all zeros, until there are ``n_items``."""
        return self.map_rows(
            lambda rows: np.pad(rows, [(0, n_items - len(rows))] + [(0, 0)] * (rows.ndim - 1))
        )

    def map_rows(
        self, change: Callable[[Array], Array], axes: tuple[Axis, ...] = ("item",)
    ) -> Parameters:
        """Apply ``change`` to the marks of the items, and to each array on one of ``axes``."""
        arrays = {k: change(v) if self.axes[k] in axes else v for k, v in self.arrays.items()}
        return Parameters(arrays, self.axes, change(self.known), change(self.placed))

    def with_array(self, name: str, values: Array, axis: Axis) -> Parameters:
        return replace(self, arrays=self.arrays | {name: values}, axes=self.axes | {name: axis})

    def without(self, names: Collection[str]) -> Parameters:
        arrays = {name: values for name, values in self.arrays.items() if name not in names}
        return replace(self, arrays=arrays, axes={name: self.axes[name] for name in arrays})

    def updated(self, items: Array, found: dict[str, Array]) -> Parameters:
        """Return a copy with new values. Those on the item axis are for ``items`` alone."""
        arrays = self.arrays | found
        for name, values in found.items():
            if self.axes[name] == "item":
                arrays[name] = self.arrays[name].copy()
                arrays[name][items] = values
        return replace(self, arrays=arrays)

    def knowing(self, items: Array) -> Parameters:
        known = self.known.copy()
        known[items] = True
        return replace(self, known=known, placed=self.placed & ~known)
