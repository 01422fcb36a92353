"""Predictions from every fold of every trial on one lattice, each distinct fit once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.engines.quadrature.many_trials.baskets import distinct_baskets
from loboo_stan.engines.quadrature.many_trials.grid import SharedGrid
from loboo_stan.engines.quadrature.many_trials.lattice import MOST_ENTRIES
from loboo_stan.engines.quadrature.many_trials.trials import Rows, TrialData
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.numerics.trapezoid import UnresolvedError

ENTRIES_AT_ONCE = 60_000
FEWEST_AT_ONCE = 16
LEAST_LOG_WEIGHT = -300.0
"""Underflow is slow."""

Wanted = tuple[Rows, int]
"""The baskets that are held out, and the one of them that is predicted."""


@dataclass(frozen=True)
class Prediction:
    """Of one basket in many trials."""

    which: Ints
    """Each trial's row of `masses`."""
    masses: Floats
    """Of an exchangeable effect, in the cells of the grid."""
    log_score: Floats
    error: Floats


class FoldTable:
    """The likelihood at each point of each distinct basket, shared by all trials that have it."""

    def __init__(self, grid: SharedGrid, data: TrialData) -> None:
        self.grid, self.lattice = grid, grid.lattice
        self.distinct, self.rows = distinct_baskets(data)
        count, self._table = len(self.distinct.outcome), None
        if data.variant.model.endpoint.discrete:
            if count * len(self.lattice.points) > MOST_ENTRIES:
                raise UnresolvedError("it needs too large a table")
            self._table = grid.log_likelihoods(self.distinct)
        # A sum of random 64-bit tags names a set of baskets in any order.
        self._tags = np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)

    def log_likelihoods(self, trials: Ints) -> tuple[Floats, Ints]:
        """One row a distinct basket of these trials, and which row each of their baskets has."""
        used, rows = np.unique(self.rows[trials], return_inverse=True)
        if self._table is None:
            return self.grid.log_likelihoods(self.distinct.take(used)), rows
        return self._table[used], rows

    def predictions(self, wanted: Sequence[Wanted], needed: Bools) -> dict[Wanted, Prediction]:
        """Without covariates. `needed` says in which trials each basket is."""
        restored = {(held, j): tuple(k for k in held if k != j) for held, j in wanted}
        folds = list(dict.fromkeys(held for held, _ in wanted))
        others = list(dict.fromkeys(restored.values()))
        needs = [needed[:, held].any(axis=1) for held in folds] + [needed.any(axis=1)] * len(others)
        which, log_evidence, error, masses = self._fits(folds, others, np.column_stack(needs))
        found = {}
        for (held, j), rest in restored.items():
            before, after = which[:, folds.index(held)], which[:, len(folds) + others.index(rest)]
            log_score = log_evidence[after] - log_evidence[before]
            found[held, j] = Prediction(
                before, masses, log_score, np.maximum(error[before], error[after])
            )
        return found

    def _fits(
        self, predicting: list[Rows], others: list[Rows], needs: Bools
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """Which fit each fold of each trial is; each fit's log evidence and error; and the masses
        from the first fits, which are those of the `predicting` folds."""
        folds, tags, marks = predicting + others, self._tags[self.rows], self.lattice.marks
        total = tags.sum(axis=1)
        names = np.column_stack([total - tags[:, list(held)].sum(axis=1) for held in folds])
        which, first_use, counts = np.zeros(names.shape, dtype=int), np.zeros_like(needs), [0]
        for part in np.split(np.arange(len(folds)), [len(predicting)]):
            trial, fold = np.nonzero(needs[:, part])
            fold = part[fold]
            _, first, inverse = np.unique(
                names[trial, fold], return_index=True, return_inverse=True
            )
            which[trial, fold], first_use[trial[first], fold[first]] = counts[-1] + inverse, True
            counts.append(counts[-1] + len(first))
        columns = np.hstack([marks, self.grid.prior_masses])
        masses = np.empty((counts[1], self.grid.prior_masses.shape[1]))
        log_evidence, totals = np.empty(counts[2]), np.empty((counts[2], marks.shape[1]))
        for trials, k, log_scale, weights in self._weights(folds, first_use):
            at, sums = which[trials, k], weights @ (columns if k < len(predicting) else marks)
            log_evidence[at], totals[at] = log_scale + np.log(sums[:, 0]), sums[:, : marks.shape[1]]
            if k < len(predicting):
                masses[at] = sums[:, marks.shape[1] :] / sums[:, :1]
        return which, log_evidence, self.lattice.error(totals), masses

    def _weights(
        self, folds: list[Rows], needs: Bools
    ) -> Iterator[tuple[Ints, int, Floats, Floats]]:
        """For some trials and a fold at a time: a log scale, and a weight at each node. A fold is
        the whole trial over its own baskets, however many others there are."""
        trials, nodes = np.flatnonzero(needs.any(axis=1)), len(self.lattice.points)
        at_once = max(ENTRIES_AT_ONCE // nodes, FEWEST_AT_ONCE)
        at_once = min(at_once, max(MOST_ENTRIES // (nodes * self.rows.shape[1]), 1))
        shared = None if self._table is None else _divisors(self._table)
        for block in np.split(trials, range(at_once, len(trials), at_once)):
            table, rows = self._table, self.rows[block]
            if table is None:
                table, rows = self.log_likelihoods(block)
            divisors = _divisors(table) if self._table is None else shared
            log_whole = self.lattice.log_prior + table[rows[:, 0]]
            for column in rows.T[1:]:
                log_whole += table[column]
            scale, whole = scaled(log_whole, 2 * LEAST_LOG_WEIGHT)
            for number in np.flatnonzero(needs[block].any(axis=0)).tolist():
                some, held = np.flatnonzero(needs[block, number]), list(folds[number])
                own = rows[some[:, None], held]
                if not held:
                    log_scale, weights = scale[some], whole[some]
                elif divisors is not None and len(held) == 1:
                    peaks, factors = divisors
                    log_scale, weights = scale[some] - peaks[own[:, 0]], factors[own[:, 0]]
                    np.divide(whole[some], weights, out=weights)
                else:
                    logs = log_whole[some] - table[own].sum(axis=1)
                    log_scale, weights = scaled(logs, LEAST_LOG_WEIGHT)
                yield block[some], number, log_scale, weights


def _divisors(table: Floats) -> tuple[Floats, Floats] | None:
    """Dividing by a likelihood saves an exponential a node, if none is near underflow."""
    return (
        scaled(table, LEAST_LOG_WEIGHT) if np.ptp(table, axis=1).max() < -LEAST_LOG_WEIGHT else None
    )


def scaled(logs: Floats, least: float) -> tuple[Floats, Floats]:
    """Each row's largest, and the exponentials relative to it."""
    peaks = logs.max(axis=1)
    found = logs - peaks[:, None]
    return peaks, np.exp(np.maximum(found, least, out=found), out=found)
