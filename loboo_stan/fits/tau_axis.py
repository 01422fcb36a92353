"""An axis for `tau` that is even where priors and sizes matter, and rushes to infinity outside."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.spread import LARGEST_LOG_TAU, Spread
from loboo_stan.folds.masking import Known, Observed
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.trapezoid import Grid, tabulate

STEP = 0.25
ROUGHNESS = 0.03


@dataclass(frozen=True)
class TauAxis:
    """Fixed by priors and sizes, so that every fold of a model shares it."""

    spread: Spread
    low: float
    high: float

    @classmethod
    def of(cls, hierarchy: Hierarchy, known: Known) -> "TauAxis":
        spread = hierarchy.spread
        widths = nominal_resolution(hierarchy, known) ** -0.5
        marks = [*spread.landmarks, *(spread.near(w) for w in (widths.min(), widths.max()))]
        return cls(spread, min(marks) - 1, max(marks) + 3)

    def coordinate(self, t: Floats) -> Floats:
        return t - np.exp(self.low - t) + np.exp(t - self.high)

    def tau(self, t: Floats) -> Floats:
        return self.spread.tau(self.coordinate(t))

    def log_prior(self, t: Floats) -> Floats:
        stretch = np.log1p(np.exp(self.low - t) + np.exp(t - self.high))
        return self.spread.log_density(self.coordinate(t)) + stretch

    def tabulate(
        self,
        log_masses: Callable[[Floats], Floats],
        hierarchy: Hierarchy,
        training: Observed,
        roughness: float = ROUGHNESS,
    ) -> Grid:
        """The first range spans the prior and the data's spread, as either may hold a mode."""
        if self.spread.fixed:
            return Grid(np.zeros(1, dtype=int), 1.0, log_masses(np.zeros(1)))
        known = training.known
        own = (hierarchy.endpoint.own_eta(training.outcome, known.size) - known.offset)[
            known.size > 0
        ]
        widest = self.spread.near(max(np.ptp(own) if len(own) else 0.0, 1e-100))
        if widest > self.high + 1:
            widest = self.high + math.log(widest - self.high)
        end = self.high + math.log(max(LARGEST_LOG_TAU - self.high, 1.0))
        first = self.low - 2.9, min(max(*(mark + 2 for mark in self.spread.landmarks), widest), end)
        return tabulate(
            log_masses, STEP / self.spread.steepness, first, (self.low - 25, end), roughness
        )


def nominal_resolution(hierarchy: Hierarchy, known: Known) -> Floats:
    """What each basket's size alone says of its information."""
    return hierarchy.endpoint.resolution(known.size, np.zeros(len(known)))
