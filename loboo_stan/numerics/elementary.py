"""Elementary functions for inner loops, from `exp` and `log`.

Most processors vectorise only those two, and NumPy's own are then three times as slow. These have
an absolute error of a rounding, and not a relative one.
"""

from collections.abc import Callable

import numpy as np

from loboo_stan.numerics.arrays import Floats

LARGEST_FACTOR = 1e4
"""A result that will be multiplied by more needs its relative precision."""
_NEGLIGIBLE = -40.0
"""As an exponent, beside 1. Lower ones are raised to it, since underflow is slow."""


def asinh(x: Floats) -> Floats:
    size = np.minimum(np.abs(x), 1e150)
    found = size * size
    found += 1
    np.sqrt(found, out=found)
    found += size
    return np.copysign(np.log(found, out=found), x, out=found)


def logaddexp(first: Floats, second: Floats) -> Floats:
    top, gap = np.maximum(first, second), np.minimum(first, second)
    gap -= np.maximum(top, -1e300)
    np.exp(np.maximum(gap, _NEGLIGIBLE, out=gap), out=gap)
    gap += 1
    return np.add(top, np.log(gap, out=gap), out=top)


def expm1(x: Floats, factor: Floats) -> Floats:
    return _by_factor(x, factor, lambda: np.exp(np.maximum(x, _NEGLIGIBLE)) - 1, np.expm1)


def log1p(x: Floats, factor: Floats) -> Floats:
    return _by_factor(x, factor, lambda: np.log(1 + x), np.log1p)


def _by_factor(x: Floats, factor: Floats, quick: Callable[[], Floats], exact: np.ufunc) -> Floats:
    """Element by element, so that no result's bits depend on the others."""
    if (small := factor < LARGEST_FACTOR).all():
        return quick()
    return np.where(small, quick(), exact(x)) if small.any() else exact(x)
