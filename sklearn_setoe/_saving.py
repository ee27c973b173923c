"""Fitted estimators in files. docs/saving.rst describes the format."""

from __future__ import annotations

import json
import os
import uuid
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ._estimators import CentroidBaseline, SetOrdinalEmbedding
from ._fitted import Fitted
from ._input.features import Scaler
from ._input.items import Items
from ._methods import SetModel
from ._records import PER_ITEM, Array, Model

FORMAT, VERSION = "sklearn_setoe", 1
_CLASSES = {cls.__name__: cls for cls in (SetOrdinalEmbedding, CentroidBaseline)}
# Spelled out, so that a change to Model cannot change the format unnoticed.
_SCALARS = (
    *("pooling", "spread_weight", "max_variance", "encoder", "variance", "prior"),
    *(
        "loss",
        "margin",
        "lapse",
        "alpha",
        "trust",
        "weight_penalty",
        "chosen_on",
        "chosen_tightness",
        "temperature",
        "floor",
    ),
)


def save(estimator: SetModel, path: str | os.PathLike[str]) -> None:
    from . import __version__

    if type(estimator) not in _CLASSES.values():
        raise TypeError(f"A {type(estimator).__name__} cannot be saved: load would not know it.")
    fitted, params = estimator._fitted, estimator.get_params()
    model, scaler = fitted.model, fitted.scaler
    params["device"] = str(params["device"])
    if not isinstance(params["random_state"], int | np.integer):
        params["random_state"] = None
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "class": type(estimator).__name__,
        "params": params,
        "model": {name: getattr(model, name) for name in _SCALARS},
        "items": fitted.items.names,
        "layout": fitted.layout,
        "width": fitted.width,
        "columns": fitted.columns,
        "target_type": fitted.target_type,
        "feature_columns": scaler and scaler.columns,
    }
    arrays = {
        "embedding": model.embedding,
        "known": model.known,
        "placed": model.usable & ~model.known,
        "loss_curve": np.array(fitted.curve),
    } | {f"extra/{name}": values for name, values in model.extra.items()}
    if scaler:
        arrays |= {"feature_offset": scaler.offset, "feature_factor": scaler.factor}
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


def load(path: str | os.PathLike[str]) -> SetOrdinalEmbedding | CentroidBaseline:
    """Open an estimator that :meth:`~SetOrdinalEmbedding.save` wrote.

    No code in the file is run, and no GPU is needed.

    Parameters
    ----------
    path : path
        The file.

    Returns
    -------
    SetOrdinalEmbedding or CentroidBaseline
        Fitted, with the parameters and the predictions of the one that was saved.

    Raises
    ------
    ValueError
        If the file is not a saved model, is damaged, or is of a later format.

    Examples
    --------
    >>> import tempfile, pathlib
    >>> from sklearn_setoe import SetOrdinalEmbedding, load
    >>> est = SetOrdinalEmbedding().fit([["egg"], ["rice"], ["jam"]], [[0, 1, 2]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     est.save(pathlib.Path(folder, "dishes.setoe"))
    ...     load(pathlib.Path(folder, "dishes.setoe")).items_.tolist()
    ['egg', 'jam', 'rice']
    """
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
                    return _rebuilt(header, arrays)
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


def _rebuilt(
    header: dict[str, Any], arrays: dict[str, Array]
) -> SetOrdinalEmbedding | CentroidBaseline:
    extra = {k.removeprefix("extra/"): v for k, v in arrays.items() if k.startswith("extra/")}
    model = Model(
        arrays["embedding"],
        arrays["known"],
        placed=arrays["placed"],
        extra=extra,
        **{name: header["model"][name] for name in _SCALARS},
    )
    names, columns = header["items"], header["columns"]
    per_item = [model.known, arrays["placed"], *(v for k, v in extra.items() if k in PER_ITEM)]
    lengths = {len(rows) for rows in per_item} | {len(model.known if names is None else names)}
    if lengths != {len(model.embedding)} or model.embedding.ndim != 2:
        raise ValueError("its arrays do not agree on the number of items")
    scaler = None
    if model.prior:
        scaler = Scaler(
            arrays["feature_offset"], arrays["feature_factor"], header["feature_columns"]
        )
    items = Items(len(model.known), None if names is None else tuple(names))
    if names is None and columns is not None and header["layout"] == "membership":
        items = Items(items.count, columns=tuple(columns))
    fitted = Fitted(
        model,
        arrays["loss_curve"].tolist(),
        items,
        scaler,
        header["layout"],
        header["width"],
        None if columns is None else np.array(columns, dtype=object),
        header["target_type"],
    )
    return _CLASSES[header["class"]](**header["params"])._adopt(fitted)
