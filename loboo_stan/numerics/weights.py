"""Weighted averages that know their own numerical error.

Points come in parts that each estimate the same thing: batches of draws, or interleaved
sub-lattices. How much the parts disagree gives the error.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loboo_stan.numerics.arrays import Bools, Floats, Ints, log_sum

CONTRACTION = 0.01
"""Halving a trapezoid rule's step squares its error, so the whole lattice is taken to be at least
this much better than its sub-lattices, which are kept within a few per cent."""
LATTICE_FLOOR = 2e-6
"""The relative error of the integrals inside each node, and of cutting the range."""


@dataclass(frozen=True)
class Weights:
    log: Floats
    """Normalised."""
    part: Ints
    parts: int
    sampled: bool

    @classmethod
    def of(cls, log_weights: Floats, part: Ints, parts: int, sampled: bool) -> "Weights":
        return cls(log_weights - log_sum(log_weights), part, parts, sampled)

    @cached_property
    def values(self) -> Floats:
        return np.exp(self.log)

    @cached_property
    def matrix(self) -> Floats:
        """One row a part, holding the weights of its points."""
        return np.where(self.part == np.arange(self.parts)[:, None], self.values, 0.0)

    @cached_property
    def shares(self) -> Floats:
        return np.bincount(self.part, self.values, self.parts)

    def take(self, kept: Bools | Ints) -> "Weights":
        return Weights.of(self.log[kept], self.part[kept], self.parts, self.sampled)

    def error(self, deviations: Floats, magnitude: Floats | float) -> Floats:
        """From each part's contribution to an estimate's error, parts along the first axis."""
        if self.sampled:
            return np.sqrt((deviations**2).sum(axis=0) * (self.parts / (self.parts - 1)))
        return CONTRACTION * np.abs(deviations).sum(axis=0) + LATTICE_FLOOR * np.abs(magnitude)

    def total(self, by_part: Floats) -> tuple[Floats, Floats]:
        """From each part's weighted sum: the average, and each part's deviation from it."""
        average = by_part.sum(axis=0)
        return average, by_part - np.multiply.outer(self.shares, average)

    def average(self, values: Floats) -> tuple[Floats, Floats]:
        """The average over the first axis, and each part's deviation."""
        return self.total(self.matrix @ values)

    def log_average(self, log_values: Floats) -> tuple[float, Floats]:
        """log(average(exp(.))), and each part's deviation on that scale."""
        terms = self.log + log_values
        total = float(log_sum(terms))
        if total == -np.inf:
            return total, np.zeros(self.parts)
        return total, np.bincount(self.part, np.exp(terms - total), self.parts) - self.shares


def batches(chains: int, draws: int) -> tuple[Ints, int]:
    """Consecutive batches within each chain, for chains laid end to end."""
    each = -(-BATCHES // chains)
    within = np.arange(draws) * each // draws
    return (np.arange(chains)[:, None] * each + within).ravel(), chains * each


BATCHES = 48
