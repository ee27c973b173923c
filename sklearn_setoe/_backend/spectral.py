"""A first map of single items, from the leading eigenvectors of their votes.

A pair gets a vote each time it is the near one, and loses one each time it is the far one. If
questions are drawn from all over the map, votes fall with distance, much as the inner products of
classical scaling do. A product with them costs a third of the loss and its gradient.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

# Products between two orthogonalisations. More would lose the weaker axes to rounding.
_DEGREE = 4
_SHORTEST_AXIS = 0.1


def leading_axes(
    votes: Callable[[Tensor], Tensor], times_asked: Tensor, start: Tensor, n_rounds: int
) -> Tensor:
    """Return as many axes as the random ``start`` has columns. Stronger ones are longer.

    ``votes`` multiplies by their matrix, and ``times_asked`` is a column. The method is subspace
    iteration with Chebyshev polynomials (Rutishauser, 1969).
    """
    # Items that are asked about often would take whole axes, and so would a few rare ones.
    scale = (times_asked + times_asked.mean()).rsqrt()
    # So would central items, which are near all others, unless the constant vector is left out.
    constant: Tensor = scale.reciprocal() / scale.reciprocal().norm()

    def centred(vectors: Tensor) -> Tensor:
        return vectors - constant * (constant * vectors).sum(0)

    def product(vectors: Tensor) -> Tensor:
        return centred(votes(vectors * scale).mul_(scale))

    basis = centred(start)
    image = product(basis)
    # Noise alone gives eigenvalues up to twice this, of either sign.
    noise = float(image.norm() / basis.norm())
    if not noise > 0:
        return start
    for _ in range(n_rounds):
        # The polynomial is small from -3 to 2 times the noise, and grows fastest above that.
        last, current = basis, (image / noise + basis / 2) / 2.5
        for _ in range(_DEGREE - 1):
            last, current = current, (product(current) / noise + current / 2) / 1.25 - last
        basis = torch.linalg.qr(current).Q.contiguous()
        image = product(basis)
    values, axes = torch.linalg.eigh(basis.T @ image)
    above_noise = (values / noise - 1.5).clamp_(min=0.0)
    lengths = (
        (above_noise / above_noise.max().clamp(min=1e-30)).clamp_(min=_SHORTEST_AXIS**2).sqrt_()
    )
    return basis.mm(axes * lengths).mul_(scale).flip(1)
