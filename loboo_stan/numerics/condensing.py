"""Replacing very many weighted normal distributions by a few that give the same averages.

The normals are sorted into cells of mean and variance. A crowded cell's weight moves to its
Chebyshev nodes, by the Lagrange polynomials that would interpolate from them.
"""

import itertools

import numpy as np

from loboo_stan.numerics.arrays import Floats, Ints, distinct_rows
from loboo_stan.numerics.weights import Weights

FEWEST = 10_000
"""Fewer normals are left as they are."""
FURTHEST_CELL = 2.0**40
_NODES = np.polynomial.chebyshev.chebpts1(6) / 2
_TO_NODES = np.kron(*[np.linalg.inv(np.vander(_NODES, increasing=True)).T] * 2)


def condensed(
    weights: Weights,
    terms: tuple[Ints, Floats, Floats],
    mean: Floats,
    noise: Floats | float = 0.0,
    widest: float = 1.0,
) -> tuple[Floats, Floats, Floats]:
    """From each term's point, factor and variance: weights by batch, which may be negative, means
    and sds. A probability keeps each batch's average to about 1e-6, if it is as smooth as one of a
    normal whose variance is larger by `noise`. The variances may yet be multiplied by `widest`."""
    point, factor, variance = terms
    mean = mean[point]
    if len(point) < FEWEST or weights.batch.ndim > 1:
        return weights.matrix[:, point] * factor, mean, np.sqrt(variance)
    batches, batch, mass = weights.batches, weights.batch[point], weights.values[point] * factor
    level = np.floor(1.5 * np.log2(variance + noise / widest))
    side = np.exp2(level / 3) if widest == 1 else np.sqrt(np.maximum(np.exp2(level / 1.5), noise))
    place = np.clip(np.floor(mean / side), -FURTHEST_CELL, FURTHEST_CELL)
    _, cell = distinct_rows(np.column_stack([level, place]).astype(int))
    full = np.bincount(cell) > len(_NODES) ** 2
    full[cell[np.abs(place) == FURTHEST_CELL]] = False
    crowded, alone, count = np.flatnonzero(full[cell]), ~full[cell], int(full.sum())
    bins = (full.cumsum() - 1)[cell[crowded]] * batches + batch[crowded]
    crowded = crowded[np.argsort(bins.astype(np.min_scalar_type(count * batches)), kind="stable")]
    sizes = np.bincount(bins, minlength=count * batches)
    in_cell, starts = sizes.reshape(count, batches).sum(axis=1), (sizes.cumsum() - sizes)[sizes > 0]
    means, by_mean = _powers(mean[crowded], in_cell, mass[crowded])
    variances, by_variance = _powers(variance[crowded], in_cell, 1.0)
    moments = np.zeros((len(_NODES) ** 2, count * batches))
    for total, (a, b) in zip(moments, itertools.product(by_mean, by_variance), strict=True):
        total[sizes > 0] = np.add.reduceat(a * b, starts)
    moved = (_TO_NODES @ moments).reshape(-1, batches).T
    kept = np.equal.outer(range(batches), batch[alone]) * mass[alone]
    return (
        np.hstack([kept, moved]),
        np.append(mean[alone], means.repeat(len(_NODES), axis=0)),
        np.sqrt(np.append(variance[alone], np.tile(variances, (len(_NODES), 1)))),
    )


def _powers(x: Floats, sizes: Ints, factor: Floats | float) -> tuple[Floats, list[Floats]]:
    """Of values sorted into cells of these sizes: the nodes across each cell's range, one a row,
    and `factor` times the powers of each value's place in that range."""
    low, high = (each.reduceat(x, sizes.cumsum() - sizes) for each in (np.minimum, np.maximum))
    place = (x - low.repeat(sizes)) / np.maximum(high - low, 1e-300).repeat(sizes) - 0.5
    powers = [factor + 0 * place]
    for _ in _NODES[1:]:
        powers.append(powers[-1] * place)
    return low + (high - low) * (_NODES[:, None] + 0.5), powers
