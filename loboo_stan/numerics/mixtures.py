"""A weighted mixture of normal distributions: its distribution function and quantiles.

Components that are narrower than the gaps between their means make a spiky density. Each such
component is widened by one to four times the variance that closes the gaps, and Richardson
extrapolation takes the four results back to no widening.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from loboo_stan.numerics.arrays import Floats, Ints, standard_normal_density
from loboo_stan.numerics.condensing import condensed
from loboo_stan.numerics.weights import Weights

SMOOTH_SD = 0.8
"""In gaps between means. Evenly spaced normals of this width sum to a constant, within 1e-5."""
WIDENINGS = np.arange(1.0, 5.0)
RICHARDSON = np.array([4.0, -6.0, 4.0, -1.0])
"""The weights that extrapolate a cubic from `WIDENINGS` to 0."""
WIDENING_ERROR = 1e-4
"""What the extrapolation can leave in a cumulative probability near the median."""


def widening(sd: Floats, spacing: Floats | float) -> Floats:
    """The variance that closes the gaps, or 0 where there are none."""
    return np.maximum((SMOOTH_SD * spacing) ** 2 - sd**2, 0.0)


def extrapolated(variance: Floats, added: Floats) -> tuple[Ints, Floats, Floats]:
    """Terms that stand for the components: each one's component, factor and variance."""
    wide, narrow = np.flatnonzero(added == 0), np.flatnonzero(added)
    widened = variance[narrow] + WIDENINGS[:, None] * added[narrow]
    return (
        np.concatenate([wide, np.tile(narrow, len(WIDENINGS))]),
        np.concatenate([np.ones(len(wide)), RICHARDSON.repeat(len(narrow))]),
        np.concatenate([variance[wide], widened.ravel()]),
    )


def smoothing_error(probability: Floats) -> Floats:
    return WIDENING_ERROR * (2 * np.sqrt(probability * (1 - probability)) + 0.1)


@dataclass(frozen=True)
class NormalMixture:
    weights: Weights
    mean: Floats
    sd: Floats
    spacing: Floats | float = 0.0
    """The gap between the means about each component."""

    def shifted(self, by: float) -> "NormalMixture":
        return replace(self, mean=self.mean + by)

    def condensed(self, noise: Floats) -> "NormalMixture":
        """On fewer components, for an outcome that adds about this variance to each. The weights
        may then be negative, and only their `matrix` has them."""
        terms = np.arange(len(self.mean)), np.ones(len(self.mean)), self.sd**2
        matrix, mean, sd = condensed(self.weights, terms, self.mean, noise)
        if len(mean) == len(self.mean):
            return self
        return NormalMixture(replace(self.weights, log=np.zeros(len(mean)), batch=matrix), mean, sd)

    @cached_property
    def _added(self) -> Floats:
        return widening(self.sd, self.spacing)

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats]:
        """Weights by batch, which may be negative, means and sds."""
        if self.sd.any() or not self._added.all():
            return condensed(self.weights, extrapolated(self.sd**2, self._added), self.mean)
        # Bare points: each widening multiplies the variance, so one condensing serves all four.
        terms = np.arange(len(self.mean)), np.ones(len(self.mean)), self._added
        matrix, mean, sd = condensed(self.weights, terms, self.mean)
        which, factor, variance = extrapolated(0 * sd, sd**2)
        return matrix[:, which] * factor, mean[which], np.sqrt(variance)

    def cdf(self, x: Floats) -> tuple[Floats, Floats]:
        """Cumulative probabilities, and their errors."""
        matrix, mean, sd = self._terms
        each = special.ndtr((x - mean[:, None]) / sd[:, None])
        found, deviations = self.weights.total(matrix @ each)
        found = np.clip(found, 0, 1)
        error = self.weights.error(deviations, np.sqrt(found * (1 - found)) + 0.1)
        return found, error + smoothing_error(found) * self._added.any()

    def quantile(self, levels: Floats, tolerance: float = 1e-9) -> tuple[Floats, Floats]:
        """With the densities there. Newton's method on the probit scale, within a bracket."""
        matrix, mean, sd = self._terms
        weights, goal = matrix.sum(axis=0), special.ndtri(levels)
        each = mean + goal[:, None] * sd
        low, high = each.min(axis=1), each.max(axis=1)
        heights = np.abs(weights) / sd
        x = each @ heights / heights.sum()
        centre, unit = x, 1 / heights.sum()
        reached, density, done = np.empty(len(x)), np.empty(len(x)), np.zeros(len(x), dtype=bool)
        for attempt in range(300):
            z = np.clip((x[~done, None] - mean) / sd, -37, 37)
            reached[~done] = special.ndtri(np.clip(special.ndtr(z) @ weights, 1e-15, 1 - 1e-15))
            density[~done] = np.maximum(standard_normal_density(z) @ (weights / sd), 1e-200)
            miss = goal - reached
            done = (np.abs(miss) < tolerance) | (high - low <= 4e-16 * np.abs(x))
            if done.all():
                break
            low, high = np.where(miss > 0, x, low), np.where(miss > 0, high, x)
            newton = x + miss * standard_normal_density(reached) / density
            trusted = (newton > low) & (newton < high) & (attempt < 8 or attempt % 2 == 0)
            # The bracket can span a hundred orders of magnitude, so it is halved on an asinh scale.
            ends = np.arcsinh((np.stack([low, high]) - centre) / unit)
            middle = centre + unit * np.sinh(ends.mean(axis=0))
            x = np.where(done, x, np.where(trusted, newton, middle))
        return x, density
