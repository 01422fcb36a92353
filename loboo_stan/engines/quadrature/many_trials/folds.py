"""Posterior averages over a lattice for every fold of every trial, each distinct fit once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loboo_stan.engines.quadrature.many_trials.grid import SharedGrid
from loboo_stan.engines.quadrature.many_trials.lattice import MOST_ENTRIES, distinct_baskets
from loboo_stan.engines.quadrature.many_trials.trials import Rows, TrialData
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.numerics.trapezoid import UnresolvedError

ENTRIES_AT_ONCE = 130_000
FEWEST_AT_ONCE = 16
LEAST_LOG_WEIGHT = -300.0
"""Underflow is slow."""
MOST_FACTORS = 12

Weighted = Iterator[tuple[Ints, Floats, Floats]]
"""Training sets in blocks: their numbers, and a log scale and a weight at each node for each."""


@dataclass(frozen=True)
class Fits:
    """One fold of many trials. `which` gives each trial's row of the other arrays."""

    which: Ints
    log_evidence: Floats
    error: Floats
    means: Floats
    """Of the values that were asked for."""


class FoldTable:
    """The likelihood at each node of each distinct basket, shared by all trials that have it."""

    def __init__(self, grid: SharedGrid, data: TrialData) -> None:
        self.grid, self.lattice = grid, grid.lattice
        self.distinct, self.rows = distinct_baskets(data)
        count, nodes = len(self.distinct.outcome), len(self.lattice.points)
        self._table, self._discrete = None, data.variant.model.endpoint.discrete
        if count * nodes <= MOST_ENTRIES:
            self._table = grid.log_likelihoods(self.distinct)
        elif self._discrete:  # too costly to compute again for each block
            raise UnresolvedError("it needs too large a table")
        # A sum of random 64-bit tags names a set of baskets in any order.
        self._tags = np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)

    def fits(
        self, folds: Sequence[Rows], values: Floats | None = None, wanted: Bools | None = None
    ) -> dict[Rows, Fits]:
        """With the posterior mean of each column of `values`, which has one row a node.

        `wanted` has one column a fold, and says which trials need it.
        """
        folds, marks = list(dict.fromkeys(folds)), self.lattice.marks
        columns = marks if values is None else np.hstack([marks, values])
        log_evidence, means, which = self._averages(folds, columns, wanted)
        error = self.lattice.error(means[:, : marks.shape[1]])
        common = log_evidence, error, means[:, marks.shape[1] :]
        return {held: Fits(which[:, k], *common) for k, held in enumerate(folds)}

    def _averages(
        self, folds: Sequence[Rows], values: Floats, wanted: Bools | None
    ) -> tuple[Floats, Floats, Ints]:
        tags = self._tags[self.rows]
        total = tags.sum(axis=1)
        names = np.column_stack([total - tags[:, list(held)].sum(axis=1) for held in folds])
        places = np.arange(names.size) if wanted is None else np.flatnonzero(wanted)
        _, first, inverse = np.unique(names.flat[places], return_index=True, return_inverse=True)
        if len(first) * values.shape[1] > MOST_ENTRIES + MOST_ENTRIES // 4:
            raise UnresolvedError("it needs too large a table")
        which, needed = np.zeros(names.shape, dtype=int), np.zeros(names.shape, dtype=bool)
        which.flat[places], needed.flat[places[first]] = inverse, True
        log_evidence, means = np.empty(len(first)), np.empty((len(first), values.shape[1]))
        weighted = self._by_products if self._can_multiply else self._by_logs
        for at, log_scale, weights in weighted(folds, needed, which):
            sums = weights @ values
            mass = sums[:, : self.lattice.marks.shape[1] - 1].sum(axis=1)
            log_evidence[at], means[at] = log_scale + np.log(mass), sums / mass[:, None]
        return log_evidence, means, which

    @cached_property
    def _can_multiply(self) -> bool:
        """Whether a few likelihoods' product keeps, at some node, far clear of underflow."""
        if not self._discrete or self._table is None or self.rows.shape[1] > MOST_FACTORS:
            return False
        table, log_prior = self._table - self._table.max(axis=1)[:, None], self.lattice.log_prior
        least = sum(table[np.unique(column)].min(axis=0) for column in self.rows.T)
        return bool((least + log_prior - log_prior.max()).max() > LEAST_LOG_WEIGHT)

    def _by_products(self, folds: Sequence[Rows], needed: Bools, which: Ints) -> Weighted:
        """Needs no exponential a node, and sorted training sets share their first factors."""
        assert self._table is not None
        peaks, log_prior = self._table.max(axis=1), self.lattice.log_prior
        # The last row is a factor of 1, for the baskets that are held out.
        factors = np.exp(np.vstack([self._table - peaks[:, None], 0 * log_prior]))
        peaks, prior = np.append(peaks, 0.0), np.exp(log_prior - log_prior.max())
        trial, fold = np.nonzero(needed)
        held = np.array([np.isin(np.arange(self.rows.shape[1]), each) for each in folds])
        sets = np.sort(np.where(held[fold], len(peaks) - 1, self.rows[trial]), axis=1)
        sets = sets[:, : (~held).sum(axis=1).max()]
        order = np.lexsort(sets.T[::-1])
        sets, at = sets[order], which[trial, fold][order]
        log_scale = peaks[sets].sum(axis=1) + log_prior.max()
        differs = np.logical_or.accumulate(sets != np.roll(sets, 1, axis=0), axis=1)
        at_once = max(ENTRIES_AT_ONCE // len(prior), FEWEST_AT_ONCE)
        differs[::at_once] = True
        for first in range(0, len(sets), at_once):
            some = slice(first, first + at_once)
            weights, parent = prior[None], np.zeros(len(at[some]), dtype=int)
            for column, new in zip(sets[some].T, differs[some].T, strict=True):
                more = factors[column[new]]
                more *= weights if len(weights) in (1, len(more)) else weights[parent[new]]
                weights, parent = more, new.cumsum() - 1
            yield at[some], log_scale[some], weights

    def _by_logs(self, folds: Sequence[Rows], needed: Bools, which: Ints) -> Weighted:
        """A fold is the whole trial less its own baskets, however many others there are."""
        trials, nodes = np.flatnonzero(needed.any(axis=1)), len(self.lattice.points)
        at_once = max(ENTRIES_AT_ONCE // nodes, FEWEST_AT_ONCE)
        at_once = min(at_once, max(MOST_ENTRIES // (nodes * self.rows.shape[1]), 1))
        for block in np.split(trials, range(at_once, len(trials), at_once)):
            table, rows = self._table, self.rows[block]
            if table is None:
                table = self.grid.log_likelihoods(self.distinct.take(rows.ravel()))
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
                yield which[block[some], number], peak[:, 0], weights
