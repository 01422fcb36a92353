"""Weighted averages that know their own numerical error.

Points come in batches that each estimate the same thing: independent random samples, or
interleaved sub-lattices. How much the batches disagree gives the error.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from loboo_stan.numerics.arrays import Bools, Floats, Ints, log_sum

RANDOM_BATCHES = 16
CONTRACTION = 0.01
"""Halving a trapezoid rule's step squares its error, so the whole lattice is taken to be at least
this much better than its sub-lattices, which are kept within a few per cent."""
ERROR_FLOOR = 2e-6
"""The relative error of the integrals inside each point, and of cutting the range."""


@dataclass(frozen=True)
class Weights:
    log: Floats
    """Normalised."""
    batch: Ints
    """Each point's batch. Or, with one row a batch, the fraction of each weight that it gave."""
    batches: int
    random: bool
    fewest: float = 0.0
    """Where no more points can be had: how many must carry an average for its error to be known."""

    @classmethod
    def of(cls, log_weights: Floats, batch: Ints, batches: int, random: bool) -> "Weights":
        return cls(log_weights - log_sum(log_weights), batch, batches, random)

    @classmethod
    def of_chains(cls, count: int) -> "Weights":
        """Equal weights on Markov chains laid end to end, for the method of batch means."""
        batch = np.arange(count) * RANDOM_BATCHES // count
        return cls.of(np.zeros(count), batch, RANDOM_BATCHES, random=True)

    def like(self, log_weights: Floats, batch: Ints) -> "Weights":
        """Other weights on the same batches."""
        return replace(self, log=log_weights - log_sum(log_weights), batch=batch)

    def take(self, kept: Bools | Ints) -> "Weights":
        return self.like(self.log[kept], self.batch[..., kept])

    @cached_property
    def values(self) -> Floats:
        return np.exp(self.log)

    @cached_property
    def matrix(self) -> Floats:
        """One row a batch, holding the weights that it gives."""
        if self.batch.ndim > 1:
            return self.batch * self.values
        return np.where(self.batch == np.arange(self.batches)[:, None], self.values, 0.0)

    @cached_property
    def shares(self) -> Floats:
        return self.by_batch(self.values)

    def by_batch(self, terms: Floats) -> Floats:
        """Each batch's sum of terms that already hold their points' weights."""
        if self.batch.ndim > 1:
            return self.batch @ terms
        return np.bincount(self.batch, terms, self.batches)

    def error(self, deviations: Floats, magnitude: Floats | float) -> Floats:
        """From each batch's contribution to an estimate's error, batches along the first axis."""
        floor = ERROR_FLOOR * np.abs(magnitude)
        if self.random:
            return floor + np.sqrt((deviations**2).sum(axis=0) * self.batches / (self.batches - 1))
        return floor + CONTRACTION * np.abs(deviations).sum(axis=0)

    def total(self, by_batch: Floats) -> tuple[Floats, Floats]:
        """From each batch's weighted sum: the average, and each batch's deviation from it."""
        average = by_batch.sum(axis=0)
        return average, by_batch - np.multiply.outer(self.shares, average)

    def average(self, values: Floats) -> tuple[Floats, Floats]:
        """The average over the first axis, and each batch's deviation."""
        return self.total(self.matrix @ values)

    def log_average(self, log_values: Floats) -> tuple[float, Floats]:
        """log(average(exp(.))), and each batch's deviation on that scale."""
        terms = self.log + log_values
        total = float(log_sum(terms))
        if total == -np.inf:
            return total, np.zeros(self.batches)
        return total, self.by_batch(np.exp(terms - total)) - self.shares


def effective_count(log_weights: Floats) -> float:
    """Kish's effective sample size."""
    return float(np.exp(2 * log_sum(log_weights) - log_sum(2 * log_weights)))
