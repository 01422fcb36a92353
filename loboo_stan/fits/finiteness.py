"""Which moments exist. Finitely many points always give a number, so the tails must decide."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Bools, Floats

MARGIN = 0.1
"""A moment that exists by less than this is decided by values of tau beyond 1e100, so it is
treated as not existing."""


@dataclass(frozen=True)
class Finiteness:
    """Answers for the posterior given `training`."""

    hierarchy: Hierarchy
    training: Observed

    @cached_property
    def _binding(self) -> Bools:
        """Baskets whose likelihood falls like 1/tau, as none does that may be nonexchangeable."""
        known = self.training.known
        two_sided = self.hierarchy.endpoint.two_sided(self.training.outcome, known.size)
        return two_sided & (known.weight == 1)

    def of_tau(self, order: float) -> bool:
        return bool(self.hierarchy.spread.tail_index + self._binding.sum() > order + MARGIN)

    def of_centre(self, design: Floats, order: float) -> bool:
        """Of mu + x·beta, whose tails are heavy only through a Student-t prior."""
        heavy = np.isfinite(self.hierarchy.df)
        if not design[heavy].any():
            return True
        df = self.hierarchy.df[heavy].min()
        if math.isinf(self._leverage(design, self._binding)):
            return bool(df > order)
        return self.of_tau(order - df)

    def of_theta(self, design: Floats, weight: float, order: float) -> bool:
        """Of the effect of a basket that has no data."""
        df = self.hierarchy.effects_df or math.inf
        return weight == 0 or (df > order and self.of_tau(order) and self.of_centre(design, order))

    def of_mean_outcome(self, growth: str, design: Floats, weight: float, order: float) -> bool:
        if growth == "bounded" or weight == 0:
            return True
        if growth == "linear":
            return self.of_theta(design, weight, order)
        if self.hierarchy.effects_df is not None:
            return False
        # A count of zero bounds mu from above, but a slope in no fixed direction.
        known = self.training.known
        bounding = (known.size > 0) & (known.weight == 1) if len(design) == 1 else self._binding
        needed = order**2 / 2 * (1 + self._leverage(design, bounding))
        rate, power = self.hierarchy.spread.gaussian_tail
        if math.isinf(needed):
            return False
        if math.isclose(rate, needed, rel_tol=1e-9):
            return int(self._binding.sum()) - power > 1
        return bool(rate > needed)

    def _leverage(self, design: Floats, baskets: Bools) -> float:
        """The variance of mu + x·beta in units of tau², if Student-t priors were flat and normal
        ones exact. Infinite where the baskets do not pin it down."""
        heavy = np.isfinite(self.hierarchy.df)
        wanted = design[heavy]
        if not wanted.any():
            return 0.0
        seen = self.training.known.design[baskets][:, heavy]
        combination = np.linalg.pinv(seen.T) @ wanted
        reached = np.allclose(seen.T @ combination, wanted, atol=1e-9 * np.abs(wanted).max())
        return float(combination @ combination) if reached else math.inf
