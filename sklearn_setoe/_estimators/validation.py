"""What each estimator parameter accepts."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_array

from .._backend.losses import LOSSES
from .._backend.parts.base import Part
from .._backend.parts.encoders import CodeNetwork, ItemTable
from .._backend.parts.item_weights import ItemWeights
from .._backend.parts.priors import LinearPrior, NetworkPrior
from .._backend.parts.spread import ItemSpread, MemberSpread, NetworkSpread
from .._backend.runtime import resolve_device
from .._backend.stochastic import UPDATES
from .._data.arguments import Rule, integer_in, non_negative
from .._data.arrays import Array
from .._data.comparisons import Comparisons
from .._data.items import Items
from .._data.limits import MAX_DIM, MAX_HIDDEN_SIZE
from .._data.participants import number_participants, places_among
from .._model.settings import Settings, Solver
from .._model.structure import Structure

_FLAG = Rule((), lambda v: isinstance(v, bool | np.bool_), "True or False")
RULES = {
    "dim": integer_in(1, MAX_DIM),
    "C": non_negative(None),
    "loss": Rule(tuple(LOSSES)),
    "margin": non_negative("auto"),
    "lapse": Rule(
        ("auto",), lambda v: non_negative().accepts(v) and v < 1, "a number from 0 to below 1"
    ),
    "alpha": non_negative("auto"),
    "spread_weight": non_negative("auto"),
    "variance": Rule(("empirical", "network", "item")),
    "pooling": Rule(("auto", "mean", "sum", "min", "max")),
    "encoder": Rule(("auto", "table", "linear", "mlp")),
    "hidden_size": integer_in(1, MAX_HIDDEN_SIZE),
    "solver": Rule(("lbfgs", *UPDATES)),
    "learning_rate": Rule(
        ("auto",), lambda v: non_negative().accepts(v) and v > 0, "a finite number above 0"
    ),
    "batch_size": integer_in(1),
    "target_type": Rule(("auto", "multiclass", "continuous")),
    "output": Rule(("centroid", "gaussian")),
    "max_iter": integer_in(1),
    "tol": non_negative(),
    "n_init": integer_in(1),
    "n_jobs": Rule((None,), lambda v: isinstance(v, Integral) and v != 0, "a nonzero integer"),
    "warm_start": _FLAG,
    "learn_weights": _FLAG,
    "individual": _FLAG,
    "verbose": Rule((), lambda v: isinstance(v, Integral), "an integer"),
}


def read_settings(params: dict[str, Any], *, has_features: bool) -> Settings:
    """Check an estimator's parameters. One with no ``spread_weight`` has no spread."""
    for name, value in params.items():
        if name in RULES:
            RULES[name].check(name, value)

    params = {"variance": "empirical", "spread_weight": 0.0, "C": None, **params}
    _check_combinations(params, has_features)

    def number(name: str, auto: Any = None) -> Any:
        return auto if params[name] is None or params[name] == "auto" else float(params[name])

    loss = LOSSES[params["loss"]]
    structure = Structure(
        dim=int(params["dim"]),
        parts=_parts(params, has_features),
        pooling="mean" if params["pooling"] == "auto" else params["pooling"],
        max_variance=number("C"),
        loss=params["loss"],
        margin=number("margin", loss.default_margin),
        lapse=number("lapse", loss.default_lapse),
        alpha=number("alpha", 0.0),
    )
    solver = Solver(
        params["solver"],
        int(params["max_iter"]),
        float(params["tol"]),
        number("learning_rate"),
        int(params["batch_size"]),
    )
    auto = frozenset(name for name in ("alpha", "pooling") if params[name] == "auto")
    device = resolve_device(params["device"])
    return Settings(structure, auto, solver, int(params["n_init"]), params["n_jobs"], device)


