"""Deals of poker, and the strength of hands.

A card is a number from 0 to 51: ``card // 4`` is its rank, from 0 for a two to 12
for an ace, and ``card % 4`` its suit.
"""

from __future__ import annotations

from itertools import combinations
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._data.arguments import integer_in, local_generator
from .._data.arrays import Array
from ._sampling import simulated

_MAX_CARDS = 9  # of a player and the board together: 126 hands of five
_ACE, _QUEEN, _FIVE = 12, 10, 3


def _check_cards(cards: Any, least: int, most: int) -> Array:
    array = np.asarray(cards)
    if array.dtype.kind not in "iu" or array.ndim == 0 or not least <= array.shape[-1] <= most:
        count = least if least == most else f"{least} to {most}"
        raise ValueError(
            f"cards must be integers with {count} in each hand, along the last axis, got "
            f"{array.dtype} of shape {array.shape}."
        )
    if ((array < 0) | (array > 51)).any() or (np.diff(np.sort(array)) == 0).any():
        raise ValueError("cards must be numbers from 0 to 51, none of them twice in a hand.")
    return array.astype(np.int8)


def poker_strength(cards: Any) -> Array:
    """Rate the best five cards of each hand: the higher number wins.

    Parameters
    ----------
    cards : array-like of shape (..., n_cards)
        Hands of 5 to 9 cards. ``card // 4`` is the rank, from 0 for a two to 12 for
        an ace, and ``card % 4`` the suit.

    Returns
    -------
    ndarray of shape (...)
        ``strength // 13**5`` is the category: 0 high card, 1 pair, 2 two pairs,
        3 three of a kind, 4 straight, 5 flush, 6 full house, 7 four of a kind,
        8 straight flush.

    Examples
    --------
    >>> from sklearn_setoe.datasets import poker_strength
    >>> poker_strength([[0, 1, 2, 48, 49], [32, 36, 40, 44, 48]]) // 13**5
    array([6, 8])
    """
    hands = _check_cards(cards, 5, _MAX_CARDS)
    columns = np.ascontiguousarray(np.sort(hands).reshape(-1, hands.shape[-1]).T)
    best = np.zeros(columns.shape[1], dtype=np.int64)
    for five in combinations(range(len(columns)), 5):
        np.maximum(best, _strength_of_five(columns[list(five)]), out=best)
    return best.reshape(hands.shape[:-1])


def _strength_of_five(cards: Array) -> Array:
    """Rate hands that are the columns of ``cards``, each in rising order."""
    ranks, suits = cards // 4, cards % 4
    counts = (ranks[:, None] == ranks).sum(axis=0, dtype=np.int8)
    # The sum of the squared sizes of the groups of equal rank identifies pairs, trips and so on.
    pattern = counts.sum(axis=0)
    flush = (suits == suits[0]).all(axis=0)
    wheel = (pattern == 5) & (ranks[3] == _FIVE) & (ranks[4] == _ACE)
    straight = wheel | ((pattern == 5) & (ranks[4] - ranks[0] == 4))
    category = np.select(
        [straight & flush, pattern == 17, pattern == 13, flush, straight],
        [8, 7, 6, 5, 4],
        default=(pattern - 5) // 2,
    )
    # Within a category the larger group counts first, then the higher rank. The
    # wheel, A-2-3-4-5, is the lowest straight.
    by_importance = np.sort(13 * counts + ranks, axis=0) % 13
    kickers = 13 ** np.arange(5) @ by_importance
    return np.asarray(category * 13**5 + np.where(wheel, 0, kickers))


def chen_score(cards: Any) -> Array:
    """Rate two starting cards of Texas hold'em by Bill Chen's formula.

    Parameters
    ----------
    cards : array-like of shape (..., 2)
        Pairs of cards, numbered as in :func:`poker_strength`.

    Returns
    -------
    ndarray of shape (...)
        From -1, as for 7-2 of two suits, to 20 for two aces.

    Examples
    --------
    >>> from sklearn_setoe.datasets import chen_score
    >>> chen_score([[48, 49], [48, 44], [20, 1]])
    array([20, 12, -1])
    """
    low, high = np.moveaxis(np.sort(_check_cards(cards, 2, 2)), -1, 0)
    rank, apart = high // 4, high // 4 - low // 4
    points = np.array([1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 10])[rank]
    unpaired = (
        points
        + 2 * (low % 4 == high % 4)
        - np.array([0, 0, 1, 2, 4, 5]).take(apart, mode="clip")
        + ((apart <= 2) & (rank < _QUEEN))
    )
    score = np.where(apart == 0, np.maximum(2 * points, 5), unpaired)
    return np.asarray(np.ceil(score), dtype=np.int64)


def make_poker(
    n_deals: int = 50_000,
    *,
    n_player_cards: int = 2,
    n_community_cards: int = 5,
    random_state: Any = None,
) -> Bunch:
    """Simulate the paper's section 4.3: which of two players wins with the board?

    Each deal is a triplet of three new sets: the community cards I, and the cards
    of players J and K. The winner counts as closer to I.

    Parameters
    ----------
    n_deals : int, default=50000
        Number of deals.
    n_player_cards, n_community_cards : int, default=2 and 5
        The paper's p and c. Together they are 5 to 9.
    random_state : int, RandomState or None, default=None
        Seed.

    Returns
    -------
    Bunch
        ``sets`` (of cards, numbered as in :func:`poker_strength`), ``triplets``,
        ``labels`` (0 for a split pot) and ``comparisons``; and the truth: both
        players' ``strengths`` in each deal, and the cards' ``ranks``, ``suits`` and
        ``names``.

    Examples
    --------
    >>> from sklearn_setoe.datasets import make_poker
    >>> [len(cards) for cards in make_poker(1, random_state=0).sets]
    [5, 2, 2]
    """
    p, c = n_player_cards, n_community_cards
    integer_in(1).check("n_deals", n_deals)
    integer_in(1, _MAX_CARDS - 1).check("n_player_cards", p)
    integer_in(max(1, 5 - p), _MAX_CARDS - p).check("n_community_cards", c)

    deck = np.arange(52, dtype=np.int8)
    decks = local_generator(random_state).permuted(np.tile(deck, (n_deals, 1)), axis=1)
    board, *players = np.split(decks[:, : c + 2 * p], [c, c + p], axis=1)
    strengths = np.column_stack([poker_strength(np.hstack([board, own])) for own in players])
    deals = zip(*(cards.tolist() for cards in (board, *players)), strict=True)
    return simulated(
        [cards for deal in deals for cards in deal],
        np.arange(3 * n_deals).reshape(-1, 3),
        np.sign(strengths[:, 0] - strengths[:, 1]).astype(np.int8),
        strengths=strengths,
        ranks=np.arange(52) // 4,
        suits=np.arange(52) % 4,
        names=np.array([rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]),
    )
