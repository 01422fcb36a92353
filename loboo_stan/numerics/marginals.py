"""The distribution of one quantity, from draws or from a tabulated density."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.trapezoid import Grid
from loboo_stan.numerics.weights import Weights

REFINEMENT = 24
TABULATED_FLOOR = 1e-4
"""The error of a tabulated density's cumulative probability near its median."""


class Marginal(Protocol):
    @property
    def values(self) -> Floats: ...

    @property
    def weights(self) -> Weights: ...

    def cdf(self, x: Floats) -> tuple[Floats, Floats]:
        """Cumulative probabilities, and their errors."""

    def invert(self, levels: Floats) -> Floats: ...


def quantiles(marginal: Marginal, levels: Floats) -> tuple[Floats, Floats]:
    """Quantiles, and how far the error of the cumulative probability moves them."""
    found = marginal.invert(levels)
    _, error = marginal.cdf(found)
    # Over one error's span, the slope would rest on a handful of draws.
    span = np.minimum(3 * error + 1e-12, 0.8 * np.minimum(levels, 1 - levels))
    low, high = marginal.invert(np.stack([levels - span, levels + span]))
    return found, (high - low) / 2 * error / span


@dataclass(frozen=True)
class Drawn:
    values: Floats
    weights: Weights

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self.values)

    def cdf(self, x: Floats) -> tuple[Floats, Floats]:
        found, deviations = self.weights.average((self.values[:, None] <= x).astype(float))
        error = np.maximum(self.weights.error(deviations, 0.0), 1 / len(self.values))
        return np.clip(found, 0, 1), error

    def invert(self, levels: Floats) -> Floats:
        count = len(self.values)
        return np.interp(levels * count - 0.5, np.arange(count), self._ordered)


@dataclass(frozen=True)
class Constant:
    value: float

    @property
    def values(self) -> Floats:
        return np.array([self.value])

    @property
    def weights(self) -> Weights:
        return Weights(np.zeros(1), np.zeros(1, dtype=int), 1, sampled=False)

    def cdf(self, x: Floats) -> tuple[Floats, Floats]:
        return (x >= self.value).astype(float), np.zeros_like(x)

    def invert(self, levels: Floats) -> Floats:
        return np.full_like(levels, self.value)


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

    @cached_property
    def values(self) -> Floats:
        return self.transform(self.grid.nodes)

    @cached_property
    def weights(self) -> Weights:
        return Weights.of(self.grid.log_values[0], self.grid.index % 2, 2, sampled=False)

    @cached_property
    def _curve(self) -> tuple[Floats, Floats, Floats]:
        """A finer grid, and on it the cumulative probability, by interpolating the log density
        with a quintic and with a cubic."""
        log = self.grid.log_values[0]
        log = np.maximum(log - log.max(), -60.0)
        padded = np.concatenate([log[0] - [2.0, 1.0], log, log[-1] - [1.0, 2.0]])
        windows = padded[np.arange(len(log) - 1)[:, None] + np.arange(6)]
        # Beside a cliff the polynomial overshoots, where the density is as good as 0.
        ceiling = np.maximum(log[:-1], log[1:])[:, None] + 0.5
        density = np.exp(np.minimum(windows @ _RULES, ceiling)).reshape(2, -1)
        best, rougher = (density.cumsum(axis=1) - density / 2) / density.sum(axis=1)[:, None]
        at = self.grid.nodes[0] + np.arange(len(best)) * (self.grid.step / REFINEMENT)
        return self.transform(at), best, rougher

    def cdf(self, x: Floats) -> tuple[Floats, Floats]:
        at, *rules = self._curve
        found, rougher = (np.interp(x, at, rule, left=0.0, right=1.0) for rule in rules)
        floor = TABULATED_FLOOR * (2 * np.sqrt(found * (1 - found)) + 0.1)
        return found, floor + 2 * np.abs(found - rougher)

    def invert(self, levels: Floats) -> Floats:
        at, cumulative, _ = self._curve
        return np.interp(levels, cumulative, at)
