"""Reading answers and sets from survey exports and spreadsheets. Needs pandas."""

try:
    import pandas  # noqa: F401
except ImportError as error:
    raise ImportError(
        'sklearn_setoe.io needs pandas. Install the extra "io", or pandas and openpyxl.'
    ) from error

from ._comparisons import LeftOutWarning, read_comparisons
from ._sets import read_sets

__all__ = ["LeftOutWarning", "read_comparisons", "read_sets"]
