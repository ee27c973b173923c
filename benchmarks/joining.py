"""How joining waves and summing up a study grow, and how fast too large an input is refused."""

import resource
import tracemalloc
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.active import select_triplets
from sklearn_setoe.datasets import make_set_triplets

from ._common import fastest, in_fresh_process, show, timed


def study(n_sets: int, n_answers: int) -> Comparisons:
    return make_set_triplets(n_sets // 4, n_sets, n_answers, random_state=0).comparisons


def growth() -> list[list[str]]:
    data, rows = study(20_000, 200_000), []

    def row(work: str, call: Callable[[Any], Any], small: Any, large: Any) -> list[str]:
        first, second = (fastest(call, given, repeat=7) for given in (small, large))
        tracemalloc.start()
        call(large)
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        return [
            work,
            f"{first:.3f} s",
            f"{second:.3f} s",
            f"{second / first:.1f}",
            f"{peak:.0f} MB",
        ]

    slices = [data[start : start + 1000] for start in range(0, len(data), 1000)]
    rows.append(row("concatenate, 20 slices", Comparisons.concatenate, slices[:20], slices))
    for n_sets, n_answers in [(2000, 20_000), (10_000, 100_000), (20_000, 200_000)]:
        small, large = study(n_sets, n_answers), study(10 * n_sets, 10 * n_answers)
        rows.append(row(f"summary, {n_answers:,} answers", Comparisons.summary, small, large))
    return rows


def refusals() -> list[list[str]]:
    warnings.simplefilter("ignore")
    sets, one = [[0], [1], [2]], [[0, 1, 2]]
    wide = SetOrdinalEmbedding(1024, max_iter=1, alpha=1).fit(sets, one)
    many = Comparisons(sets * 3000, one)
    rows = np.broadcast_to(np.arange(3), (2**31, 3))
    columns = csr_array((np.ones(3), ([0, 1, 2], [0, 1, 2])), shape=(3, 2**28))
    dense = np.broadcast_to(1.0, (2**16, 2**15 + 1))
    fit = SetOrdinalEmbedding().fit
    calls: dict[str, Callable[[], Any]] = {
        "2**31 triplets": lambda: Comparisons(None, rows),
        "2**31 odd ones out": lambda: Comparisons.from_odd_one_out(None, rows, choice=0),
        "2**31 grids": lambda: Comparisons.from_selections(
            None, rows[:, 0], rows[:, 1:2], rows[:, 2:]
        ),
        "2**31 rankings": lambda: Comparisons.from_rankings(None, rows[:, 0], rows[:, 1:]),
        "2**31 votes": lambda: Comparisons.from_votes(None, rows, rows),
        "2**31 rated pairs": lambda: Comparisons.from_distances(None, rows[:, :2], rows[:, 2]),
        "2**31 tuples": lambda: Comparisons.from_tuples(rows[:, :, None]),
        "2**28 feature columns": lambda: fit(sets, one, item_features=columns),
        "2**31 dense features": lambda: fit(sets, one, item_features=dense),
        "select_triplets, 9,000 sets, dim 1,024": lambda: select_triplets(wide, many, 10),
    }
    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))

    def message(call: Callable[[], Any]) -> str:
        try:
            call()
        except ValueError as error:
            return str(error).partition(". ")[0]
        return "not refused"

    found = {name: timed(message, call) for name, call in calls.items()}
    return [[name, f"{1000 * seconds:.1f} ms", said] for name, (said, seconds) in found.items()]


if __name__ == "__main__":
    show(["Work", "Time", "At ten times the size", "Ratio", "Peak there"], growth())
    show(["Past a limit, within 4 GB", "Refused in", "Message"], in_fresh_process(refusals))
