"""What the user asked of a fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from . import tuning
from .structure import Structure


@dataclass(frozen=True)
class Solver:
    """How to minimise. A ``learning_rate`` of None suits each kind of parameter."""

    name: str
    max_iter: int
    tol: float
    learning_rate: float | None = None
    batch_size: int = 512
    window: int = 5  # iterations of L-BFGS over which progress is judged
    least_scale: float = 0.0  # tol is a share of the objective, or of this if that is less
    trial_tol: float = tuning.TRIAL_TOL
    on_step: Callable[[float], object] = lambda value: None

    @property
    def full_batch(self) -> bool:
        return self.name == "lbfgs"


@dataclass(frozen=True)
class Settings:
    """An estimator's parameters, checked. ``auto`` names the fields of ``structure`` to choose."""

    structure: Structure
    auto: frozenset[str]
    solver: Solver
    n_init: int = 1
    n_jobs: int | None = None
    device: str = "cpu"
