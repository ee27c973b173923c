"""A fitted model applied to sets: in double precision, and on the CPU."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._data.answers import pair_columns
from .._data.arrays import Array, slices
from .._data.features import Features
from .._model.model import Model
from .._model.parameters import Parameters
from .._model.structure import Structure
from .distances import PairDistances, squared_lengths
from .losses import LOSSES, SMOOTHING
from .parts.base import Stage, State
from .parts.priors import FeaturePrior
from .pooling import Pooling
from .runtime import isolated, recording, to_tensor
from .sparse import LinearMap, SparseMatrix

_ROWS_AT_ONCE = 2**18


class _Tensors(dict[str, Tensor]):
    """The parameters of some ``items``, each converted when a part first asks for it."""

    def __init__(self, parameters: Parameters, items: Array) -> None:
        self._parameters, self._items = parameters, items

    def __missing__(self, name: str) -> Tensor:
        values = self._parameters.arrays[name]
        if self._parameters.axes[name] == "item":
            values = values[self._items]
        return self.setdefault(name, to_tensor(values, np.float64, "cpu"))


def usable_part(membership: csr_array, usable: Array) -> csr_array:
    """Drop the members that are not ``usable``."""
    kept = usable[membership.indices]
    if not kept.all():
        membership = membership.copy()
        membership.data[~kept] = 0.0
        membership.eliminate_zeros()
    return membership


def placed_by_features(model: Model, features: Features) -> Model:
    """Put the items that no answer touched where their features say."""
    parameters, prior = model.parameters, model.structure.find(FeaturePrior)
    rows = np.flatnonzero(features.given & ~parameters.known)
    if prior is None or len(rows) == 0:
        return model
    with isolated("cpu"):
        inputs = LinearMap(
            SparseMatrix.whole(features.values[rows], np.float64, "cpu"), features.values.shape[1]
        )
        found = {"embedding": prior.predict(inputs, _Tensors(parameters, rows)).numpy()}
    for part in model.structure.parts:
        found |= part.for_new_items(parameters)
    placed = (parameters.placed | features.given) & ~parameters.known
    return replace(model, parameters=replace(parameters.updated(rows, found), placed=placed))


def _forward(
    structure: Structure, pooling: Pooling, params: _Tensors, smoothing: float, last: Stage
) -> State:
    state = State(structure, pooling, params["embedding"], smoothing)
    for part in structure.parts:
        if Stage.PRIOR < part.stage <= last:
            part.forward(state, params)
    return state


def set_vectors(model: Model, membership: csr_array, *, spread: bool = True) -> Array:
    """Return each set's ``[mu, sigma]``, or ``mu`` if it has no ``spread`` or none is wanted."""
    structure = model.structure
    needs_all = spread or any(part.stage == Stage.TRANSFORM for part in structure.parts)
    with isolated("cpu", membership.nnz * structure.dim):
        pooling, items = Pooling.of(
            usable_part(membership, model.parameters.usable), np.float64, "cpu"
        )
        params = _Tensors(model.parameters, items)
        state = _forward(
            structure, pooling, params, 0.0, Stage.TRANSFORM if needs_all else Stage.WEIGH
        )
        return (state.set_vectors() if spread else state.mu).numpy()


def pooled_by(model: Model, pooling: Pooling, items: Array, vectors: Array) -> Array:
    """Return the set vectors under a ``pooling`` of ``items``, which lie at ``vectors``."""
    params = _Tensors(model.parameters, items)
    params["embedding"] = to_tensor(vectors, np.float64, "cpu")
    return _forward(model.structure, pooling, params, 0.0, Stage.TRANSFORM).set_vectors().numpy()


