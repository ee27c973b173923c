"""Crowd votes on which rendered materials look alike."""

from __future__ import annotations

import json
import os

import numpy as np
from sklearn.utils import Bunch

from .._data.comparisons import Comparisons
from ._home import Source

_SOURCE = Source(
    "material",
    "https://raw.githubusercontent.com/mlagunas/material-appearance-similarity/"
    "e5fccab94462f8b245e29818a31e83253369db6e/data/",
    {
        "answers_processed_train.json": (
            "eafd46b57a8220d7b650961dd119faabf30424620828eb37a7d00b0390085214"
        ),
        "answers_processed_test.json": (
            "8705e1d38f9762da6a66ab4b26fb691aacdea706692ebfe2ef206262de979def"
        ),
    },
)

_DESCR = """\
Material appearance: which of two materials looks more like a third?

Crowd votes on 22,801 training and 3,000 test triplets of 100 materials. The votes
on 1,395 and 262 of them are even.

Credit: M. Lagunas et al., ACM Transactions on Graphics 38(4), 2019.
Source: github.com/mlagunas/material-appearance-similarity, data.
Terms: GPL-2.0.
"""


def fetch_material(
    *, data_home: str | os.PathLike[str] | None = None, download_if_missing: bool = True
) -> Bunch:
    """Load votes on which of 100 materials look alike.

    Collected by Lagunas et al. (2019), under GPL-2.0. The first call downloads 4 MB.

    Parameters
    ----------
    data_home : path, default=None
        Where the data is kept; see :func:`get_data_home`.
    download_if_missing : bool, default=True
        If False, raise ``OSError`` instead of downloading.

    Returns
    -------
    Bunch
        ``comparisons`` holds every vote, with the metadata ``is_test`` and ``is_tied``;
        ``train`` and ``test`` are its published parts. For each question, ``triplets``
        has the anchor, the majority's answer and the other, and ``votes`` their votes.
        ``sets`` is None, and ``DESCR`` gives credit and terms.
    """
    folder = _SOURCE.folder(data_home, download_if_missing)
    train, test = (json.loads((folder / name).read_bytes()) for name in _SOURCE.files)
    triplets, votes = (np.array(train[key] + test[key]) for key in ("answers", "agreement"))
    is_test = np.arange(len(triplets)) >= len(train["answers"])
    metadata = {"is_test": is_test, "is_tied": votes[:, 0] == votes[:, 1]}
    data = Comparisons.from_votes(None, triplets, votes, metadata=metadata)
    return Bunch(
        comparisons=data,
        train=data[~is_test],
        test=data[is_test],
        sets=None,
        triplets=triplets,
        votes=votes,
        DESCR=_DESCR,
    )
