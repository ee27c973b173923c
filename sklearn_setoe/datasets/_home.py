"""Where data sets are kept."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sklearn.datasets import fetch_file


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


@dataclass(frozen=True)
class Source:
    """The files of one data set at one commit of a public repository.

    ``files`` maps each path below ``url`` to its SHA-256, or to None for an archive
    whose contents the caller checks. They are saved under their base names in the folder ``name``.
    """

    name: str
    url: str
    files: Mapping[str, str | None]

    def download(self, folder: Path) -> list[Path]:
        """Fetch the files that ``folder`` lacks. Each arrives whole or not at all."""
        folder.mkdir(parents=True, exist_ok=True)
        return [
            fetch_file(self.url + path, folder, PurePosixPath(path).name, sha256)
            for path, sha256 in self.files.items()
        ]

    def folder(
        self,
        data_home: str | os.PathLike[str] | None,
        download_if_missing: bool,
        derived: tuple[Iterable[str], Callable[[Path], object]] | None = None,
    ) -> Path:
        """Return the data set's folder, after downloading any missing files.

        If the cache holds converted files, ``derived`` gives their names and the function that
        downloads and converts them.
        """
        folder = get_data_home(data_home) / self.name
        files, make = derived or (
            [PurePosixPath(path).name for path in self.files],
            self.download,
        )
        if not all((folder / file).exists() for file in files):
            if not download_if_missing:
                raise OSError(
                    f"The data set is not in {folder}. Pass download_if_missing=True, or "
                    f"point SETOE_DATA at the folder that holds {self.name}."
                )
            make(folder)
        return folder
