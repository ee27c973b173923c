"""How often a default fit ends clearly worse than one that starts at the truth."""

import argparse
import ast
import warnings
from typing import Any
from unittest import mock

import numpy as np

from sklearn_setoe import SetOrdinalEmbedding
from sklearn_setoe._model import tuning
from sklearn_setoe.metrics import procrustes_distance

from ._common import show, timed
from .designs import DESIGNS

CLEARLY_WORSE = 1.05


def measure(name: str, seed: int, constants: dict[str, Any]) -> list[float]:
    train, test, truth = DESIGNS[name](seed)
    est = SetOrdinalEmbedding(truth.shape[1], random_state=seed)
    with mock.patch.dict(vars(tuning), constants):
        _, seconds = timed(est.fit, train)
    best = SetOrdinalEmbedding(est.dim, alpha=est.alpha_, pooling=est.pooling_, init=truth)
    best.set_params(random_state=seed).fit(train)
    worse = est.loss_curve_[-1] > CLEARLY_WORSE * best.loss_curve_[-1]
    errors = est.triplet_error(test), best.triplet_error(test)
    return [worse, *errors, procrustes_distance(truth, est.embedding_), seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=3000)
    parser.add_argument("--only", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument(
        "--set", nargs="+", default=[], metavar="NAME=VALUE", help="constants of _model/tuning.py"
    )
    args = parser.parse_args()
    constants = {k: ast.literal_eval(v) for k, v in (pair.split("=") for pair in args.set)}
    if unknown := constants.keys() - vars(tuning).keys():
        parser.error(f"There is no constant {unknown.pop()}.")
    warnings.simplefilter("ignore")
    rows, total = [], 0
    for name in args.only:
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        found = [measure(name, seed, constants) for seed in seeds]
        worse, ours, best, shape, seconds = np.transpose(found)
        total += int(worse.sum())
        errors = f"{ours.mean():.3f} (to {ours.max():.3f})", f"{best.mean():.3f}"
        shapes = f"{np.median(shape):.3f} (to {shape.max():.3f})"
        rows.append([name, int(worse.sum()), *errors, shapes, f"{1000 * seconds.mean():.0f}"])
    show(["Design", "Worse", "Error", "From the truth", "Procrustes", "ms"], rows)
    print(f"Clearly worse: {total} of {args.seeds * len(rows)} fits.")


if __name__ == "__main__":
    main()
