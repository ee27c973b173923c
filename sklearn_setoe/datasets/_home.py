"""Where data sets are kept."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path


def get_data_home(data_home: str | os.PathLike[str] | None = None) -> Path:
    """Return the folder in which fetched data sets are kept.

    Parameters
    ----------
    data_home : path, default=None
        The folder. By default the environment variable ``SETOE_DATA``, or else
        ``sklearn_setoe`` in the user's cache (``XDG_CACHE_HOME``, or ``~/.cache``).

    Returns
    -------
    Path
        The folder, which need not exist yet.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "sklearn_setoe")
    return Path(data_home or os.environ.get("SETOE_DATA") or cache).expanduser()


def cached(
    name: str,
    files: Iterable[str],
    download: Callable[[Path], object],
    data_home: str | os.PathLike[str] | None,
    download_if_missing: bool,
) -> Path:
    """Return a data set's folder, after ``download`` into it if it lacks a file."""
    folder = get_data_home(data_home) / name
    if not all((folder / file).exists() for file in files):
        if not download_if_missing:
            raise OSError(
                f"The data set is not in {folder}. Pass download_if_missing=True, or "
                f"point SETOE_DATA at the folder that holds {name}."
            )
        folder.mkdir(parents=True, exist_ok=True)
        download(folder)
    return folder
