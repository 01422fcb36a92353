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
BLOCK = 4096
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
    crowded, alone, count = full[cell], ~full[cell], int(full.sum())
    cell, x = (full.cumsum() - 1)[cell[crowded]], (mean[crowded], variance[crowded])
    low, high = np.full((2, count), np.inf), np.full((2, count), -np.inf)
    for k in range(2):
        np.minimum.at(low[k], cell, x[k])
        np.maximum.at(high[k], cell, x[k])
    span, bins, moving = (
        np.maximum(high - low, 1e-300),
        batch[crowded] * count + cell,
        mass[crowded],
    )
    moments = np.zeros((len(_NODES), len(_NODES), batches * count))
    order = np.argsort(bins.astype(np.min_scalar_type(batches * count)), kind="stable")
    for at in np.split(order, range(BLOCK, len(order), BLOCK)) if count else ():
        within, starts = cell[at], np.flatnonzero(np.diff(bins[at], prepend=-1))
        u, v = ((x[k][at] - low[k][within]) / span[k][within] - 0.5 for k in range(2))
        products = _powers(u, moving[at])[:, None] * _powers(v, 1.0)
        moments[:, :, bins[at[starts]]] += np.add.reduceat(products, starts, axis=2)
    moved = (_TO_NODES @ moments.reshape(len(_TO_NODES), -1)).reshape(
        len(_TO_NODES), batches, count
    )
    means, variances = low[:, None] + (high - low)[:, None] * (_NODES[:, None] + 0.5)
    kept = np.equal.outer(range(batches), batch[alone]) * mass[alone]
    return (
        np.hstack([kept, *moved]),
        np.append(mean[alone], means.repeat(len(_NODES), axis=0)),
        np.sqrt(np.append(variance[alone], np.tile(variances, (len(_NODES), 1)))),
    )


def _powers(x: Floats, factor: Floats | float) -> Floats:
    """Times `factor`, one a row."""
    found = np.empty((len(_NODES), len(x)))
    found[0] = factor
    for k in range(1, len(found)):
        np.multiply(found[k - 1], x, out=found[k])
    return found
