"""An axis for `tau` that is even where priors and sizes matter, and runs off to both limits outside
by a double-exponential transformation (Takahasi and Mori 1974)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.folds.masking import Known, Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.tau_prior import LARGEST_LOG_TAU, TauPrior
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.trapezoid import Grid, tabulate

STEP = 0.25
ROUGHNESS = 0.03
FURTHEST = 130.0
"""Far enough beyond the even stretch for a gamma or inverse gamma prior of any allowed shape."""
FLAT_TAIL_INDEX = 0.5
FLAT_TAIL_SLOPE = 3.0


@dataclass(frozen=True)
class TauAxis:
    """Fixed by priors and sizes, so that every fold of a model shares it."""

    prior: TauPrior
    low: float
    high: float
    """The ends of the even stretch."""
    slope: float
    """If not 0, a second and coarser even stretch runs on to the largest `tau`."""

    @classmethod
    def of(cls, model: HierarchicalModel, known: Known, far_quantiles: bool = True) -> "TauAxis":
        """Under a nearly flat tail, `far_quantiles` of the effects need nodes all along it."""
        prior = model.structure.tau_prior
        widths = nominal_resolution(model, known) ** -0.5
        marks = [*prior.landmarks, *(prior.near(w) for w in (widths.min(), widths.max()))]
        flat = far_quantiles and prior.tail_index < FLAT_TAIL_INDEX
        return cls(prior, min(marks) - 1, max(marks) + 3, FLAT_TAIL_SLOPE * flat)

    @property
    def _far(self) -> float:
        """Where the axis runs off."""
        return self.high + bool(self.slope) * (LARGEST_LOG_TAU - self.high) / (1 + self.slope)

    def coordinate(self, t: Floats) -> Floats:
        even = t + self.slope * np.logaddexp(0, t - self.high)
        return even - np.exp(self.low - t) + np.exp(t - self._far)

    def stretch(self, t: Floats) -> Floats:
        """The derivative of the coordinate."""
        even = 1 + self.slope * special.expit(t - self.high)
        return even + np.exp(self.low - t) + np.exp(t - self._far)

    def tau(self, t: Floats) -> Floats:
        return self.prior.tau(self.coordinate(t))

    def log_prior(self, t: Floats) -> Floats:
        if self.prior.fixed:
            return np.zeros_like(t)
        return self.prior.log_density(self.coordinate(t)) + np.log(self.stretch(t))

    def tabulate(
        self, log_masses: Callable[[Floats], Floats], model: HierarchicalModel, training: Observed
    ) -> Grid:
        """The first range spans the prior and the data's spread, as either may hold a mode."""
        if self.prior.fixed:
            return Grid(np.zeros(1, dtype=int), 1.0, log_masses(np.zeros(1)))
        widest = self.prior.near(max(model.observed_range(training), 1e-100))
        if widest > self._far + 1:
            widest = self._far + math.log(widest - self._far)
        first = self.low - 2.9, max(*(mark + 2 for mark in self.prior.landmarks), widest)
        bounds = self.low - FURTHEST, self._far + FURTHEST
        return tabulate(log_masses, STEP / self.prior.steepness, first, bounds, ROUGHNESS)


def nominal_resolution(model: HierarchicalModel, known: Known) -> Floats:
    """What each basket's size alone says of its information."""
    return model.endpoint_for(known).resolution(known.size, np.zeros(len(known)))
