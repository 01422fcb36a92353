"""Many one-dimensional integrals of log-concave functions at once.

Each integral finds its own mode, range and node count, and no step mixes two of them. So the bits
of one result never depend on what else was in the array, which the no-leak rules rely on.
"""

from typing import Protocol, Self

import numpy as np

from loboo_stan.numerics.arrays import Floats, Ints

DROP = 17.0
"""The range ends where the log integrand has fallen by this much."""
LONGEST_STEP = 0.6
"""Logistic and exponential curves bend on a scale of 1, however wide the integrand is."""
NODE_COUNTS = np.array([17, 24, 34, 48, 72, 128])
BLOCK = 16_384


class Concave(Protocol):
    """An array of log integrands; the last axis of an argument runs over the array."""

    def log(self, x: Floats) -> Floats: ...

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        """The first derivative, and minus the second."""

    def take(self, index: Ints) -> Self: ...


def find_mode(f: Concave, start: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A point within a third of a width of the mode in [low, high], and the curvature there."""
    x = start
    for attempt in range(200):
        slope, curvature = f.slopes(x)
        step = slope / curvature
        moving = slope * step > 0.1
        if not moving.any():
            break
        low, high = np.where(slope > 0, x, low), np.where(slope > 0, high, x)
        newton = x + step
        # Newton crawls down an exponential wall, so bisect on every other late step.
        trusted = (newton > low) & (newton < high) & (attempt < 4 or attempt % 2 == 1)
        x = np.where(moving, np.where(trusted, newton, (low + high) / 2), x)
    return x, curvature


def _reach(f: Concave, mode: Floats, peak: Floats, width: Floats) -> Floats:
    """Distances to the left and right at which the integrand has fallen by about `DROP`."""
    side = np.array([[-1.0], [1.0]])
    distance = np.sqrt(2 * DROP) * np.stack([width, width])
    for _ in range(2):  # Newton in log distance: exact for linear and quadratic falls
        x = mode + side * distance
        fall = np.maximum(peak - f.log(x), 1.0)
        power = np.maximum(distance * np.abs(f.slopes(x)[0]) / fall, 1.0)
        distance = distance * (DROP / fall) ** (1 / power)
    return distance


def log_integral(f: Concave, mode: Floats, curvature: Floats) -> Floats:
    """Trapezoid rule on nodes that crowd towards the steeper side, to about 1e-7."""
    width, peak = curvature**-0.5, f.log(mode)
    left, right = _reach(f, mode, peak, width)
    skew = np.log(right / left)
    skew = np.copysign(np.maximum(np.abs(skew), 1e-3), skew)
    span = right / np.expm1(skew)  # x = mode + span * expm1(skew * u), for u in [-1, 1]
    needed = 2 * span * skew / np.minimum(0.75 * width, LONGEST_STEP)
    size_class = np.searchsorted(NODE_COUNTS[:-1], needed)
    total = np.empty_like(mode)
    for rank in np.flatnonzero(np.bincount(size_class)):
        count = NODE_COUNTS[rank]
        u = ((np.arange(count) + 0.5) * (2 / count) - 1)[:, None]
        members = np.flatnonzero(size_class == rank)
        for first in range(0, len(members), BLOCK // count):
            block = members[first : first + BLOCK // count]
            if len(block) == 1:  # NumPy would sum a lone column in another order
                block = block.repeat(2)
            stretch = skew[block] * u
            x = np.exp(stretch)
            x -= 1
            x *= span[block]
            x += mode[block]
            log_terms = f.take(block).log(x)
            log_terms -= peak[block]
            log_terms += stretch
            # Far from the data, rounding in a huge `peak` could otherwise overflow.
            np.minimum(log_terms, 50.0, out=log_terms)
            total[block] = np.exp(log_terms, out=log_terms).sum(axis=0) * (2 / count)
    return peak + np.log(np.maximum(total * span * skew, 1e-300))
