"""What a part declares, and what its forward pass works on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from ..._data.arrays import Array
from ..._model.model import Model
from ..._model.parameters import Axis, Parameters
from ..._model.structure import Structure
from ..pooling import Pooling
from ..sparse import LinearMap
from ..study import Study

Tensors = Mapping[str, Tensor]
Start = Callable[[np.random.Generator, tuple[int, ...]], Array]


def normal(deviation: float) -> Start:
    return lambda rng, shape: rng.normal(scale=deviation, size=shape)


def constant(value: float) -> Start:
    return lambda rng, shape: np.full(shape, value)


@dataclass(frozen=True)
class Parameter:
    """The declaration of one array.

    Attributes
    ----------
    shape : tuple of int
        On the item axis, that of one item's row.
    axis : {"item", "feature", "shared"}
    start : callable
        Draws first values of a given shape.
    penalty : float or None
        The factor on its sum of squares in the objective. None is ``alpha``.
    curvature : callable or None
        Estimates the objective's second derivative, which sets the size of its steps. None suits
        a parameter that acts about as strongly as an item vector.
    trained : bool
        False keeps the first values.
    rotates : bool
        Whether its last axis is that of the embedding, so that it turns with the map.
    only_in_size : bool
        Whether it only enters ``State.size``. It then adds so little to the objective that the
        main run would leave it unfinished, and gets a short run of its own.
    """

    shape: tuple[int, ...]
    axis: Axis = "shared"
    start: Start = constant(0.0)  # noqa: RUF009
    penalty: float | None = None
    curvature: Callable[[], Any] | None = None
    trained: bool = True
    rotates: bool = False
    only_in_size: bool = False


class Stage(IntEnum):
    """The order in which parts run."""

    ENCODE = 0  # sets State.vectors. A fitted model has stored them, and skips this and the next.
    PRIOR = 1  # sets State.size
    WEIGH = 2  # sets State.member_weights
    SPREAD = 3  # sets State.sigma
    TRANSFORM = 4  # changes State.mu and State.sigma


class Squares(NamedTuple):
    """``factor`` times the sum of the squares of ``values``."""

    values: Tensor
    axis: Axis
    factor: float


@dataclass
class State:
    """The tensors of one forward pass over some sets and their items.

    ``mu`` and ``sigma`` are pooled when a part first reads them, unless one has set them. With a
    ``spread_factor``, sigma is the members' standard deviation times its size. The penalty on the
    items is ``alpha * (1 + spread_factor**2) * size``, and by default ``size`` is the sum of the
    squares of ``vectors``.
    """

    structure: Structure
    pooling: Pooling
    vectors: Tensor
    smoothing: float = 0.0  # its square is added under square roots
    features: LinearMap | None = None
    member_weights: Tensor | None = None
    spread_factor: Tensor | None = None
    size: list[Squares] | None = None
    has_features: Tensor | None = None  # a column of 1 or 0 for each item, unless all have them

    def pool(self, values: Tensor) -> Tensor:
        return self.pooling.pool(values, self.structure.pooling, self.member_weights)

    @cached_property
    def _moments(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.pooling.moments(self.vectors, self.member_weights, self.smoothing)

    @cached_property
    def mu(self) -> Tensor:
        if self.spread_factor is not None and self.structure.pooling == "mean":
            return self._moments[0]
        return self.pool(self.vectors)

    @cached_property
    def sigma(self) -> Tensor | None:
        return None if self.spread_factor is None else self._moments[1] * self.spread_factor.abs()

    @property
    def is_plain(self) -> bool:
        """Whether ``Pooling.with_gradient`` gives the set vectors."""
        untouched = not {"mu", "sigma"} & vars(self).keys() and self.member_weights is None
        return (
            untouched
            and self.structure.pooling in ("mean", "sum")
            and self.structure.max_variance is None
        )

    def magnitude(self, values: Tensor) -> Tensor:
        """Return absolute values, which in training have a gradient at 0."""
        return (values.square() + self.smoothing**2).sqrt()

    def set_vectors(self) -> Tensor:
        """Return each set's ``[mu, sigma]``, or ``mu`` if there is no spread."""
        if self.sigma is None:
            return self.mu
        bound = self.structure.max_variance
        return torch.cat(
            [self.mu, self.sigma if bound is None else self.sigma.clamp(max=bound**0.5)], 1
        )


class Path(NamedTuple):
    """Values of one field for the search to try, each going on from the fit at the last.

    It goes ``up`` until the held-out loss gets worse, and takes the best value, or with
    ``prefer_up`` the last that was not clearly worse. If that is the first, it goes ``down`` while
    each step lowers the loss by the share ``margin``. With an ``up_margin``, a value on the way up
    must win by that share too. With ``down_first``, it goes up only if going down gains nothing.
    """

    field: str
    up: Iterable[float]
    down: Iterable[float]
    margin: float = 0.0
    prefer_up: bool = False
    up_margin: float | None = None
    down_first: bool = False


@dataclass(frozen=True)
class Part:
    """A piece of a model. Its fields are its settings, and it alone knows its parameters' names.

    A subclass declares those in ``parameters``, and uses them in ``forward``. Autograd does the
    rest, and the other methods are optional.
    """

    stage: ClassVar[Stage] = Stage.TRANSFORM

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        return {}

    def forward(self, state: State, params: Tensors) -> None:
        """Change ``state``. Parameters on the item axis have the rows of ``state.vectors``."""

    def for_run(self, model: Model, study: Study) -> Self | None:
        """Return the part as one run of a solver uses it, or None if it has nothing to do."""
        return self

    def for_weight(self, weight: float) -> Self:
        """Return the part with its own penalties suited to answers of this mean weight."""
        return self

    def paths(self) -> list[Path]:
        return []

    def other_starts(self) -> list[tuple[Self, float]]:
        """Return variants to start from too, each with the share by which it must win."""
        return []

    def for_new_items(self, parameters: Parameters) -> dict[str, Array]:
        """Return its rows for items that are placed by their features, if not zeros."""
        return {}

    def user_parameters(self) -> dict[str, Any]:
        """Return the estimator's parameters that select this part. A warm start must keep them."""
        return {}

    def attributes(self, parameters: Parameters) -> dict[str, Any]:
        """Return the fitted attributes that it gives the estimator."""
        return {}
