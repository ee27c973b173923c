"""Timing, and printing tables in the form that the docs use."""

import time
from collections.abc import Callable
from typing import Any

from tabulate import tabulate


def timed(call: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """Return what ``call`` returns, and the seconds it took."""
    start = time.perf_counter()
    result = call(*args)
    return result, time.perf_counter() - start


def show(headers: list[str], rows: list[list[Any]]) -> None:
    print(tabulate(rows, headers, tablefmt="rst", disable_numparse=True), end="\n\n")