def _parts(params: dict[str, Any], has_features: bool) -> tuple[Part, ...]:
    """Return the parts that the parameters select, in the order in which they run."""
    encoder, hidden_size = params["encoder"], int(params["hidden_size"])
    parts: list[Part] = [
        CodeNetwork(hidden_size) if encoder == "mlp" and not has_features else ItemTable()
    ]
    if has_features and encoder != "table":
        parts.append(NetworkPrior(hidden_size=hidden_size) if encoder == "mlp" else LinearPrior())
    if params["learn_weights"]:
        parts.append(ItemWeights())
    if params["variance"] != "empirical":
        parts.append(ItemSpread() if params["variance"] == "item" else NetworkSpread(hidden_size))
    elif weight := params["spread_weight"]:
        parts.append(
            MemberSpread() if weight == "auto" else MemberSpread(float(weight), learned=False)
        )
    return tuple(parts)


def _check_combinations(params: dict[str, Any], has_features: bool) -> None:
    variance, pooling = params["variance"], params["pooling"]
    if variance != "empirical" and params["spread_weight"] not in ("auto", 1.0):
        raise ValueError(
            f"spread_weight={float(params['spread_weight'])} scales the members' variance, which "
            f"variance={variance!r} does not use. Leave spread_weight='auto', or "
            "set variance='empirical'."
        )
    if variance == "item" and pooling in ("min", "max"):
        raise ValueError(
            f"pooling={pooling!r} has no meaning for the Gaussians of "
            "variance='item'. Use pooling='mean' or 'sum', or another variance."
        )
    if params["learn_weights"] and pooling in ("min", "max"):
        raise ValueError(
            f"learn_weights has no meaning with pooling={pooling!r}. Use 'mean' or 'sum'."
        )
    if params["encoder"] == "linear" and not has_features:
        raise ValueError("encoder='linear' reads features. Pass item_features to fit.")
    if params["lapse"] not in ("auto", 0) and params["loss"] == "hinge":
        raise ValueError(
            f"lapse={params['lapse']} is a probability, and loss='hinge' has none. "
            "Leave lapse='auto'."
        )


def read_participants(said: Any, earlier: list[Any], user: str = "individual=True") -> list[Any]:
    """Return who answered: those of an ``earlier`` fit in their order, and then the new ones."""
    column = said.metadata.get("participant") if isinstance(said, Comparisons) else None
    if column is None or not (names := number_participants(column)[0]):
        raise ValueError(
            f"{user} needs to know who gave each answer. Pass a Comparisons with "
            'metadata={"participant": ...}, or read one with read_comparisons(path, '
            "participant=...)."
        )
    places = places_among(names, earlier)
    return [names[i] for i in np.lexsort((places, places < 0))]


def read_init(init: Any, items: Items, structure: Structure) -> Array | None:
    """Return a row for each item, which is NaN for an item that a frame lacks."""
    if init is None:
        return None
    if structure.find(CodeNetwork):
        raise ValueError("encoder='mlp' computes the item vectors, so it takes no init.")
    values: Array = check_array(init, dtype=np.float64, input_name="init")
    if values.shape[1] != structure.dim:
        raise ValueError(f"init has {values.shape[1]} columns, but dim is {structure.dim}.")
    if hasattr(init, "columns") and hasattr(init, "index"):
        row_of = {str(label): row for row, label in enumerate(init.index)}
        rows = np.array([row_of.get(str(item), -1) for item in items.to_array()])
        if len(row_of) < len(values) or np.mean(rows >= 0) < 0.5:
            raise ValueError(
                "A frame as init is matched by its index, which must name at least half of the "
                f"items, such as {items.to_array()[:3].tolist()}, once each. To match by position, "
                "pass init.to_numpy()."
            )
        values = np.where(rows[:, None] >= 0, values[rows], np.nan)
    elif len(values) != items.count:
        raise ValueError(
            f"init has {len(values)} rows, but there are {items.count} items. Pass a row for each, "
            "in the order of items_, or a frame that is indexed by item."
        )
    if not np.nanstd(values, axis=0).any():
        raise ValueError("init puts all items at one point. Pass init=None for a random start.")
    return values
