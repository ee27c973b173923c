"""Answers of 39 people on which of 36 faces look alike."""

from __future__ import annotations

import os
import warnings

from sklearn.utils import Bunch

from ._home import Source

_FILE = "cfd36_triplets_individual.csv"
_SOURCE = Source(
    "cfd_faces",
    "https://raw.githubusercontent.com/Knowledge-and-Concepts-Lab/tripletTools/"
    "e9dfcd7a36eb5774b5d3338eec2b3211bc11acb3/inst/extdata/",
    {_FILE: "988c0652433e79d288096edc7b5148274d7e24a8db09d31c32440c3f2cd6b58f"},
)

_DESCR = """\
Faces: which of two faces looks more like a third?

39,468 answers of 39 people about 36 faces of the Chicago Face Database. 2,234 are
attention checks, which show one face twice.

Credit: T. Rogers, tripletTools.
Source: github.com/Knowledge-and-Concepts-Lab/tripletTools, inst/extdata.
Terms: MIT.
"""


def fetch_faces(
    *, data_home: str | os.PathLike[str] | None = None, download_if_missing: bool = True
) -> Bunch:
    """Load the answers of 39 people on which of 36 faces look alike.

    From T. Rogers's tripletTools, under the MIT licence. It needs pandas.

    Parameters
    ----------
    data_home : path, default=None
        Where the data is kept; see :func:`get_data_home`.
    download_if_missing : bool, default=True
        If False, raise ``OSError`` instead of downloading.

    Returns
    -------
    Bunch
        ``comparisons``, with the metadata ``participant`` and ``is_test``, and the attention
        checks in its ``left_out``; ``train`` and ``test``, its published parts; its ``sets``
        (each one name), ``triplets`` and ``labels``; ``path``, the file as the lab saved it;
        and ``DESCR``, which gives credit and terms.
    """
    from ..io import LeftOutWarning, read_comparisons

    path = _SOURCE.folder(data_home, download_if_missing) / _FILE
    with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
        data = read_comparisons(
            path, columns=["Center", "Left", "Right", "Answer"], participant="worker_id"
        )
    is_test = data.metadata["is_test"] = data.metadata["sampleSet"] == "test"
    return Bunch(
        comparisons=data,
        train=data[~is_test],
        test=data[is_test],
        sets=data.sets,
        triplets=data.triplets,
        labels=data.labels,
        path=path,
        DESCR=_DESCR,
    )
