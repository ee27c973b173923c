"""The noise ceiling: how well anything could predict people who disagree."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import betaln, comb, gammainc, gammainccinv, gammaincinv, roots_legendre, xlogy
from scipy.stats import chi2, norm

from .._data.arrays import Array
from .._data.comparisons import Comparisons, ratings_of
from .._data.keys import first_of_each, scramble
from .._data.responses import Responses
from ._rating_ceiling import rating_ceiling
from ._votes import FEWEST_QUESTIONS, Votes, count_votes

_WIDEST_MARGIN = 0.05  # at 95% confidence
_TAIL = 1e-9  # the probability that an integral may leave out


class Ceiling(NamedTuple):
    """An estimate, and the reason to distrust it if there is one."""

    value: float
    doubt: str | None


def noise_ceiling(comparisons: Comparisons) -> float:
    """Estimate the best :func:`choice_accuracy` that people's disagreement allows.

    This is the accuracy of a model that knows the likeliest answer to each repeated
    question. A few votes do not show which that is, or how likely, so the questions
    inform each other. The **assumption** is that they range smoothly from easy to hard:
    the chances of a question's answers follow a symmetric Dirichlet distribution (for two
    answers, a beta), which is fitted to the votes. Logistic noise is close to that. The
    more repeats there are, the less it matters. See :ref:`noise_ceiling` for how close
    the estimate comes, and for what counts as a repeat.

    For **rated pairs**, it is the highest Pearson correlation that any prediction can have with
    single ratings: ``sqrt(1 - noise variance / variance of all ratings)``. The noise is measured
    on the repeated pairs, and assumed to be as large on the others. See :doc:`/ratings`.

    Parameters
    ----------
    comparisons : Comparisons
        Answers, among which some questions were put to several people. Of each
        ``metadata["participant"]``, only the first answer to a question counts.

    Returns
    -------
    float
        From 0 to 1. For choices, it is over the repeated questions alone.

    Raises
    ------
    ValueError
        If no question was repeated, or votes cannot be counted.

    Warns
    -----
    UserWarning
        If fewer than 20 questions were repeated, if chance alone could move the estimate
        by more than 0.05, or if answers seem to have been copied or merged.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_setoe import Comparisons
    >>> from sklearn_setoe.metrics import noise_ceiling
    >>> votes = [[2, 0], [1, 1], [0, 2]] * 300
    >>> data = Comparisons.from_votes(None, np.arange(2700).reshape(900, 3), votes)
    >>> round(noise_ceiling(data), 2)
    0.75
    """
    if (ratings := ratings_of(comparisons)) is not None:
        value, doubt = rating_ceiling(comparisons, ratings, _WIDEST_MARGIN)
    else:
        value, doubt = estimate_ceiling(comparisons)
    if doubt is not None:
        warnings.warn(doubt, UserWarning, stacklevel=2)
    return value


def estimate_ceiling(data: Comparisons, responses: Responses | None = None) -> Ceiling:
    """Estimate the ceiling of ``responses``, by default the whole ones, without a warning."""
    votes = count_votes(data, responses)
    share = votes.weights / votes.weights.sum()
    best, variance = np.empty(len(share)), 0.0
    for n_options in np.unique(votes.n_options):
        alike = votes.n_options == n_options
        tallies = _Tallies(votes, alike, float(n_options))
        best[alike], low, high = (tallies.best_chance(a) for a in tallies.concentrations())
        variance += max(abs(share[alike] @ (end - best[alike])) for end in (low, high)) ** 2
    value = float(np.clip(share @ best, 0, 1))
    # The fit is uncertain, and other questions would have been easier or harder.
    margin = np.sqrt(variance + np.square(norm.ppf(0.975) * share * (best - value)).sum())

    doubt = None
    if len(share) < FEWEST_QUESTIONS or margin > _WIDEST_MARGIN:
        doubt = (
            f"The repeats are too few to trust a noise ceiling of {value:.2f}: it rests on "
            f"{votes.counts.sum():.0f} answers to {len(share)} question(s), and may be off by "
            f"more than {_WIDEST_MARGIN}. Repeat more questions, or ask more people each."
        )
    elif votes.anonymous and len(votes.counts) == len(share):
        doubt = (
            "All repeats agree, so they may be copies of one answer, or weights that were "
            'taken for votes. Say who gave each answer in metadata["participant"].'
        )
    elif _below_chance(votes):
        doubt = (
            "The repeats agree less often than guesses would, so equal answers may have been "
            "merged or dropped. Pass every answer, or pass their counts to from_votes."
        )
    return Ceiling(value, doubt)


def _below_chance(votes: Votes) -> bool:
    """Whether far fewer pairs of votes agree than if everybody guessed."""
    pairs, chance = comb(np.bincount(votes.question, votes.counts), 2), 1 / votes.n_options
    lacking = pairs @ chance - comb(votes.counts, 2).sum()
    return bool(lacking > 4 * np.sqrt(pairs @ (chance * (1 - chance))))


class _Tallies:
    """The votes on questions with equally many options. Equal tallies are worked out once."""

    def __init__(self, votes: Votes, chosen: Array, n_options: float) -> None:
        keys = np.zeros(len(chosen), dtype=np.uint64)
        np.add.at(keys, votes.question, scramble(scramble(votes.counts.view(np.uint64))))
        first, self.tally_of = first_of_each(keys[chosen])
        kept = np.isin(votes.question, np.flatnonzero(chosen)[first])
        self.tally = np.unique(votes.question[kept], return_inverse=True)[1]
        self.counts, self.n_options = votes.counts[kept], n_options
        self.totals = np.bincount(self.tally, self.counts)
        self.times = np.bincount(self.tally_of)

    def misfit(self, log_concentration: float) -> float:
        """Return minus the Dirichlet-multinomial log-likelihood, up to a constant."""
        a = np.exp(log_concentration)
        by_option = self.times[self.tally] @ betaln(a, self.counts)
        return float(by_option - self.times @ betaln(a * self.n_options, self.totals))

    def concentrations(self) -> Array:
        """Return the likeliest parameter of the Dirichlet, and the ends of its 95% interval."""
        bounds = np.log(1e-6 / self.n_options), np.log(1e5)  # all agree, and all guess
        fit = minimize_scalar(self.misfit, bounds=bounds, method="bounded")

        def excess(x: float) -> float:
            return float(self.misfit(x) - fit.fun - chi2.ppf(0.95, 1) / 2)

        ends = [brentq(excess, fit.x, end, xtol=1e-3) if excess(end) > 0 else end for end in bounds]
        return np.exp([fit.x, *ends])

    def best_chance(self, concentration: float) -> Array:
        """Return the expected chance of each question's likeliest answer, given its votes.

        The chances are independent gamma variables over their sum, so this is the mean of
        the largest variable over the mean of the sum.
        """
        shapes = self.counts + concentration
        top = np.zeros(len(self.totals))
        np.maximum.at(top, self.tally, shapes)
        start, stop = gammaincinv(top, _TAIL), gammainccinv(top, _TAIL / self.n_options)
        nodes, widths = roots_legendre(64)
        x = start[:, None] + np.outer(stop - start, (nodes + 1) / 2)
        never_chosen = self.n_options - np.bincount(self.tally)
        log_all_below = xlogy(never_chosen[:, None], gammainc(concentration, x))
        np.add.at(log_all_below, self.tally, xlogy(1, gammainc(shapes[:, None], x[self.tally])))
        largest = start - np.expm1(log_all_below) @ widths * (stop - start) / 2
        return np.asarray((largest / (self.totals + concentration * self.n_options))[self.tally_of])
