"""The largest inputs that are taken. Each is checked before memory is set aside for it."""

from __future__ import annotations

MAX_DIM = 1024
MAX_HIDDEN_SIZE = 8192
MAX_ENTRIES = 2**31 - 1  # sets, members of all sets, or answers: indices have 32 bits
MAX_PARAMETERS = 2**28  # a fit takes about 200 bytes for each
MAX_DISTANCES = 2**31  # 17 GB


def check_size(size: int, limit: int, what: str, advice: str) -> None:
    if size > limit:
        raise ValueError(f"{size:,} {what} are past the limit of {limit:,}. {advice}")
