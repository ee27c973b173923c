"""JSON: a list of records, as Salmon and jsPsych write, or an export of NEXT."""

from __future__ import annotations

import json
from typing import Any

import pandas as pd

from ._cells import text_of


def read_json(name: str, text: bytes) -> pd.DataFrame:
    """Return a row for each record, numbered from 1."""
    try:
        export = json.loads(text)
        if isinstance(export, dict):
            export = export.get("trials") or _next_queries(export["participant_responses"])
        return pd.DataFrame(export, index=range(1, len(export) + 1), dtype=object)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(
            f"{name} is not an export of NEXT, nor a list of records ({error!r}). Load other "
            "JSON into a DataFrame, and pass that."
        ) from error


def _next_queries(responses: dict[str, list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Return center, left, right, answer, the participant and the other fields of each query.

    NEXT numbers its targets by "target_id", and in older versions by "index". Their
    descriptions are their names, if those tell them apart.
    """

    def number(target: dict[str, Any]) -> str:
        return text_of(target["target_id" if "target_id" in target else "index"])

    queries = [(person, query) for person, asked in responses.items() for query in asked]
    name_of = {
        number(target): target.get("primary_description")
        for _, query in queries
        for target in query["target_indices"]
    }
    if len(set(filter(None, name_of.values()))) < len(name_of):
        name_of = {key: key for key in name_of}
    rows = []
    for person, query in queries:
        fields = {key: value for key, value in query.items() if not isinstance(value, list | dict)}
        winner = fields.pop("target_winner", fields.pop("index_winner", None))
        shown = {target["label"]: name_of[number(target)] for target in query["target_indices"]}
        answer = {"answer": name_of.get(text_of(winner), winner), "participant_uid": person}
        rows.append(shown | answer | fields)
    return rows
