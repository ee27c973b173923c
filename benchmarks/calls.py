"""The time of every public call, on a small and on a large input."""

import argparse
import subprocess
import sys
import timeit
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.datasets import make_set_triplets

from ._common import show

NEW_PROCESS = """
import time
start = time.perf_counter()
import sklearn.base, torch
libraries = time.perf_counter()
import sklearn_setoe
package = time.perf_counter()
data = sklearn_setoe.datasets.make_set_triplets(50, 200, 2000, noise=0.1, random_state=0)
marks = [time.perf_counter()]
for _ in range(2):
    sklearn_setoe.SetOrdinalEmbedding(random_state=0).fit(data.comparisons)
    marks.append(time.perf_counter())
print(libraries - start, package - libraries, marks[1] - marks[0], marks[2] - marks[1])
"""


def calls(scale: int, device: str) -> dict[str, Callable[[], Any]]:
    sim = make_set_triplets(50 * scale, 200 * scale, 2000 * scale, noise=0.1, random_state=0)
    sets, rows, labels, data = sim.sets, sim.triplets, sim.labels, sim.comparisons
    names = [[f"item {i}" for i in members] for members in sets]
    new = SetOrdinalEmbedding(device=device, random_state=0)
    est = SetOrdinalEmbedding(device=device, random_state=0).fit(data)
    named = SetOrdinalEmbedding(device=device, random_state=0).fit(names, rows, labels)
    screens = Comparisons(sets, rows, labels, question=np.arange(len(rows)) // 10)
    most = np.random.default_rng(0).permutation(len(screens))[: 4 * len(screens) // 5]
    many, many_names = sets * 10, names * 10
    return {
        "fit(sets, triplets, labels)": lambda: new.fit(sets, rows, labels),
        "the same with strings": lambda: new.fit(names, rows, labels),
        "fit(data)": lambda: new.fit(data),
        "fit(sets, y)": lambda: new.fit(sets, sim.means[:, 0]),
        "transform, one set": lambda: est.transform(sets[:1]),
        "transform, one set of strings": lambda: named.transform(names[:1]),
        "transform, ten times the sets": lambda: est.transform(many),
        "transform, the same of strings": lambda: named.transform(many_names),
        "score(data)": lambda: est.score(data),
        "predict_triplets_proba(data)": lambda: est.predict_triplets_proba(data),
        "pairwise_distances, 200 by all": lambda: est.pairwise_distances(sets[:200], sets),
        "Comparisons": lambda: Comparisons(sets, rows, labels),
        "Comparisons of strings": lambda: Comparisons(names, rows, labels),
        "data[0]": lambda: screens[0],
        "data[four fifths]": lambda: screens[most],
    }


def milliseconds(call: Callable[[], Any]) -> str:
    best = timeit.timeit(call, number=1)
    if best < 1:
        best = min(timeit.repeat(call, number=1, repeat=5))
    return f"{1000 * best:.2f}" if best < 0.01 else f"{1000 * best:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    device = parser.parse_args().device
    warnings.simplefilter("ignore")
    small, large = calls(1, device), calls(500, device)
    rows = [[name, milliseconds(small[name]), milliseconds(large[name])] for name in small]
    show(["Milliseconds", "Small", "500 times"], rows)

    seconds = subprocess.check_output([sys.executable, "-c", NEW_PROCESS], text=True).split()
    stages = ["import Torch and scikit-learn", "import sklearn_setoe", "first fit", "second fit"]
    rows = [[name, f"{1000 * float(s):,.0f}"] for name, s in zip(stages, seconds, strict=True)]
    show(["In a new process", "Milliseconds"], rows)


if __name__ == "__main__":
    main()
