"""Perceived distances between mixtures of odorous molecules."""

from __future__ import annotations

import csv
import os

import numpy as np
from sklearn.utils import Bunch

from .._data.comparisons import Comparisons
from ._home import Source

_SOURCE = Source(
    "odour",
    "https://raw.githubusercontent.com/chemcognition-lab/pom-mix/"
    "2558557ac4793ce982d0bd26cfa79cdf4dfbbb6f/datasets/mixtures/",
    {
        "mixtures_combined.csv": (
            "85fffe5a8124401a9ed0fa6de43f7c3a79f3454e9e446d77e3411a4b770de732"
        ),
        "mixture_smi_definitions_clean.csv": (
            "72ff4367eb6c36f79858359b0ef3d4992c73f887be043e643464547c5edde08a"
        ),
        "splits/random_cv0.npz": (
            "17eca18f3ec197c271e3f44c6ea97b13e4f431ab522e71f3df881d12866e82fe"
        ),
        "splits/random_cv1.npz": (
            "6f2983a5b4f6b821a65da88c0291afca55b63bbb273828a34faab44b02fc6265"
        ),
        "splits/random_cv2.npz": (
            "f56b65bef10bd3e45ed93844af2d15e693c410238a2c3d69db8d5bf155ad07a7"
        ),
        "splits/random_cv3.npz": (
            "4ddb3c2b927929b6b96c7d65503851d7d4036d70c7437f463fd4b646c6ae0b13"
        ),
        "splits/random_cv4.npz": (
            "662eb5384cfa7a7aafed37189d9e6cf0f95797605488609ba03e11de0fd87242"
        ),
    },
)

_DESCR = """\
Odour mixtures: how different do two mixtures smell?

865 perceived distances, from 0 to 1, between 760 mixtures of 1 to 43 molecules, 203
in all. Molecules are named by their SMILES. 61 pairs compare a mixture with itself.

Credit: Snitz et al. 2013, Bushdid et al. 2014 and Ravia et al. 2020, as compiled for
POMMix.
Source: github.com/chemcognition-lab/pom-mix, datasets/mixtures.
Terms: MIT.
"""


def fetch_odour(
    *, data_home: str | os.PathLike[str] | None = None, download_if_missing: bool = True
) -> Bunch:
    """Load perceived distances between mixtures of molecules.

    Measured by Snitz et al. (2013), Bushdid et al. (2014) and Ravia et al. (2020), and
    compiled for POMMix, under the MIT licence.

    Parameters
    ----------
    data_home : path, default=None
        Where the data is kept; see :func:`get_data_home`.
    download_if_missing : bool, default=True
        If False, raise ``OSError`` instead of downloading.

    Returns
    -------
    Bunch
        ``sets`` of SMILES; 865 ``pairs`` of them, their ``distances``, and the published
        ``fold`` in which each is a test pair; the same as ``comparisons``, with the
        metadata ``fold`` and ``study``; and ``DESCR``, which gives credit and terms.
    """
    folder = _SOURCE.folder(data_home, download_if_missing)
    mixtures, rated = (
        list(csv.DictReader((folder / name).read_text("utf-8").splitlines()))
        for name in ("mixture_smi_definitions_clean.csv", "mixtures_combined.csv")
    )
    sets = [[v for k, v in mixture.items() if k.startswith("smi_") and v] for mixture in mixtures]
    row = {(m["Dataset"], float(m["Mixture Label"])): i for i, m in enumerate(mixtures)}
    pairs = np.array([[row[r["Dataset"], float(r[f"Mixture {i}"])] for i in "12"] for r in rated])
    distances = np.array([float(r["Experimental Values"]) for r in rated])
    fold = np.full(len(pairs), -1)
    for number in range(5):
        with np.load(folder / f"random_cv{number}.npz") as split:
            fold[split["testing"]] = number
    metadata = {"fold": fold, "study": [r["Dataset"] for r in rated]}
    return Bunch(
        comparisons=Comparisons.from_distances(sets, pairs, distances, metadata=metadata),
        sets=sets,
        pairs=pairs,
        distances=distances,
        fold=fold,
        DESCR=_DESCR,
    )
