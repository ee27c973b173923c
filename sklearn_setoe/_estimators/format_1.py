"""Opening format 1, which spelled a model out as loose fields."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._data.arrays import Array

_ON_THE_ITEM_AXIS = ("embedding", "codes", "item_sigma", "log_weight")


def to_format_2(
    header: dict[str, Any], stored: dict[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    old = header["model"]
    arrays = {k.removeprefix("extra/"): v for k, v in stored.items() if k.startswith("extra/")}
    arrays["embedding"] = stored["embedding"]

    def hidden(network: str) -> dict[str, int]:
        return {"hidden_size": len(arrays[f"{network}.b1"])}

    parts: list[tuple[str, dict[str, Any]]] = []
    parts.append(
        ("CodeNetwork", hidden("encoder")) if old["encoder"] == "mlp" else ("ItemTable", {})
    )
    if old["prior"] == "linear":
        parts.append(("LinearPrior", {"trust": old["trust"]}))
    elif old["prior"]:
        parts.append(("NetworkPrior", {"trust": old["trust"]} | hidden("prior")))
    if "log_weight" in arrays:
        parts.append(("ItemWeights", {"penalty": old["weight_penalty"]}))
    if old["variance"] != "empirical":
        parts.append(
            ("ItemSpread", {})
            if old["variance"] == "item"
            else ("NetworkSpread", hidden("variance"))
        )
    elif old["spread_weight"]:
        learned = header["params"]["spread_weight"] == "auto"
        parts.append(("MemberSpread", {"first_weight": old["spread_weight"], "learned": learned}))
        arrays["spread_weight"] = np.array(old["spread_weight"])

    axes = {name: "item" if name in _ON_THE_ITEM_AXIS else "shared" for name in arrays}
    fields = ("pooling", "max_variance", "loss", "margin", "lapse", "alpha")
    new = {
        "structure": {name: old[name] for name in fields}
        | {"dim": stored["embedding"].shape[1], "parts": parts},
        "axes": {name: "feature" if name == "prior.w" else axis for name, axis in axes.items()},
        "calibration": {"temperature": old["temperature"], "floor": old["floor"]},
        "history": {"n_searched": old["chosen_on"], "tightness": old["chosen_tightness"]},
    }
    return header | new, stored | {f"parameters/{name}": v for name, v in arrays.items()}
