"""Planning a survey, and choosing the next questions."""

from ._files import write_plan
from ._plan import plan_survey
from ._selection import select_pairs, select_triplets

__all__ = ["plan_survey", "select_pairs", "select_triplets", "write_plan"]
