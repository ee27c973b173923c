"""Answers on which of 300 shapes look alike."""

from __future__ import annotations

import csv
import hashlib
import os
import tempfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from .._data.comparisons import Comparisons
from ._home import Source

_SOURCE = Source(
    "alien_eggs",
    "https://raw.githubusercontent.com/stsievert/salmon/"
    "3e92c9c6c364c0a15a6f344607324b8f83d914eb/examples/alien-eggs/response-model-n=300/",
    {"responses.csv.zip": None},
)
_FILE = "responses.csv"  # in the zip
_SHA256 = "a795682a5c500055beb5f136ebce71f4a62a5a1c6d00d163a64ebadfaa40d261"

_DESCR = """\
Alien eggs: which of two shapes looks more like a third?

17,611 answers about 300 shapes, which differ in their number of spikes.

Credit: the Salmon and NEXT projects.
Source: github.com/stsievert/salmon, examples.
Terms: BSD-3-Clause.
"""


def _download(folder: Path) -> None:
    """Fetch the zip, and keep the table in it only if its bytes are the pinned ones."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        (packed,) = _SOURCE.download(Path(scratch))
        try:
            with zipfile.ZipFile(packed) as archive:
                tables = [archive.read(name) for name in archive.namelist()]
        except (zipfile.BadZipFile, zlib.error) as error:
            raise OSError(f"{_SOURCE.url}{packed.name} is damaged: {error}.") from error
        for table in tables:
            if hashlib.sha256(table).hexdigest() == _SHA256:
                draft = Path(scratch, _FILE)
                draft.write_bytes(table)
                draft.replace(folder / _FILE)
                return
    raise OSError(f"No file in {_SOURCE.url}{packed.name} has the SHA256 checksum {_SHA256}.")


def fetch_alien_eggs(
    *, data_home: str | os.PathLike[str] | None = None, download_if_missing: bool = True
) -> Bunch:
    """Load answers on which of 300 spiky shapes look alike.

    From the Salmon and NEXT projects, under the BSD-3-Clause licence.

    Parameters
    ----------
    data_home : path, default=None
        Where the data is kept; see :func:`get_data_home`.
    download_if_missing : bool, default=True
        If False, raise ``OSError`` instead of downloading.

    Returns
    -------
    Bunch
        ``comparisons``, with the metadata ``participant`` and ``is_test``; its ``sets``
        (each one name), ``triplets`` and ``labels``; ``path``, the file as the survey
        tool wrote it; and ``DESCR``, which gives credit and terms.
    """
    path = _SOURCE.folder(data_home, download_if_missing, ([_FILE], _download)) / _FILE
    rows = list(csv.DictReader(path.read_text("utf-8").splitlines()))
    shown = np.array([[row["Center"], row["Left"], row["Right"]] for row in rows])
    names, triplets = np.unique(shown, return_inverse=True)
    data = Comparisons(
        names[:, None].tolist(),
        triplets.reshape(-1, 3),
        [row["Answer"] == row["Left"] for row in rows],
        metadata={
            "participant": [row["Participant.ID"] for row in rows],
            "is_test": [row["Alg.Label"] == "Test" for row in rows],
        },
    )
    data.names = names.astype(object)
    return Bunch(
        comparisons=data,
        sets=data.sets,
        triplets=data.triplets,
        labels=data.labels,
        path=path,
        DESCR=_DESCR,
    )
