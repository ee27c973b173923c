"""The noise ceiling of rated pairs, as a correlation."""

from __future__ import annotations

import numpy as np
from scipy.stats import chi2

from .._data.comparisons import Comparisons, question_ids, sets_of
from .._data.keys import first_of_each, scramble, set_keys
from .._data.storage import Ratings
from ._votes import FEWEST_QUESTIONS, id_keys, people_of


def rating_ceiling(data: Comparisons, ratings: Ratings, margin: float) -> tuple[float, str | None]:
    """Return ``sqrt(1 - noise variance / total variance)``, and any reason to distrust it."""
    pair = scramble(set_keys(sets_of(data).matrix)[ratings.pairs].sum(axis=1, dtype=np.uint64))
    values, person = ratings.distances.astype(np.float64) + 0.0, people_of(data)
    # A person's first rating of a pair counts. A row that was selected twice has kept its id.
    source = np.where(person > 0, person, scramble(id_keys(question_ids(data))))
    rows = np.arange(len(pair)) if ratings.weights is None else np.flatnonzero(ratings.weights)
    rows = rows[first_of_each((pair + source)[rows])[0]]
    if not person.any() and len(np.unique(pair[rows])) >= FEWEST_QUESTIONS:
        # A study that was joined to itself has every row equally often again.
        said = (pair + scramble(values.view(np.uint64)))[rows]
        copies = np.gcd.reduce(np.unique(said, return_counts=True)[1])
        rows = rows[np.argsort(said, kind="stable")[::copies]]

    group, values = first_of_each(pair[rows])[1], values[rows]
    counts = np.bincount(group)
    if (freedom := len(rows) - len(counts)) == 0:
        raise ValueError(
            "No pair was rated twice by different people, so no noise ceiling can be estimated. "
            'Ratings of one metadata["participant"] count once, and so do rows that are copies.'
        )
    if np.ptp(values) == 0:
        raise ValueError("All ratings are equal, so they have no correlation with anything.")
    squares = np.square(values - (np.bincount(group, values) / counts)[group]).sum()
    noise = squares / np.array([freedom, *chi2.ppf([0.025, 0.975], freedom)])
    value, *ends = np.sqrt(np.clip(1 - noise / values.var(ddof=1), 0, 1))

    n_repeated, doubt = np.count_nonzero(counts > 1), None
    if n_repeated < FEWEST_QUESTIONS or np.ptp(ends) > 2 * margin:
        doubt = (
            f"The repeats are too few to trust a noise ceiling of {value:.2f}: {n_repeated} "
            f"pair(s) were rated more than once, and it may be off by more than {margin}. "
            "Repeat more pairs, or ask more people each."
        )
    elif not person.any() and value > 1 - 1e-12:
        doubt = (
            "All repeats agree, so they may be copies of one rating. Say who gave each in "
            'metadata["participant"].'
        )
    return float(value), doubt
