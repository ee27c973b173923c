"""Who is asked what, and in which order."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._data.arguments import Rule, integer_in, local_generator
from .._data.arrays import Array
from .._data.comparisons import Comparisons, sets_of
from .._data.keys import set_keys
from .._data.limits import check_size
from .._data.plans import CHECK, PURPOSE, QUESTION, REPEAT, SHOWN
from ._designs import (
    BalancedDesign,
    ChosenDesign,
    Form,
    Question,
    attention_checks,
    with_balanced_sides,
)
from ._names import MAX_ROWS, item_names, participant_names
from ._selection import MAX_QUESTIONS, select_questions

_PEOPLE_PER_REPEAT = 3
# By default a fifth of the answers are repeats, until there are enough for a noise ceiling.
_ENOUGH_REPEATS = 1200
_ROWS_PER_CHECK = 25


def plan_survey(
    items: Any,
    participants: Any,
    n_questions: int,
    *,
    kind: str = "triplet",
    n_repeats: int | None = None,
    n_checks: int | None = None,
    estimator: Any = None,
    random_state: Any = None,
) -> Any:
    """Plan a survey: the questions of each participant, in the order in which to ask them.

    Without ``estimator``, the items are shown equally often, to each participant and in all.
    With it, the questions are those that it expects to learn most from. Either way each item is
    on each side about equally often, and nobody gets a question twice. With a column "answer"
    added, the plan is read by ``read_comparisons(path, kind=kind)``. See :doc:`/planning`.

    Parameters
    ----------
    items : int, list of names, sets by name, or Comparisons
        What can be shown. A number stands for the names "0", "1" and so on. For a later round,
        pass the answers so far.
    participants : int or list of names
        A number stands for "p001", "p002" and so on, without those in the answers so far.
    n_questions : int
        The rows of each participant, with their repeats and attention checks. A plan has at most
        1,000,000 rows.
    kind : {"triplet", "odd_one_out", "similarity", "distance"}, default="triplet"
        The question. The last two are rated pairs.
    n_repeats : int, default=None
        How many of each participant's questions are also put to about two others, for
        :func:`~sklearn_setoe.metrics.noise_ceiling`. By default a fifth, but no more than it
        takes to make 1,200 rows in all.
    n_checks : int, default=None
        Each participant's attention checks, which show one item twice. By default one for every
        25 questions, and one from 10 questions on.
    estimator : fitted estimator, default=None
        The model of the answers so far, to choose at most 100,000 different questions.
    random_state : int, RandomState or None, default=None
        Seed.

    Returns
    -------
    DataFrame
        The columns are ``participant``; ``trial``, from 1; the names that are shown, as text
        (``anchor``, ``left`` and ``right``, or ``first``, ``second`` and for an odd one out
        ``third``); and ``purpose``: "question", "repeat" or "attention check".

    See Also
    --------
    write_plan : Write the plan as CSV, or as a workbook whose cells stay text.

    Examples
    --------
    >>> from sklearn_setoe.active import plan_survey
    >>> plan = plan_survey(list("abcdefgh"), 6, 25, random_state=0)
    >>> plan.columns.tolist()
    ['participant', 'trial', 'anchor', 'left', 'right', 'purpose']
    >>> plan["purpose"].value_counts().to_dict()
    {'question': 114, 'repeat': 30, 'attention check': 6}
    """
    import pandas as pd

    Rule(tuple(SHOWN)).check("kind", kind)
    integer_in(1).check("n_questions", n_questions)
    rng, form = local_generator(random_state), Form(len(SHOWN[kind]), kind == "triplet")
    names, people = item_names(items), participant_names(participants, items)
    n_people, n_questions = len(people), int(n_questions)
    check_size(n_people * n_questions, MAX_ROWS, "rows of a plan", "Plan several rounds.")
    n_repeats, n_checks = _counts(n_people, n_questions, n_repeats, n_checks)
    n_real = n_questions - n_checks
    n_different = form.count(len(names) if estimator is None else _n_different_sets(items))
    if n_real > n_different:
        raise ValueError(
            f"Each participant would get {n_real} questions besides attention checks, but the "
            f"{len(names)} items make only {n_different} different ones. Lower n_questions."
        )

    # Where questions are scarce, more people share each repeat.
    n_groups = max(1, min(n_people // _PEOPLE_PER_REPEAT, n_different // max(n_repeats, 1)))
    design: BalancedDesign | ChosenDesign
    if estimator is None:
        design = BalancedDesign(form, len(names), rng)
    else:
        n = min(n_groups * n_repeats + n_people * (n_real - n_repeats), n_different)
        check_size(n, MAX_QUESTIONS, "questions to choose", "Plan several rounds.")
        chosen = select_questions(estimator, items, n, kind, None, rng)
        design = ChosenDesign(form, chosen, rng)
    questions = _deal(design, n_people, n_real, n_repeats, n_groups, rng)
    real = with_balanced_sides(form, questions, rng).reshape(n_people, n_real, form.size)
    checks = attention_checks(form, n_people * n_checks, len(names), rng)
    rows = np.hstack([real, checks.reshape(n_people, n_checks, form.size)])
    purposes = np.repeat([REPEAT, QUESTION, CHECK], [n_repeats, n_real - n_repeats, n_checks])
    order = _trial_order(n_people, n_real, n_checks, rng)
    rows = np.take_along_axis(rows, order[:, :, None], axis=1).reshape(-1, form.size)
    return pd.DataFrame(
        {
            "participant": np.array(people, dtype=object).repeat(n_questions),
            "trial": np.tile(np.arange(1, n_questions + 1), n_people),
            **dict(zip(SHOWN[kind], np.array(names, dtype=object)[rows.T], strict=True)),
            PURPOSE: purposes.astype(object)[order.ravel()],
        }
    )


def _counts(
    n_people: int, n_questions: int, n_repeats: int | None, n_checks: int | None
) -> tuple[int, int]:
    """Return each participant's numbers of repeats and of attention checks."""
    if n_checks is None:
        n_checks = max(n_questions // _ROWS_PER_CHECK, int(n_questions >= 10))
    integer_in(0, n_questions - 1).check("n_checks", n_checks)
    if n_repeats is None:
        most = min(n_questions // 5, -(-_ENOUGH_REPEATS // n_people), n_questions - n_checks)
        n_repeats = most if n_people > 1 else 0
    integer_in(0, n_questions - n_checks).check("n_repeats", n_repeats)
    if n_repeats and n_people == 1:
        raise ValueError("A repeat goes to several people, but there is one. Pass n_repeats=0.")
    return int(n_repeats), int(n_checks)


def _n_different_sets(data: Any) -> int:
    if not isinstance(data, Comparisons):
        raise TypeError(
            "With an estimator, items must be the Comparisons that it was fitted to, got a "
            f"{type(data).__name__}. The answers so far tell what is still uncertain."
        )
    matrix = sets_of(data).matrix
    return len(np.unique(set_keys(matrix)[np.diff(matrix.indptr) > 0]))


def _deal(
    design: BalancedDesign | ChosenDesign,
    n_people: int,
    n_real: int,
    n_repeats: int,
    n_groups: int,
    rng: np.random.Generator,
) -> list[Question]:
    """Return the questions of one participant after another, each with their repeats first."""
    own: list[list[Question]] = [[] for _ in range(n_people)]
    for group in np.array_split(rng.permutation(n_people), n_groups):
        shared = design.take(n_repeats, [], times=len(group))
        for person in group:
            own[person] = shared
    return [one for shared in own for one in shared + design.take(n_real - n_repeats, shared)]


def _trial_order(n_people: int, n_real: int, n_checks: int, rng: np.random.Generator) -> Array:
    """Shuffle each participant's questions, with one attention check in each equal stretch."""
    real = (rng.permuted(np.tile(np.arange(n_real), (n_people, 1)), axis=1) + 0.5) / n_real
    stretch = rng.permuted(np.tile(np.arange(n_checks), (n_people, 1)), axis=1)
    checks = (stretch + rng.random(stretch.shape)) / max(n_checks, 1)
    return np.argsort(np.hstack([real, checks]), axis=1)
