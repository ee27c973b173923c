"""A part is one class, and its parameters are its own affair."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import sklearn_setoe
from sklearn_setoe._backend.inference import set_vectors
from sklearn_setoe._backend.parts.base import Parameter, Part
from sklearn_setoe._backend.parts.encoders import ItemTable
from sklearn_setoe._data.answers import Answers
from sklearn_setoe._fit.progress import Progress
from sklearn_setoe._fit.stages import fit_model
from sklearn_setoe._model.settings import Settings, Solver
from sklearn_setoe._model.structure import Structure


@dataclass(frozen=True)
class Bend(Part):
    """Adds a multiple of its cube to each set's mean."""

    def parameters(self, model, study):
        return {"bend": Parameter(())}

    def forward(self, state, params):
        state.mu = state.mu + params["bend"] * state.mu**3


@pytest.mark.parametrize("solver", [Solver("lbfgs", 200, 1e-6), Solver("adam", 60, 1e-4, 0.03)])
def test_a_part_with_only_a_forward_pass_trains(solver):
    rng = np.random.default_rng(0)
    membership = csr_array(np.eye(12)[rng.integers(12, size=(100, 2))].sum(axis=1))
    means = membership @ np.linspace(-1, 1, 12) / 2
    seen, rows = means + 8 * means**3, rng.integers(100, size=(6000, 3))

    def gaps(points):
        return abs(points[rows[:, 0]] - points[rows[:, 2]]) - abs(
            points[rows[:, 0]] - points[rows[:, 1]]
        )

    rows = np.where(gaps(seen)[:, None] > 0, rows, rows[:, [0, 2, 1]])[gaps(seen) != 0]
    errors = []
    for parts in [(ItemTable(),), (ItemTable(), Bend())]:
        settings = Settings(Structure(1, parts, alpha=0.01), frozenset(), solver, n_init=3)
        model = fit_model(
            membership, Answers(rows[:4000]), None, settings, rng, Progress(), previous=None
        ).model
        errors.append(np.mean(gaps(set_vectors(model, membership)[:, 0])[4000:] <= 0))
    assert model.parameters.arrays["bend"] > 0
    assert errors[1] < errors[0] / 2


def test_the_item_weights_are_named_only_by_their_part_and_the_old_format():
    files = Path(sklearn_setoe.__file__).parent.rglob("*.py")
    found = {file.name for file in files if "log_weight" in file.read_text("utf-8")}
    assert found == {"item_weights.py", "format_1.py"}
