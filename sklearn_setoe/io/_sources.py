"""From a path, an open file or a data frame to its cells."""

from __future__ import annotations

import io
import os
import re
import zipfile
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
from pandas.io.common import get_handle

from ._cells import text_of
from ._delimited import read_delimited
from ._json import read_json
from ._table import IsHeader, Table

_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # the first bytes of such files
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}  # .xlsx and .ods are zips that hold these
_JSON = re.compile(rb'\s*(\{\s*"|\[\s*[{[])')


def read_table(
    source: Any,
    is_header: IsHeader,
    *,
    sep: str | None,
    sheet: str | None,
    encoding: str,
) -> Table:
    """Read all cells of ``source``. ``is_header`` helps to choose a separator or a sheet."""
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source, "The frame", "row")
    else:
        name, content = _content(source)
        if isinstance(content, bytes) and content.startswith((_ZIP, _XLS)):
            table = _read_workbook(name, content, sheet, is_header)
        else:
            text = _as_utf8(name, content, encoding)
            if _JSON.match(text) or name.lower().endswith(".json"):
                table = _from_frame(read_json(name, text), name, "record")
            else:
                table = read_delimited(name, text, sep, is_header)
    return table


def _from_frame(frame: pd.DataFrame, name: str, unit: str) -> Table:
    header = None
    if not pd.api.types.is_integer_dtype(frame.columns):
        header = [re.sub(r"^Unnamed: \d+$", "", text_of(label)) for label in frame.columns]
    return Table(frame.set_axis(range(frame.shape[1]), axis=1), header, name, unit)


def _content(source: Any) -> tuple[str, bytes | str]:
    """Return the name of a file, and what it holds once it is unpacked."""
    if isinstance(source, zipfile.ZipFile):
        return _only_member(str(source.filename or "The zip"), source)
    if hasattr(source, "read"):
        name, content = str(getattr(source, "name", "The file")), source.read()
    elif not isinstance(source, str | os.PathLike):
        raise TypeError(f"Pass a path, an open file or a DataFrame, got a {type(source).__name__}.")
    elif (name := str(os.fspath(source))).lower().endswith(".zip"):
        content = Path(name).expanduser().read_bytes()
    else:
        with get_handle(name, "rb", compression="infer", is_text=False) as opened:
            content = opened.handle.read()
    if isinstance(content, bytes) and content.startswith(_ZIP):
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                    return _only_member(name, archive)
        except zipfile.BadZipFile as error:
            raise ValueError(f"{name} is cut short or damaged ({error}).") from error
    return name, content


def _only_member(name: str, archive: zipfile.ZipFile) -> tuple[str, bytes]:
    """A Mac adds hidden files to a zip, which do not count."""
    files = [
        entry.filename
        for entry in archive.infolist()
        if not (entry.is_dir() or PurePath(entry.filename).name.startswith("."))
    ]
    if len(files) != 1:
        raise ValueError(
            f"{name} holds {len(files)} files: {files[:10]}. Pass one of them, as "
            "zipfile.ZipFile(path).open(name)."
        )
    return f"{name}/{files[0]}", archive.read(files[0])


def _as_utf8(name: str, content: bytes | str, encoding: str) -> bytes:
    advice = (
        "Save it as UTF-8, or pass encoding=: 'cp1252' for Excel's CSV on Windows, 'utf-16' for "
        "its Unicode text and Qualtrics' TSV."
    )
    try:
        if isinstance(content, bytes) and not (encoding == "utf-8" and content.isascii()):
            content = content.decode(encoding)
    except UnicodeError as error:
        raise ValueError(f"{name} is not {encoding} text ({error}). {advice}") from error
    text = content if isinstance(content, bytes) else content.removeprefix("\ufeff").encode()
    if b"\0" in text:
        raise ValueError(f"{name} is not {encoding} text: it holds zero bytes. {advice}")
    return text


def _read_workbook(name: str, content: bytes, sheet: str | None, is_header: IsHeader) -> Table:
    which = None if sheet is None else [sheet]
    try:
        sheets = pd.read_excel(
            io.BytesIO(content), which, header=None, dtype=object, na_filter=False
        )
    except MemoryError:
        raise
    except Exception as error:  # each format has its own library, with its own errors
        raise ValueError(
            f"{name} cannot be read as a workbook ({error}). Save it as .xlsx or .csv."
        ) from error
    tables = [
        Table(cells.set_axis(cells.index + 1), None, f"{name}, sheet {title!r}", "row")
        for title, cells in sheets.items()
    ]
    tables = [table for table in tables if any(sum(map(bool, row)) > 1 for row in table.head())]
    tables = [table for table in tables if any(map(is_header, table.head()))] or tables
    if len(tables) != 1:
        raise ValueError(
            f"{name} has {len(tables)} sheets with a table, among {list(sheets)}. "
            "Name one with sheet=."
        )
    return tables[0]
