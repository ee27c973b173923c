"""What each estimator parameter accepts."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from ._backend import LOSSES, UPDATES, VARIANCES, resolve_device
from ._limits import MAX_DIM, MAX_HIDDEN_SIZE
from ._records import Solver
from ._training import Settings


class Rule(NamedTuple):
    """A parameter's named values, and a test and description of its other ones."""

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


def whole(low: int, high: float = math.inf) -> Rule:
    """Accept the integers from ``low`` to ``high``."""
    span = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
    return Rule(
        (),
        lambda v: isinstance(v, Integral) and not isinstance(v, bool) and low <= int(v) <= high,
        f"an integer {span}",
    )


def amount(*options: str | None) -> Rule:
    """Accept ``options``, and finite numbers that are not negative."""
    return Rule(
        options,
        lambda v: isinstance(v, Real) and not isinstance(v, bool) and 0 <= float(v) < math.inf,
        "a finite number of 0 or more",
    )


_FLAG = Rule((), lambda v: isinstance(v, bool | np.bool_), "True or False")
RULES = {
    "dim": whole(1, MAX_DIM),
    "C": amount(None),
    "loss": Rule(tuple(LOSSES)),
    "margin": amount("auto"),
    "lapse": Rule(("auto",), lambda v: amount().accepts(v) and v < 1, "a number from 0 to below 1"),
    "alpha": amount("auto"),
    "spread_weight": amount("auto"),
    "variance": Rule(tuple(VARIANCES)),
    "pooling": Rule(("auto", "mean", "sum", "min", "max")),
    "encoder": Rule(("auto", "table", "linear", "mlp")),
    "hidden_size": whole(1, MAX_HIDDEN_SIZE),
    "solver": Rule(("lbfgs", *UPDATES)),
    "learning_rate": Rule(
        ("auto",), lambda v: amount().accepts(v) and v > 0, "a finite number above 0"
    ),
    "batch_size": whole(1),
    "target_type": Rule(("auto", "multiclass", "continuous")),
    "output": Rule(("centroid", "gaussian")),
    "max_iter": whole(1),
    "tol": amount(),
    "n_init": whole(1),
    "n_jobs": Rule((None,), lambda v: isinstance(v, Integral) and v != 0, "a nonzero integer"),
    "warm_start": _FLAG,
    "learn_weights": _FLAG,
    "verbose": Rule((), lambda v: isinstance(v, Integral), "an integer"),
}


def read_settings(params: dict[str, Any], *, has_features: bool) -> Settings:
    """Check an estimator's parameters. One with no ``spread_weight`` has no spread."""
    for name, value in params.items():
        if name in RULES:
            RULES[name].check(name, value)

    def number(name: str) -> float | None:
        value = params.get(name, 0.0 if name == "spread_weight" else None)
        return None if value is None or isinstance(value, str) else float(value)

    margin, spread_weight = number("margin"), number("spread_weight")
    variance = params.get("variance", "empirical")
    if variance != "empirical":
        if spread_weight not in (None, 1.0):
            raise ValueError(
                f"spread_weight={spread_weight} scales the members' variance, which "
                f"variance={variance!r} does not use. Leave spread_weight='auto', or "
                "set variance='empirical'."
            )
        spread_weight = 1.0
    if variance == "item" and params["pooling"] in ("min", "max"):
        raise ValueError(
            f"pooling={params['pooling']!r} has no meaning for the Gaussians of "
            "variance='item'. Use pooling='mean' or 'sum', or another variance."
        )
    if params["learn_weights"] and params["pooling"] in ("min", "max"):
        raise ValueError(
            f"learn_weights has no meaning with pooling={params['pooling']!r}. Use 'mean' or 'sum'."
        )
    if (encoder := params["encoder"]) == "linear" and not has_features:
        raise ValueError("encoder='linear' reads features. Pass item_features to fit.")
    loss, lapse = LOSSES[params["loss"]], number("lapse")
    if lapse and params["loss"] == "hinge":
        raise ValueError(
            f"lapse={lapse} is a probability, and loss='hinge' has none. Leave lapse='auto'."
        )
    return Settings(
        dim=int(params["dim"]),
        loss=params["loss"],
        margin=loss.default_margin if margin is None else margin,
        lapse=loss.default_lapse if lapse is None else lapse,
        max_variance=number("C"),
        alpha=number("alpha"),
        variance=variance,
        spread_weight=spread_weight,
        pooling=None if params["pooling"] == "auto" else params["pooling"],
        encoder="mlp" if encoder == "mlp" and not has_features else "table",
        prior={"auto": "linear", "table": None}.get(encoder, encoder) if has_features else None,
        learn_weights=bool(params["learn_weights"]),
        hidden_size=int(params["hidden_size"]),
        solver=Solver(
            params["solver"],
            int(params["max_iter"]),
            float(params["tol"]),
            number("learning_rate"),
            int(params["batch_size"]),
        ),
        n_init=int(params["n_init"]),
        n_jobs=params["n_jobs"],
        device=resolve_device(params["device"]),
    )


def local_generator(random_state: Any) -> np.random.Generator:
    """Derive a generator. None draws fresh entropy, not on NumPy's global state."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    if not isinstance(random_state, np.random.RandomState):
        whole(0, 2**32 - 1).check("random_state", random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
