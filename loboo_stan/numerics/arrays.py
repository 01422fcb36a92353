"""Array types, and sums on the log scale."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The names say what is held. NumPy's stubs lose the element type too often to check it.
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]

LOG_ROOT_2PI = 0.5 * np.log(2 * np.pi)
UNBOUNDED = 1e100
"""Stands for any quantile of this size or more."""


def log_sum(log_values: Floats, axis: int = 0) -> Floats:
    """log(sum(exp(.))), without the per-call overhead of SciPy's, which dominates small fits."""
    top = np.maximum(log_values.max(axis=axis, keepdims=True), -1e300)
    with np.errstate(divide="ignore"):
        return np.log(np.exp(log_values - top).sum(axis=axis)) + top.squeeze(axis)


def carrying(log_weights: Floats) -> Bools:
    """The entries that matter: all the others together hold under a millionth of the weight."""
    return log_weights > log_sum(log_weights.ravel()) + np.log(1e-6 / max(log_weights.size, 1))


def standard_normal_density(z: Floats) -> Floats:
    return np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)


def normal_log_density(x: Floats | float, mean: Floats | float, sd: Floats | float) -> Floats:
    z = (x - mean) / sd
    return np.asarray(-0.5 * z * z - (np.log(sd) + LOG_ROOT_2PI))


def distinct_rows(table: Ints) -> tuple[Ints, Ints]:
    """The first of each, in sorted order, and which each row is. Far quicker than `np.unique`."""
    code, count = np.zeros(len(table), dtype=np.int64), 1
    for column in table.T:
        low = int(column.min(initial=0))
        span = int(column.max(initial=0)) - low + 1
        if count * span >= 2**62:
            code, count = np.unique(code, return_inverse=True)[1], len(table)
        code, count = code * span + (column - low), count * span
    if count > 8 * len(table):
        return np.unique(code, return_index=True, return_inverse=True)[1:]
    first = np.full(count, len(table))
    np.minimum.at(first, code, np.arange(len(table)))
    return first[seen := first < len(table)], (seen.cumsum() - 1)[code]
