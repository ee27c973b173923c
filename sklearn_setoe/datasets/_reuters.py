"""Newswire documents as sets of paragraphs or of words."""

from __future__ import annotations

import os
import re
from typing import Any
from zipfile import ZipFile

import numpy as np
from sklearn.utils import Bunch

from .._data.arguments import Rule
from ._home import Source
from ._sampling import as_lists

_SOURCE = Source(
    "reuters",
    "https://raw.githubusercontent.com/nltk/nltk_data/"
    "550b6625bcef1f2abff2ff770a5a0d272c9c6b2a/packages/corpora/",
    {"reuters.zip": "9a59a43823f02a6e2777075c989a3dc454e4b6f68e0332ee3c0e8264075b62f5"},
)
_PARAGRAPH_BREAK = re.compile(r"\n(?= {6})")
_WORD = re.compile("[a-z]{2,}")

_DESCR = """\
Reuters-21578, ApteMod split: 10,788 newswire documents in 90 categories.

A paragraph starts at a line that is indented by six spaces; there are 60,222. A word
is a run of two or more letters, in lower case. A document may have several categories.

Credit: Reuters Ltd., Reuters-21578 Distribution 1.0.
Source: the copy in github.com/nltk/nltk_data.
Terms: research use.
"""


def fetch_reuters(
    *,
    items: str = "paragraphs",
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
) -> Bunch:
    """Load the Reuters documents of the paper's section 4.4, with their categories.

    Reuters-21578 (Reuters Ltd., Distribution 1.0) is for research use. The first
    call downloads 6 MB. It holds no answers: ``fit(sets, target)`` draws triplets
    from the categories.

    Parameters
    ----------
    items : {"paragraphs", "words"}, default="paragraphs"
        What a document is a set of. Paragraphs are numbers, and none is in two
        documents, so only words can place a new document.
    data_home : path, default=None
        Where the data is kept; see :func:`get_data_home`.
    download_if_missing : bool, default=True
        If False, raise ``OSError`` instead of downloading.

    Returns
    -------
    Bunch
        For each of the 10,788 documents: ``sets``, ``categories``, the first of
        them as ``target``, and ``is_test`` for the published split. ``paragraphs``
        holds the text of each paragraph, and ``DESCR`` credit and terms.

    Raises
    ------
    OSError
        If the data is neither there nor can be downloaded.
    """
    Rule(("paragraphs", "words")).check("items", items)
    folder = _SOURCE.folder(data_home, download_if_missing)
    with ZipFile(folder / "reuters.zip") as archive:
        index = [row.split() for row in archive.read("reuters/cats.txt").decode().splitlines()]
        texts = [archive.read(f"reuters/{name}").decode("latin-1") for name, *_ in index]

    split = [_PARAGRAPH_BREAK.split(text) for text in texts]
    sizes = np.array([len(parts) for parts in split])
    sets: list[list[Any]]
    if items == "words":
        sets = [sorted(set(_WORD.findall(text.lower()))) for text in texts]
    else:
        sets = as_lists(np.arange(sizes.sum()), sizes)
    return Bunch(
        sets=sets,
        target=np.array([row[1] for row in index]),
        categories=[row[1:] for row in index],
        is_test=np.array([row[0].startswith("test/") for row in index]),
        paragraphs=[" ".join(part.split()) for parts in split for part in parts],
        DESCR=_DESCR,
    )
