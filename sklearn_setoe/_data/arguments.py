"""Checking single arguments: numbers, options and seeds."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state


class Rule(NamedTuple):
    """What a parameter accepts: any of ``options``, or a value that passes ``accepts``."""

    options: tuple[str | None, ...] = ()
    accepts: Callable[[Any], bool] = lambda value: False
    description: str = ""

    def check(self, name: str, value: Any) -> None:
        if value is None or isinstance(value, str):
            if value in self.options:
                return
        elif self.accepts(value):
            return
        allowed = " or ".join(filter(None, [*map(repr, self.options), self.description]))
        raise ValueError(f"{name} must be {allowed}, got {value!r}.")


def integer_in(low: int, high: float = math.inf) -> Rule:
    """Accept the integers from ``low`` to ``high``."""
    span = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
    return Rule(
        (),
        lambda v: isinstance(v, Integral) and not isinstance(v, bool) and low <= int(v) <= high,
        f"an integer {span}",
    )


def non_negative(*options: str | None) -> Rule:
    """Accept ``options``, and finite numbers that are not negative."""
    return Rule(
        options,
        lambda v: isinstance(v, Real) and not isinstance(v, bool) and 0 <= float(v) < math.inf,
        "a finite number of 0 or more",
    )


def local_generator(random_state: Any) -> np.random.Generator:
    """Derive a generator. None seeds it from the system, not from NumPy's global state."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    if not isinstance(random_state, np.random.RandomState):
        integer_in(0, 2**32 - 1).check("random_state", random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
