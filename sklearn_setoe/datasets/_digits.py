"""Sets of hidden digits, compared by their sums."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import Bunch, check_array

from .._data.arguments import integer_in, local_generator
from .._data.columns import check_length
from ..metrics import triplet_budget
from ._sampling import answer_triplets, as_lists, draw_members, simulated


def make_digit_sums(
    n_items: int = 60_000,
    n_sets: int = 100_000,
    *,
    max_size: int = 10,
    p: float = 4,
    digits: Any = None,
    random_state: Any = None,
) -> Bunch:
    """Simulate the paper's section 4.2: sets of digits, compared by their sums.

    Each item stands for an image of a digit. J is closer to I than K is if its sum
    is. The images themselves play no part, so nothing is downloaded.

    Parameters
    ----------
    n_items, n_sets : int, default=60000 and 100000
        How many of each.
    max_size : int, default=10
        Sizes are uniform from 1 to this.
    p : float, default=4
        There are ``triplet_budget(n_items, 2, p)`` triplets.
    digits : array-like of shape (n_items,), default=None
        The digit of each item, such as MNIST's labels. By default uniform.
    random_state : int, RandomState or None, default=None
        Seed.

    Returns
    -------
    Bunch
        ``sets``, ``triplets``, ``labels`` (0 for a tie) and ``comparisons``; and the
        truth: the items' ``digits`` and the sets' ``sums``.

    Examples
    --------
    >>> from sklearn_setoe.datasets import make_digit_sums
    >>> data = make_digit_sums(50, 80, random_state=0)
    >>> bool(data.sums[0] == data.digits[data.sets[0]].sum())
    True
    """
    integer_in(2).check("n_items", n_items)
    integer_in(3).check("n_sets", n_sets)
    integer_in(1, n_items).check("max_size", max_size)
    n_triplets = max(1, triplet_budget(n_items, 2, p))

    rng = local_generator(random_state)
    if digits is None:
        digits = rng.integers(10, size=n_items)
    digits = check_array(digits, ensure_2d=False, copy=True, input_name="digits")
    check_length(digits, "digits", n_items, "item")
    sizes = rng.integers(1, max_size + 1, n_sets)
    members = draw_members(n_items, sizes, rng)
    wide = np.promote_types(digits.dtype, np.int64)
    sums = np.add.reduceat(digits[members], np.cumsum(sizes) - sizes, dtype=wide)
    return simulated(
        as_lists(members, sizes),
        *answer_triplets(sums[:, None], n_triplets, 0.0, rng),
        digits=digits,
        sums=sums,
    )