def pair_distances(model: Model, membership: csr_array, pairs: Array) -> Array:
    """Return the distance between the two sets of each row."""
    table, found = set_vectors(model, membership), np.empty(len(pairs))
    for block in slices(len(pairs), 1 + 8 * _ROWS_AT_ONCE // table.shape[1]):
        found[block] = np.linalg.norm(table[pairs[block, 0]] - table[pairs[block, 1]], axis=1)
    return found


def distance_gaps(model: Model, membership: csr_array, rows: Array) -> Array:
    """Return the evidence that J is closer in each row (I, J, K): ``D_IK - D_IJ``."""
    return table_gaps(set_vectors(model, membership), rows, model.structure)


def table_gaps(table: Array, rows: Array, structure: Structure | None = None) -> Array:
    """Return ``D_IK - D_IJ`` among the rows of ``table``.

    If the loss of ``structure`` has a heavy tail, long distances shrink as they did in training.
    """
    gaps, loss = np.empty(len(rows)), LOSSES[structure.loss if structure else "logistic"]
    with isolated("cpu", 2 * len(rows) * table.shape[1]):
        points = to_tensor(table, np.float64, "cpu")
        distances = PairDistances(2 * len(rows), points, keep_ties=True)
        for block in slices(len(rows), _ROWS_AT_ONCE):
            ends = to_tensor(rows[block].take(pair_columns(rows), axis=1), np.int32, "cpu")
            squared = distances(points, ends.flatten())
            both = loss.evidence(squared, structure.dim if structure else 0).numpy()
            gaps[block] = both[1::2] - both[::2]
    return gaps


def personal_gaps(
    table: Array, rows: Array, structure: Structure, weights: Array, who: Array
) -> Array:
    """Return ``table_gaps`` with the axes of each row scaled by ``weights[who]``, or for -1 not."""
    gaps, width = np.empty(len(rows)), table.shape[1]
    squares = np.tile(np.vstack([weights, np.ones(structure.dim)]) ** 2, width // structure.dim)
    with isolated("cpu"):
        for block in slices(len(rows), max(1, _ROWS_AT_ONCE // (2 * width))):
            ends = table.take(rows[block].take(pair_columns(rows), axis=1).T, axis=0)
            differences = np.square(ends[::2] - ends[1::2])
            squared = np.einsum("pnk,nk->pn", differences, squares.take(who[block], axis=0))
            evidence = LOSSES[structure.loss].evidence
            near, far = evidence(to_tensor(squared, np.float64, "cpu"), structure.dim).numpy()
            gaps[block] = far - near
    return gaps


def evidence_with_gradient(structure: Structure, differences: Array) -> tuple[Array, Array]:
    """Return the evidence of pairs whose set vectors differ so, and its gradient."""
    with isolated("cpu"), recording():
        squared = squared_lengths(to_tensor(differences, np.float64, "cpu")).add_(SMOOTHING**2)
        evidence = LOSSES[structure.loss].evidence(squared.requires_grad_(), structure.dim)
        (slope,) = torch.autograd.grad(evidence.sum(), squared)
    return evidence.detach().numpy(), differences * (2 * slope.numpy())[:, None]


def set_vectors_with_jacobian(model: Model, membership: csr_array) -> tuple[Array, csr_array]:
    """Return the set vectors, and their Jacobian by the item vectors, both flattened."""
    n_sets, members, dim = membership.shape[0], membership.indices, model.structure.dim
    # With a vector of its own for each membership, one backward pass serves all the sets.
    apart = csr_array((membership.data, np.arange(len(members)), membership.indptr))
    owner, entries = np.repeat(np.arange(n_sets), np.diff(membership.indptr)), []
    with isolated("cpu"), recording():
        params, pooling = (
            _Tensors(model.parameters, members),
            Pooling.of(apart, np.float64, "cpu")[0],
        )
        vectors = params["embedding"].requires_grad_()
        found = _forward(model.structure, pooling, params, SMOOTHING, Stage.TRANSFORM).set_vectors()
        width = found.shape[1]
        for column, unit in enumerate(torch.eye(width, dtype=torch.float64, device="cpu")):
            slopes = torch.autograd.grad(found, vectors, unit.repeat(n_sets, 1), retain_graph=True)[
                0
            ].numpy()
            member, axis = np.nonzero(slopes)
            entries.append(
                (slopes[member, axis], owner[member] * width + column, members[member] * dim + axis)
            )
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    shape = n_sets * width, membership.shape[1] * dim
    return found.detach().numpy(), csr_array((values, (rows, columns)), shape)
