"""Where an item's features say that it lies. The penalty pulls it there, and not to 0."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from scipy.sparse import csr_array
from torch import Tensor

from .networks import Tensors, perceptron
from .sparse import SparseMatrix


class Prior:
    """The features of some items on a device, and the encoder that reads them."""

    def __init__(self, features: csr_array, dtype: type, device: str) -> None:
        self.features, self._dtype, self._device = features, dtype, device
        self._matrix = SparseMatrix.from_scipy(features, dtype, device)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self._matrix @ dense

    @cached_property
    def T(self) -> SparseMatrix:
        return SparseMatrix.from_scipy(self.features.T.tocsr(), self._dtype, self._device)

    def predict(self, params: Tensors) -> tuple[Tensor, Callable[[Tensor, Tensors], object]]:
        """Return the items' expected vectors, and the map that stores the gradients."""
        if "prior.w" not in params:
            return perceptron("prior", self, params)
        return self @ params["prior.w"], lambda by, found: found.update({"prior.w": self.T @ by})
