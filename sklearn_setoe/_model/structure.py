"""What kind of model it is: everything but the values that a fit finds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, TypeVar

P = TypeVar("P")


@dataclass(frozen=True)
class Structure:
    """The parts of a model, and the objective that its parameters minimise.

    Attributes
    ----------
    dim : int
    parts : tuple of Part
        Encoders, spreads and so on; see ``_backend/parts``. Each declares its own parameters.
    pooling : {"mean", "sum", "min", "max"}
    max_variance : float or None
        The bound on each variance.
    loss, margin, lapse, alpha
        As in ``SetOrdinalEmbedding``.
    """

    dim: int
    parts: tuple[Any, ...]
    pooling: str = "mean"
    max_variance: float | None = None
    loss: str = "logistic"
    margin: float = 0.0
    lapse: float = 0.0
    alpha: float = 0.0

    def find(self, kind: type[P]) -> P | None:
        return next((part for part in self.parts if isinstance(part, kind)), None)

    def without(self, kind: type) -> Structure:
        return replace(self, parts=tuple(p for p in self.parts if not isinstance(p, kind)))

    def with_part(self, part: Any) -> Structure:
        """Add ``part``, in the place of any other of its class. Parts run by their stage."""
        parts = [*self.without(type(part)).parts, part]
        return replace(self, parts=tuple(sorted(parts, key=lambda p: p.stage)))
