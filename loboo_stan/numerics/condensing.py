"""Replacing very many weighted normal distributions by a few that give the same averages.

The normals are sorted into cells of mean and variance. A crowded cell's weight moves to its
Chebyshev nodes, by the Lagrange polynomials that would interpolate from them.
"""

import numpy as np

from loboo_stan.numerics.arrays import Floats, Ints, distinct_rows
from loboo_stan.numerics.weights import Weights

FEWEST = 10_000
"""Fewer normals are left as they are."""
FURTHEST_CELL = 2.0**40
_NODES = (np.polynomial.chebyshev.chebpts1(6) + 1) / 2


def condensed(
    weights: Weights, terms: tuple[Ints, Floats, Floats], mean: Floats, noise: Floats | float = 0.0
) -> tuple[Floats, Floats, Floats]:
    """From each term's point, factor and variance: weights by batch, which may be negative, means
    and sds. A probability keeps each batch's average to about 1e-6, if it is as smooth as one of a
    normal whose variance is larger by `noise`."""
    point, factor, variance = terms
    mean = mean[point]
    if len(point) < FEWEST or weights.batch.ndim > 1:
        return weights.matrix[:, point] * factor, mean, np.sqrt(variance)
    batches, batch, mass = weights.batches, weights.batch[point], weights.values[point] * factor
    level = np.floor(1.5 * np.log2(variance + noise))
    place = np.clip(np.floor(mean / np.exp2(level / 3)), -FURTHEST_CELL, FURTHEST_CELL)
    _, cell = distinct_rows(np.column_stack([level, place]).astype(int))
    full = np.bincount(cell) > len(_NODES) ** 2
    full[cell[np.abs(place) == FURTHEST_CELL]] = False
    crowded, alone, count = full[cell], ~full[cell], int(full.sum())
    cell = (full.cumsum() - 1)[cell[crowded]]
    means, by_mean = _lagrange(mean[crowded], cell, count)
    variances, by_variance = _lagrange(variance[crowded], cell, count)
    by_mean *= mass[crowded]
    bins = batch[crowded] * count + cell
    moved = (np.bincount(bins, a * b, batches * count) for a in by_mean for b in by_variance)
    kept = np.equal.outer(range(batches), batch[alone]) * mass[alone]
    return (
        np.hstack([kept, *(each.reshape(batches, count) for each in moved)]),
        np.append(mean[alone], means.repeat(len(_NODES), axis=0)),
        np.sqrt(np.append(variance[alone], np.tile(variances, (len(_NODES), 1)))),
    )


def _lagrange(x: Floats, cell: Ints, count: int) -> tuple[Floats, Floats]:
    """The nodes across each cell's range, and their polynomials at each value; one row a node."""
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(low, cell, x)
    np.maximum.at(high, cell, x)
    span = np.maximum(high - low, 1e-300)
    powers = np.polynomial.polynomial.polyvander((x - low[cell]) / span[cell], len(_NODES) - 1)
    to_nodes = np.linalg.inv(np.vander(_NODES, increasing=True)).T
    return low + span * _NODES[:, None], to_nodes @ powers.T
