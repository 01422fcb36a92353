"""The distribution of one quantity: its cumulative probabilities and quantiles, with errors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from loboo_stan.numerics.arrays import UNBOUNDED, Floats
from loboo_stan.numerics.mixtures import smoothing_error
from loboo_stan.numerics.trapezoid import Grid
from loboo_stan.numerics.weights import Weights

REFINEMENT = 24


class Marginal(Protocol):
    def cdf(self, x: Floats) -> tuple[Floats, Floats]:
        """Cumulative probabilities, and their errors."""

    def quantile(self, levels: Floats) -> tuple[Floats, Floats]:
        """Quantiles, and the densities there."""


def equal_tail_levels(interval: float) -> Floats:
    """Of the lower end, the median and the upper end."""
    return np.array([(1 - interval) / 2, 0.5, (1 + interval) / 2])


def quantiles(marginal: Marginal, levels: Floats) -> tuple[Floats, Floats]:
    """Quantiles, and how far the error of the cumulative probability moves them."""
    found, density = marginal.quantile(levels)
    error = np.where(np.abs(found) < UNBOUNDED, marginal.cdf(found)[1] / density, 0.0)
    return np.clip(found, -UNBOUNDED, UNBOUNDED), np.minimum(error, UNBOUNDED)


@dataclass(frozen=True)
class Transformed:
    """A rising function of another quantity."""

    inner: Marginal
    forward: Callable[[Floats], Floats]
    backward: Callable[[Floats], Floats]

    def cdf(self, x: Floats) -> tuple[Floats, Floats]:
        return self.inner.cdf(self.backward(x))

    def quantile(self, levels: Floats) -> tuple[Floats, Floats]:
        found, density = self.inner.quantile(levels)
        step = 1e-5 / density
        span = self.forward(found + step) - self.forward(found - step)
        return self.forward(found), 2e-5 / np.maximum(span, 1e-300)


def _lagrange(nodes: Floats) -> Floats:
    at = np.arange(REFINEMENT) / REFINEMENT
    return np.linalg.solve(np.vander(nodes).T, np.vander(at, len(nodes)).T)


_QUINTIC = _lagrange(np.arange(-2.0, 4.0))
_CUBIC = np.pad(_lagrange(np.arange(-1.0, 3.0)), ((1, 1), (0, 0)))
_RULES = np.stack([_QUINTIC, _CUBIC])


@dataclass(frozen=True)
class Tabulated:
    """The grid's first integrand is the density of a variable that `transform` maps, rising, to
    the quantity."""

    grid: Grid
    transform: Callable[[Floats], Floats]
    fractions: Floats | None = None
    """Where the density is a random estimate, how much of it each batch gave at each node."""

    @cached_property
    def values(self) -> Floats:
        return self.transform(self.grid.nodes)

    @cached_property
    def weights(self) -> Weights:
        if self.fractions is None:
            return Weights.of(self.grid.log_values[0], self.grid.index % 2, 2, random=False)
        return Weights.of(self.grid.log_values[0], self.fractions, len(self.fractions), random=True)

    @cached_property
    def _curve(self) -> tuple[Floats, Floats, Floats]:
        """A finer grid, and on it the cumulative probability and its error, by Lagrange
        interpolation of the log density with a quintic, checked against a cubic."""
        log = self.grid.log_values[0]
        log = np.maximum(log - log.max(), -60.0)
        padded = np.concatenate([log[0] - [2.0, 1.0], log, log[-1] - [1.0, 2.0]])
        windows = padded[np.arange(len(log) - 1)[:, None] + np.arange(6)]
        # Beside a cliff the polynomial overshoots, where the density is as good as 0.
        ceiling = np.maximum(log[:-1], log[1:])[:, None] + 0.5
        density = np.exp(np.minimum(windows @ _RULES, ceiling)).reshape(2, -1)
        best, rougher = _midpoint_sums(density) / density.sum(axis=1)[:, None]
        at = self.grid.nodes[0] + np.arange(len(best)) * (self.grid.step / REFINEMENT)
        return self.transform(at), best, 2 * np.abs(best - rougher)

    def random_error(self, x: Floats) -> Floats:
        """The part of a cumulative probability's error that more points would shrink."""
        if not self.weights.random:
            return np.zeros_like(x)
        _, deviations = self.weights.total(_midpoint_sums(self.weights.matrix))
        return np.interp(x, self.values, self.weights.error(deviations, 0.0))

    def cdf(self, x: Floats) -> tuple[Floats, Floats]:
        at, cumulative, error = self._curve
        found = np.clip(np.interp(x, at, cumulative, left=0.0, right=1.0), 0, 1)
        return found, smoothing_error(found) + np.interp(x, at, error) + self.random_error(x)

    def quantile(self, levels: Floats) -> tuple[Floats, Floats]:
        at, cumulative, _ = self._curve
        step = 1e-3 * np.minimum(levels, 1 - levels)
        low, found, high = np.interp(levels + np.outer([-1, 0, 1], step), cumulative, at)
        return found, 2 * step / np.maximum(high - low, 1e-300)


def _midpoint_sums(masses: Floats) -> Floats:
    return masses.cumsum(axis=1) - masses / 2
