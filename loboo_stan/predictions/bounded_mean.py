"""Moments of a bounded, smooth function of a normal value on the link scale."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.numerics.arrays import Floats
from loboo_stan.predictions.count_table import BLOCK

_HERMITE_Z, _HERMITE_WEIGHTS = np.polynomial.hermite_e.hermegauss(12)


@dataclass(frozen=True, eq=False)
class BoundedMean:
    """The function starts from 0, and changes only within an even `grid` that resolves it."""

    function: Callable[[Floats], Floats]
    grid: Floats
    slopes: Floats

    growth = "bounded"

    def mean_moments(self, mean: Floats, sd: Floats, log_root: Floats) -> tuple[Floats, Floats]:
        """As an endpoint's. Narrow normals go by Gauss-Hermite, and wide ones by parts."""
        first, variance = np.empty_like(mean), np.empty_like(mean)
        step = self.grid[1] - self.grid[0]
        narrow = sd < step
        eta = mean[narrow] + sd[narrow] * _HERMITE_Z[:, None]
        values = self.function(np.clip(eta, self.grid[0], self.grid[-1]))
        weights = _HERMITE_WEIGHTS / _HERMITE_WEIGHTS.sum()
        first[narrow] = weights @ values
        variance[narrow] = weights @ (values - first[narrow]) ** 2
        rises = step * np.column_stack([self.slopes, 2 * self.function(self.grid) * self.slopes])
        wide, at_once = np.flatnonzero(~narrow), max(BLOCK // len(self.grid), 1)
        for some in np.split(wide, range(at_once, len(wide), at_once)):
            above = special.ndtr((mean[some, None] - self.grid) / sd[some, None])
            first[some], second = (above @ rises).T
            variance[some] = np.maximum(second - first[some] ** 2, 0.0)
        root = np.exp(log_root)
        return root * first, root * np.sqrt(variance)
