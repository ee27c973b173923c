"""Where a plan's questions come from, and on which side each item is shown."""

from __future__ import annotations

from collections import Counter
from heapq import heapify, heappop, heappush
from itertools import combinations, cycle, islice, permutations
from math import comb
from typing import NamedTuple

import numpy as np

from .._data.arrays import Array

Question = tuple[int, ...]


class Form(NamedTuple):
    """A kind of question: it shows ``size`` items, of which the first may be an anchor."""

    size: int
    anchored: bool

    def count(self, n_items: int) -> int:
        """Return the number of different questions."""
        return comb(n_items, self.size) * (self.size if self.anchored else 1)

    def question(self, items: Question) -> Question:
        """Sort the options, so that questions that differ only in their sides are equal."""
        return (*items[: self.anchored], *sorted(items[self.anchored :]))


class BalancedDesign:
    """Makes each question of the items that have been shown least.

    No question comes again until the others have been asked.
    """

    def __init__(self, form: Form, n_items: int, rng: np.random.Generator) -> None:
        self._form, self._rng = form, rng
        self._shown, self._as_anchor = np.zeros(n_items), [0] * n_items
        self._asked: set[Question] = set()

    def take(self, n: int, own: list[Question], times: int = 1) -> list[Question]:
        """Return ``n`` more questions for whoever has ``own``. Each will be shown ``times``."""
        shown, size, taken = self._shown, self._form.size, set(own)
        seen = Counter(item for question in own for item in question)
        # Of very many items, only the least shown can be needed.
        needed = min(len(shown), 2 * size * (n + len(own)) + 200)
        order = shown + self._rng.random(len(shown))  # the fraction breaks ties
        items = np.argpartition(order, needed - 1)[:needed].tolist()
        heap = [(seen[i], rank, i) for i, rank in zip(items, order[items].tolist(), strict=True)]
        heapify(heap)
        questions = []
        for ties in self._rng.random((n, size)).tolist():
            popped: list[tuple[int, float, int]] = []
            while (question := self._first_new(heap, popped, taken)) is None:
                self._asked.clear()
                heap, popped = sorted(popped), []
            for count, rank, item in popped:
                if item in question:
                    count, rank = count + 1, int(rank) + times + ties.pop()
                    shown[item] += times
                heappush(heap, (count, rank, item))
            self._as_anchor[question[0]] += times
            self._asked.add(question)
            taken.add(question)
            questions.append(question)
        return questions

    def _first_new(
        self,
        heap: list[tuple[int, float, int]],
        popped: list[tuple[int, float, int]],
        taken: set[Question],
    ) -> Question | None:
        """Move items from ``heap`` to ``popped`` until they make a new question."""
        form = self._form
        earlier: list[int] = []
        while heap:
            popped.append(heappop(heap))
            for others in combinations(earlier, form.size - 1):
                items = sorted([*others, popped[-1][2]], key=self._as_anchor.__getitem__)
                for i in range(form.size if form.anchored else 1):
                    question = form.question((items[i], *items[:i], *items[i + 1 :]))
                    if question not in self._asked and question not in taken:
                        return question
            earlier.append(popped[-1][2])
        return None


class ChosenDesign:
    """Deals out questions that a model chose. If they run out, it starts again."""

    def __init__(self, form: Form, rows: Array, rng: np.random.Generator) -> None:
        self._questions = cycle([form.question(row) for row in rng.permutation(rows).tolist()])

    def take(self, n: int, own: list[Question], times: int = 1) -> list[Question]:
        taken = set(own)
        return list(islice((one for one in self._questions if one not in taken), n))


def with_balanced_sides(form: Form, questions: list[Question], rng: np.random.Generator) -> Array:
    """Order each question's options so that every item is in each place about equally often."""
    orders = [(*range(form.anchored), *p) for p in permutations(range(form.anchored, form.size))]
    rows = np.array(questions, dtype=np.intp).reshape(-1, form.size)
    rows = np.take_along_axis(rows, rng.choice(orders, len(rows)), axis=1)
    times = [[0] * form.size for _ in range(rows.max(initial=0) + 1)]

    def count(row: list[int], step: int) -> None:
        for place, item in enumerate(row):
            times[item][place] += step

    def crowding(row: list[int]) -> int:
        return sum(times[item][place] for place, item in enumerate(row))

    placed = rows.tolist()
    for again in (False, True):  # the second pass corrects early choices, knowing the later ones
        for number in rng.permutation(len(placed)).tolist():
            row = placed[number]
            count(row, -again)
            placed[number] = min(([row[i] for i in order] for order in orders), key=crowding)
            count(placed[number], 1)
    return np.array(placed, dtype=np.intp).reshape(rows.shape)


def attention_checks(form: Form, n: int, n_items: int, rng: np.random.Generator) -> Array:
    """Return questions that show one item twice. The right answer takes each place in turn."""
    deck, turn = rng.permutation(n_items), np.arange(n)
    rows = deck[turn % n_items, None].repeat(form.size, axis=1)
    if form.size > 2:
        place = form.anchored + turn % (form.size - form.anchored)
        rows[turn, place] = deck[(turn + n_items // 2) % n_items]
    return rows
