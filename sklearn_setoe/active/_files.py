"""Writing a plan so that its names stay as they are."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from .._data.limits import check_size

_MAX_SHEET_ROWS = 2**20 - 1  # below the header
_TEXT = "@"  # a spreadsheet's format for cells that hold text


def write_plan(plan: Any, path: str | os.PathLike[str]) -> None:
    """Write a plan as CSV for a survey tool, or as a workbook for a spreadsheet.

    A spreadsheet that opens a CSV file turns "007" into 7 and runs "=1+1", and so does
    ``DataFrame.to_excel`` with the latter. This workbook's cells are text, and so is the first
    empty column, for the answers.

    Parameters
    ----------
    plan : DataFrame
        From :func:`plan_survey`, with any columns that you have added.
    path : path
        Ends in ".csv" or ".xlsx". A file that is there is replaced.
    """
    if not hasattr(plan, "to_csv") or not hasattr(plan, "columns"):
        raise TypeError(f"plan must be a DataFrame, got a {type(plan).__name__}.")
    target = Path(path).expanduser()
    if target.suffix.lower() == ".csv":
        plan.to_csv(target, index=False)
    elif target.suffix.lower() == ".xlsx":
        check_size(len(plan), _MAX_SHEET_ROWS, "rows of a sheet", "Write a .csv file.")
        _write_workbook(plan, target)
    else:
        raise ValueError(f"path must end in '.csv' or '.xlsx', got {os.fspath(path)!r}.")


def _write_workbook(plan: Any, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, value)
        text.data_type, text.number_format = "s", _TEXT
        return text

    with path.open("wb") as file:
        book = Workbook(write_only=True)
        sheet = book.create_sheet("plan")
        sheet.freeze_panes = "A2"
        for number in range(1, plan.shape[1] + 2):
            column = sheet.column_dimensions[get_column_letter(number)]
            column.width, column.number_format = 16, _TEXT
        sheet.append([cell(str(title)) for title in plan.columns])
        for row in plan.astype(object).where(plan.notna(), None).itertuples(False, None):
            sheet.append(list(map(cell, row)))
        book.save(file)
