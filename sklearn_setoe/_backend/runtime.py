"""Devices, and insulation from the caller's Torch settings."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._data.arrays import Array
from .threads import threads_for


def resolve_device(device: Any) -> str:
    """Name the device to fit on, or say why ``device`` cannot be used."""
    if isinstance(device, str) and device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, dtype=torch.float32, device=torch.device(device)).item()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise ValueError(
            f"device={device!r} cannot be used on this machine: "
            f"{str(error).splitlines()[0]}. Pass device='auto' or device='cpu'."
        ) from error
    return str(torch.device(device))


@contextmanager
def isolated(device: str, size: float = 0) -> Iterator[None]:
    """Compute the same whatever grad, inference or autocast mode the caller is in.

    ``size`` is the number of values in the largest operations, which decides on threads.
    """
    try:
        with (
            torch.inference_mode(False),
            torch.no_grad(),
            threads_for(size),
            torch.autocast(torch.device(device).type, enabled=False),
        ):
            yield
    except torch.OutOfMemoryError as error:
        raise MemoryError(
            f"device={device!r} ran out of memory. A fit needs up to 80 bytes for each answer "
            "and 200 for each number of embedding_. Free the device, lower dim, or pass "
            "device='cpu', or solver='adam', which holds one batch of answers at a time."
        ) from error


def recording() -> AbstractContextManager[Any]:
    """Let autograd record, even inside the inference mode in which solvers do their sums."""
    return torch.inference_mode(False)


def to_tensor(array: Array, dtype: type, device: str | torch.device) -> Tensor:
    """Put ``array`` on a device. On the CPU they may share memory: do not write."""
    return torch.from_numpy(np.require(array, dtype, ["C", "W"])).to(device)
