"""From a model file back to an estimator."""

from __future__ import annotations

import os
from typing import get_args

from .cooccurrence import CooccurrenceEmbedding
from .embedding import CentroidBaseline, SetOrdinalEmbedding
from .model_file import read_model

Saved = SetOrdinalEmbedding | CentroidBaseline | CooccurrenceEmbedding


def load(path: str | os.PathLike[str]) -> Saved:
    """Open an estimator that :meth:`~SetOrdinalEmbedding.save` wrote.

    No code in the file is run, and no GPU is needed.

    Parameters
    ----------
    path : path
        The file.

    Returns
    -------
    SetOrdinalEmbedding, CentroidBaseline or CooccurrenceEmbedding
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
    name, params, fitted = read_model(path)
    estimator: Saved = {cls.__name__: cls for cls in get_args(Saved)}[name](**params)
    return estimator._adopt(fitted)
