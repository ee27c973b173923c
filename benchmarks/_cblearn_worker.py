"""Fit each of cblearn's methods, in cblearn's own environment.

Arguments: a .npy file of triplets, the number of items, dim, seed, and the .npz file to write.
"""

import signal
import sys
import time
from functools import partial

import numpy as np
from cblearn.embedding import CKL, SOE, STE, TSTE

SINGLE_STARTS = {"SOE, one start": partial(SOE, n_init=1), "STE": STE, "TSTE": TSTE, "CKL": CKL}
triplets, (n_items, dim, seed) = np.load(sys.argv[1]), map(int, sys.argv[2:5])
results = {}


def give_up(*_: object) -> None:
    raise TimeoutError


def fit(name: str, method: type, limit: float = 0.0, **params: str) -> float:
    method(dim, max_iter=1, **params).fit(triplets[:99], n_objects=n_items)  # first-use costs
    start = time.perf_counter()
    try:
        signal.setitimer(signal.ITIMER_REAL, limit)
        est = method(dim, random_state=seed, **params).fit(triplets, n_objects=n_items)
        signal.setitimer(signal.ITIMER_REAL, 0)
    except TimeoutError:
        return limit
    seconds = time.perf_counter() - start
    results.update({name: est.embedding_, f"seconds of {name}": seconds})
    return seconds


signal.signal(signal.SIGALRM, give_up)
fit("SOE", SOE)
for name, method in SINGLE_STARTS.items():
    # The Torch backend counts only where it is faster, so it gets as long as SciPy's took.
    fit(f"{name}, Torch", method, fit(name, method), backend="torch")
np.savez(sys.argv[5], **results)
