"""Timing, memory, and printing tables in the form that the docs use."""

import multiprocessing
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from tabulate import tabulate


def timed(call: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """Return what ``call`` returns, and the seconds it took."""
    start = time.perf_counter()
    result = call(*args)
    return result, time.perf_counter() - start


def fastest(call: Callable[..., Any], *args: Any, repeat: int = 3) -> float:
    return min(timeit.repeat(lambda: call(*args), number=1, repeat=repeat))


def megabytes(field: str) -> float:
    """Read this process's memory now ("VmRSS") or at its peak ("VmHWM"), on Linux."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def in_fresh_process(call: Callable[..., Any], *args: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(call, *args).result()


def show(headers: list[str], rows: list[list[Any]]) -> str:
    table = tabulate(rows, headers, tablefmt="rst", disable_numparse=True)
    print(table, end="\n\n", flush=True)
    return table
