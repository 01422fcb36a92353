"""Posterior averages over a lattice for every fold of every trial, each distinct fit once."""

from collections.abc import Sequence

import numpy as np

from loboo_stan.engines.quadrature.many_trials.lattice import (
    MOST_ENTRIES,
    Lattice,
    distinct_baskets,
)
from loboo_stan.engines.quadrature.many_trials.trials import Rows
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats, Ints
from loboo_stan.numerics.trapezoid import UnresolvedError

ENTRIES_AT_ONCE = 130_000
FEWEST_AT_ONCE = 16
LEAST_LOG_LIKELIHOOD = -1e6
"""So that taking one basket's term from a trial's total leaves the rest its digits."""
LEAST_LOG_WEIGHT = -300.0
"""Underflow is slow."""


class FoldTable:
    """The likelihood at each node of each distinct basket, shared by all trials that have it."""

    def __init__(self, variant: Variant, lattice: Lattice, outcome: Floats) -> None:
        self.model, self.lattice = variant.model, lattice
        self.distinct, self.rows = distinct_baskets(variant, outcome)
        count, nodes = len(self.distinct.outcome), len(lattice.points)
        self._table = None
        if count * nodes <= MOST_ENTRIES:
            self._table = self._log_likelihoods(np.arange(count))
        elif self.model.endpoint.discrete:  # too costly to compute again for each block
            raise UnresolvedError("it needs too large a table")
        # A sum of random 64-bit tags names a set of baskets in any order.
        self._tags = np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)

    def _log_likelihoods(self, rows: Ints) -> Floats:
        found = np.empty((len(rows), len(self.lattice.points)))
        at_once = max(ENTRIES_AT_ONCE // found.shape[1], 1)
        for first in range(0, len(rows), at_once):
            some = self.distinct.take(rows[first : first + at_once])
            found[first : first + at_once] = self.model.log_marginal(some, self.lattice.points)
        return np.maximum(found, LEAST_LOG_LIKELIHOOD, out=found)

    def averages(self, folds: Sequence[Rows], values: Floats) -> tuple[Floats, Floats, Ints]:
        """For each distinct training set: its log evidence, and the posterior mean of each column
        of `values`. Last, which of the sets each trial has in each fold."""
        tags = self._tags[self.rows]
        total = tags.sum(axis=1)
        names = np.column_stack([total - tags[:, list(held)].sum(axis=1) for held in folds])
        _, first, which = np.unique(names, return_index=True, return_inverse=True)
        which, needed = which.reshape(names.shape), np.zeros(names.shape, dtype=bool)
        needed.flat[first] = True
        log_evidence, means = np.empty(len(first)), np.empty((len(first), values.shape[1]))
        trials = np.flatnonzero(needed.any(axis=1))
        at_once = max(ENTRIES_AT_ONCE // len(values), FEWEST_AT_ONCE)
        at_once = min(at_once, max(MOST_ENTRIES // (len(values) * self.rows.shape[1]), 1))
        for block in np.split(trials, range(at_once, len(trials), at_once)):
            table, rows = self._table, self.rows[block]
            if table is None:
                table = self._log_likelihoods(rows.ravel())
                rows = np.arange(rows.size).reshape(rows.shape)
            log_full = self.lattice.log_prior + table[rows[:, 0]]
            for column in rows.T[1:]:
                log_full += table[column]
            for number in np.flatnonzero(needed[block].any(axis=0)).tolist():
                some = needed[block, number]
                weights = log_full[some]
                for j in folds[number]:
                    weights -= table[rows[some, j]]
                weights -= (peak := weights.max(axis=1, keepdims=True))
                np.exp(np.maximum(weights, LEAST_LOG_WEIGHT, out=weights), out=weights)
                mass, at = weights.sum(axis=1, keepdims=True), which[block[some], number]
                log_evidence[at], means[at] = (peak + np.log(mass))[:, 0], weights @ values / mass
        return log_evidence, means, which
