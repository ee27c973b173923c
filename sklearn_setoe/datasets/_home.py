"""Where data sets are kept."""

from __future__ import annotations

import os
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
