"""Posterior averages of functions, such as tails, that may peak far from the posterior."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from loboo_stan.fits.fit import Fit, Tilts
from loboo_stan.fits.points import Points
from loboo_stan.fits.quadrature.engine import QuadratureFit
from loboo_stan.fits.stan.fit import StanFit
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, log_sum
from loboo_stan.numerics.bridge import Pooled
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.proposal import effective_count
from loboo_stan.numerics.weights import Weights

FRINGE = 16.5
"""Nodes this far below the peak are the last before the lattice ends."""
MOST_ON_FRINGE = 2e-5
FEWEST_EFFECTIVE = 400


@dataclass(frozen=True)
class Support:
    """Weighted points that stand for a fit's posterior."""

    points: Points
    weights: Weights
    log_average: Callable[[Floats], Estimate]

    @classmethod
    def plain(cls, points: Points, weights: Weights) -> "Support":
        return cls(points, weights, lambda values: Estimate.log_average(weights, values))

    @classmethod
    def pooled(cls, points: Points, pooled: Pooled) -> "Support":
        return cls(points, pooled.weights, pooled.log_average)

    def covers(self, log_values: Floats) -> bool:
        """Whether the points hold enough of the mass of the posterior times each row."""
        terms = self.weights.log + log_values
        if self.weights.sampled:
            needed = min(FEWEST_EFFECTIVE, len(self.points) / 4)
            return all(row.max() == -np.inf or effective_count(row) >= needed for row in terms)
        fringe = self.weights.log < self.weights.log.max() - FRINGE
        shares = np.exp(terms - np.maximum(log_sum(terms, axis=1), -1e300)[:, None])
        return bool((shares[:, fringe].sum(axis=1) < MOST_ON_FRINGE).all())


def reaching(fit: Fit, tilts: Tilts, unmasked: Observed) -> Support:
    """More points, never another fit: the fold's own draws and prediction stay as they were."""
    if isinstance(fit, StanFit):
        return Support.pooled(*fit.reach(tilts))
    assert isinstance(fit, QuadratureFit)
    nodes = fit.engine.integrate(fit.fold, tilts, unmasked=unmasked)
    return Support.plain(nodes.points, nodes.weights)
