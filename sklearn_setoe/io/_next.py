"""The JSON that the survey tool NEXT exports."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ._table import Table


def read_next(source: Any, encoding: str) -> Table:
    """Return a row for each query: center, left, right, answer and its other fields."""
    try:
        export = pd.read_json(
            source,
            typ="series",
            dtype=False,
            precise_float=True,
            encoding=encoding,
        )
        rows = [
            {str(target["label"]): target["index"] for target in query["target_indices"]}
            | {"answer": query.get("index_winner"), "participant_uid": participant}
            | {
                field: value
                for field, value in query.items()
                if field != "index_winner" and not isinstance(value, list | dict)
            }
            for participant, queries in export["participant_responses"].items()
            for query in queries
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            f"{source} is not an export of NEXT, whose participant_responses hold queries "
            f"with target_indices ({error!r}). Load other JSON into a DataFrame, and pass that."
        ) from error
    cells = pd.DataFrame(rows, index=range(1, len(rows) + 1))
    return Table(cells.set_axis(range(cells.shape[1]), axis=1), list(cells), str(source), "query")
