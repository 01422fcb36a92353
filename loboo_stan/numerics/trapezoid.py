"""A trapezoid rule on the whole line that finds its own range and step."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from loboo_stan.numerics.arrays import Floats, Ints

DROP = 17.0
MOST_NODES = 20_000
PROBE = 2j * np.pi * 0.4
"""Cycles a node. Just below the limit of 0.5, so that a lucky phase cannot hide a coarse step."""


class UnresolvedError(Exception):
    """The integrand does not die away, or cannot be resolved, within the limits."""

    remedy = "a very vague prior is the likely cause, so narrow it"


@dataclass(frozen=True)
class Grid:
    index: Ints
    step: float
    log_values: Floats
    """One row an integrand."""

    @property
    def nodes(self) -> Floats:
        return self.index * self.step


def tabulate(
    log_integrands: Callable[[Floats], Floats],
    step: float,
    start: tuple[float, float],
    bounds: tuple[float, float],
    roughness: float,
) -> Grid:
    """Widen the range from `start` until every integrand has died away at both ends, and halve the
    step until little of any is left at the highest frequency that the step can carry."""
    index = np.arange(np.floor(start[0] / step), np.ceil(start[1] / step) + 1).astype(int)
    values, growth = log_integrands(index * step), 3
    while len(index) <= MOST_NODES and step > 1e-12:
        if np.isnan(values).any():
            break
        relative = values - np.maximum(values.max(axis=1, keepdims=True), -1e300)
        live = np.flatnonzero((relative > -DROP).any(axis=0))
        if not len(live):
            break
        if live[0] == 0 or live[-1] == len(index) - 1:
            before = np.arange(index[0] - growth * (live[0] == 0), index[0])
            after = index[-1] + 1 + np.arange(growth * (live[-1] == len(index) - 1))
            added = np.concatenate([before, after])
            added = added[(added * step >= bounds[0]) & (added * step <= bounds[1])]
            if not len(added):
                raise UnresolvedError("it does not die away")
            growth += growth // 2
        else:
            kept = slice(live[0] - 1, live[-1] + 2)
            index, values, heights = index[kept], values[:, kept], np.exp(relative[:, kept])
            if (np.abs(heights @ np.exp(PROBE * index)) <= roughness * heights.sum(axis=1)).all():
                return Grid(index, step, values)
            index, step, growth = 2 * index, step / 2, 3
            added = index[:-1] + 1
        index = np.concatenate([index, added])
        order = np.argsort(index)
        index, values = index[order], np.hstack([values, log_integrands(added * step)])[:, order]
    raise UnresolvedError("it is too sharp to resolve")
