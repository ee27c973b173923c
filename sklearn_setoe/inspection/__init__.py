"""What a fitted model says about its axes, its participants and its sets."""

from ._participants import participant_report

__all__ = ["participant_report"]
