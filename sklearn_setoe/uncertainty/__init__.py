"""Intervals, regions and tests that count participants, and not answers, as the sample."""

from ._bootstrap import BootstrapResult, bootstrap
from ._covariances import item_covariances
from ._groups import GroupComparison, compare_groups
from ._score import Interval, score_interval

__all__ = [
    "BootstrapResult",
    "GroupComparison",
    "Interval",
    "bootstrap",
    "compare_groups",
    "item_covariances",
    "score_interval",
]
