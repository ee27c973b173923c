"""Fitted estimators in files. docs/saving.rst describes the format."""

from __future__ import annotations

import json
import os
import uuid
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from .._backend.parts.encoders import CodeNetwork, ItemTable
from .._backend.parts.item_weights import ItemWeights
from .._backend.parts.length import FixedLength
from .._backend.parts.priors import LinearPrior, NetworkPrior
from .._backend.parts.residual import ResidualNetwork
from .._backend.parts.spread import ItemSpread, MemberSpread, NetworkSpread
from .._data.arrays import Array
from .._data.features import Scaler
from .._data.items import Items
from .._model.calibration import Calibration
from .._model.history import History
from .._model.model import Model
from .._model.parameters import Parameters
from .._model.participants import Participants
from .._model.rating_scale import RatingScale
from .._model.structure import Structure
from .._version import __version__
from .fitted import Fitted
from .format_1 import to_format_2

FORMAT, VERSION = "sklearn_setoe", 2
_CLASSES = ("SetOrdinalEmbedding", "CentroidBaseline", "CooccurrenceEmbedding")
# Files name these parts, their fields and their parameters. Renaming any needs a migration.
_PARTS = {
    part.__name__: part
    for part in (
        ItemTable,
        CodeNetwork,
        LinearPrior,
        NetworkPrior,
        ItemWeights,
        MemberSpread,
        NetworkSpread,
        ItemSpread,
        ResidualNetwork,
        FixedLength,
    )
}


def write_model(
    path: str | os.PathLike[str], cls: type, params: dict[str, Any], fitted: Fitted
) -> None:
    if cls.__name__ not in _CLASSES or not cls.__module__.startswith(FORMAT):
        raise TypeError(f"A {cls.__name__} cannot be saved: load would not know it.")
    model, scaler, parameters = fitted.model, fitted.scaler, fitted.model.parameters
    history = model.history
    if "device" in params:
        params["device"], params["init"] = str(params["device"]), None
    if not isinstance(params["random_state"], int | np.integer):
        params["random_state"] = None
    parts = [(type(part).__name__, asdict(part)) for part in model.structure.parts]
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "class": cls.__name__,
        "params": params,
        "structure": asdict(model.structure) | {"parts": parts},
        "axes": parameters.axes,
        "calibration": asdict(model.calibration),
        "history": {"n_searched": history.n_searched, "tightness": history.tightness},
        "items": fitted.items.names,
        "layout": fitted.layout,
        "width": fitted.width,
        "columns": fitted.columns,
        "target_type": fitted.target_type,
        "feature_columns": scaler and scaler.columns,
    }
    arrays = {f"parameters/{name}": values for name, values in parameters.arrays.items()}
    arrays |= {
        "known": parameters.known,
        "placed": parameters.placed,
        "loss_curve": np.array(fitted.curve),
    }
    arrays |= {"question_keys": history.question_keys, "set_keys": history.set_keys}
    if scaler:
        arrays |= {"feature_offset": scaler.offset, "feature_factor": scaler.factor}
    if model.rating_scale:
        arrays |= {f"ratings/{name}": values for name, values in asdict(model.rating_scale).items()}
    if people := fitted.participants:
        header["participants"] = {
            "names": [
                n if isinstance(n, int | float | np.number) else str(n) for n in people.names
            ],
            "penalty": people.penalty,
            "calibration": asdict(people.calibration),
        }
        arrays |= {"participant_weights": people.weights, "participant_lapse": people.lapse}
    header["arrays"] = list(arrays)

    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr("model.json", json.dumps(header, default=lambda v: v.tolist()))
                for name, values in arrays.items():
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                        np.save(entry, values, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def read_model(path: str | os.PathLike[str]) -> tuple[str, dict[str, Any], Fitted]:
    """Return the estimator's class by name, its parameters, and its fit."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header = json.loads(archive.read("model.json"))
                if header["format"] != FORMAT:
                    raise ValueError(f"its format is {header['format']!r}")
                if header["version"] <= VERSION:
                    if damaged := archive.testzip():
                        raise ValueError(f"{damaged} fails its checksum")
                    arrays = {
                        name: np.lib.format.read_array(archive.open(f"{name}.npy"))
                        for name in header["arrays"]
                    }
                    if header["version"] == 1:
                        header, arrays = to_format_2(header, arrays)
                    return (
                        _CLASSES[_CLASSES.index(header["class"])],
                        header["params"],
                        _rebuilt(header, arrays),
                    )
        except MemoryError:
            raise
        except Exception as error:  # zipfile and NumPy have many for bytes that make no sense
            raise ValueError(
                f"{path} is not a model that save() wrote, or it is cut short or damaged "
                f"({type(error).__name__}: {error})."
            ) from error
    raise ValueError(
        f"{path} has format {header['version']}, and this sklearn_setoe reads up to format "
        f"{VERSION}. Upgrade sklearn_setoe."
    )


def _rebuilt(header: dict[str, Any], arrays: dict[str, Array]) -> Fitted:
    parts = tuple(_PARTS[name](**fields) for name, fields in header["structure"]["parts"])
    values = {name: arrays[f"parameters/{name}"] for name in header["axes"]}
    parameters = Parameters(values, header["axes"], arrays["known"], arrays["placed"])
    structure = Structure(**header["structure"] | {"parts": parts})
    keys: dict[str, Any] = {
        name: arrays[name] for name in ("question_keys", "set_keys") if name in arrays
    }
    scale = {k.removeprefix("ratings/"): v for k, v in arrays.items() if k.startswith("ratings/")}
    model = Model(
        structure,
        parameters,
        Calibration(**header["calibration"]),
        History(**header["history"], **keys),
        RatingScale(**scale) if scale else None,
    )

    names, columns, n_items = header["items"], header["columns"], len(parameters.known)
    per_item = [values[name] for name, axis in parameters.axes.items() if axis == "item"]
    lengths = set(
        map(len, [*per_item, parameters.placed, parameters.known if names is None else names])
    )
    if lengths != {n_items} or model.embedding.ndim != 2:
        raise ValueError("its arrays do not agree on the number of items")
    scaler = None
    if "feature_offset" in arrays:
        scaler = Scaler(
            arrays["feature_offset"], arrays["feature_factor"], header["feature_columns"]
        )
    items = Items(n_items, None if names is None else tuple(names))
    if names is None and columns is not None and header["layout"] == "membership":
        items = Items(n_items, columns=tuple(columns))
    return Fitted(
        model,
        arrays["loss_curve"].tolist(),
        items,
        scaler,
        header["layout"],
        header["width"],
        None if columns is None else np.array(columns, dtype=object),
        header["target_type"],
        _participants(header, arrays),
    )


def _participants(header: dict[str, Any], arrays: dict[str, Array]) -> Participants | None:
    if (found := header.get("participants")) is None:
        return None
    names, weights, lapse = (
        found["names"],
        arrays["participant_weights"],
        arrays["participant_lapse"],
    )
    if weights.shape != (len(names), header["structure"]["dim"]) or lapse.shape != (len(names),):
        raise ValueError("its arrays do not agree on the number of participants")
    return Participants(
        names, weights, lapse, found["penalty"], Calibration(**found["calibration"])
    )
