"""Using the CPU's cores without stalling when other programs use them too.

Torch's threads spin while they wait for each other after every operation. If one of them has lost
its core, each tiny step takes milliseconds. So small operations run on one thread, and independent
blocks of work go to ordinary threads, which sleep while they wait.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")

# An operation on this many numbers lasts long enough to be worth waiting for other threads.
_LARGE = 2**21


class _Caller:
    """The caller's number of threads, kept while any call has changed it."""

    lock = threading.Lock()
    n_calls = 0
    n_threads = 1


class _ThisThread(threading.local):
    pool: ThreadPoolExecutor | None = None
    depth = 0


_here = _ThisThread()


@contextmanager
def threads_for(size: float) -> Iterator[None]:
    """Set Torch's threads for operations on ``size`` numbers, and afterwards set them back."""
    with _Caller.lock:
        if not _Caller.n_calls:
            _Caller.n_threads = torch.get_num_threads()
        _Caller.n_calls += 1
    before = torch.get_num_threads() if _here.depth else _Caller.n_threads
    _here.depth += 1
    try:
        _set_threads(_Caller.n_threads if size >= _LARGE else 1)
        yield
    finally:
        _here.depth -= 1
        pool = None if _here.depth else _here.pool
        if pool is not None:
            _here.pool = None
            pool.shutdown(cancel_futures=True)
        with _Caller.lock:
            _set_threads(before, always=pool is not None or not _here.depth)
            _Caller.n_calls -= 1


def _set_threads(n: int, *, always: bool = False) -> None:
    # Each thread has its own number, but new threads take the one that was set last anywhere.
    if always or torch.get_num_threads() != n:
        torch.set_num_threads(n)


def in_parallel(
    work: Callable[[T], R], blocks: Iterable[T], device: torch.device, least: int = 2
) -> Iterator[R]:
    """Yield the result for each block, in order. On the CPU they share the caller's threads.

    Fewer than ``least`` blocks are not worth waking those for.
    """
    n_threads = _Caller.n_threads if _here.depth and device.type == "cpu" else 1
    if n_threads == 1 or (isinstance(blocks, Sized) and len(blocks) < least):
        yield from map(work, blocks)
        return

    def run(block: T) -> R:
        _set_threads(1)
        with torch.no_grad():
            return work(block)

    _here.pool = pool = _here.pool or ThreadPoolExecutor(n_threads)
    # Only a few results wait at a time, because each may be as large as the model.
    waiting = []
    for block in blocks:
        waiting.append(pool.submit(run, block))
        if len(waiting) > n_threads:
            yield waiting.pop(0).result()
    while waiting:
        yield waiting.pop(0).result()
