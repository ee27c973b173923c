"""The progress bar of a fit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Progress:
    """Shows the stage and the objective on a tqdm ``bar``, or nothing without one."""

    def __init__(self, bar: Any = None, *, notes: bool = False) -> None:
        self._bar, self._notes = bar, notes

    def stage(self, name: str) -> None:
        if self._bar is not None:
            self._bar.set_description(name)

    def step(self, value: float, *, count: int = 1) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(f"loss={value:.6g}", refresh=False)
            self._bar.update(count)

    def note(self, message: str) -> None:
        if self._notes:
            self._bar.write(message)


@contextmanager
def showing(verbose: int) -> Iterator[Progress]:
    if verbose <= 0:
        yield Progress()
        return
    from tqdm.auto import tqdm

    with tqdm(desc="reading") as bar:
        yield Progress(bar, notes=verbose > 1)
