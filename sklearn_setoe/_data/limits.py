"""The largest inputs that are accepted. Each is checked before memory is allocated."""

from __future__ import annotations

MAX_DIM = 1024
MAX_HIDDEN_SIZE = 8192
MAX_ENTRIES = 2**31 - 1  # sets, members of all sets, or answers: indices have 32 bits
MAX_PARAMETERS = 2**28  # a fit takes about 200 bytes for each
MAX_DISTANCES = 2**31  # 17 GB
# A fit computes in single precision, so the largest weight and amount must be in these ranges.
WEIGHTS = 1e-30, 1e30
AMOUNTS = 1e-12, 1e12
SUMMED_AMOUNTS = 1e-3, AMOUNTS[1]  # below this, a set's sum is lost beside its spread


def check_size(size: int, limit: int, what: str, advice: str) -> None:
    if size > limit:
        raise ValueError(f"{size:,} {what} are past the limit of {limit:,}. {advice}")


def check_scale(largest: float, bounds: tuple[float, float], what: str, advice: str) -> None:
    if not bounds[0] <= largest <= bounds[1]:
        raise ValueError(
            f"The largest of the {what} is {largest:g}, but it must be between {bounds[0]:g} "
            f"and {bounds[1]:g}. {advice}"
        )
