"""Predictions from every fold of every trial, where covariates give each basket its own centre."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage, special

from loboo_stan.engines.quadrature.many_trials.folds import FoldTable, Prediction, Wanted, scaled
from loboo_stan.engines.quadrature.many_trials.lattice import LEAST_LOG_LIKELIHOOD, Lattice
from loboo_stan.numerics.arrays import Bools, Floats

TRIALS_AT_ONCE = 32
ENTRIES_AT_ONCE = 4_000_000
_INTERPOLATION_ERROR = 1e-3 * special.binom(8, np.arange(9)) * (-1.0) ** np.arange(9)
"""Midway between nodes, from the eighth difference."""
LEAST_EVIDENCE = 1e-250
"""Smaller products are too near underflow."""
FOLD_MARKS = 3
"""A fold is smoother than its whole trial, so it is checked only for its range and for `tau`."""


def predictions_with_covariates(
    table: FoldTable, wanted: Sequence[Wanted], needed: Bools
) -> dict[Wanted, Prediction]:
    """A basket has masses only in the trials where it is `needed`."""
    grid, lattice, (trials, baskets) = table.grid, table.grid.lattice, table.rows.shape
    every = list(dict.fromkeys([*(((j,), j) for j in range(baskets)), *wanted]))
    masses = {
        j: np.vstack([each.filtered(grid.prior_masses[at], j) for _, at, each in lattice.rows])
        for j in {j for _, j in wanted}
    }
    within_rows = np.zeros(len(lattice.points))
    for _, at, _ in lattice.rows:
        within_rows[at][4:-4] = 1.0
    predicted = np.empty((len(wanted), trials, grid.prior_masses.shape[1]))
    log_score, error = np.empty((2, len(every), trials))
    largest = max(len(lattice.points), *(nodes.stop - nodes.start for nodes, _, _ in lattice.rows))
    at_once = min(TRIALS_AT_ONCE, max(ENTRIES_AT_ONCE // (largest * len(every)), 1))
    for first in range(0, trials, at_once):
        some = np.arange(first, min(first + at_once, trials))
        log_table, rows = table.log_likelihoods(some)
        peaks, factors = scaled(log_table, LEAST_LOG_LIKELIHOOD)
        weights, marks, whole = _sums(lattice, factors[rows.T].swapaxes(1, 2).copy(), every)
        # What interpolation and the floor can do to each likelihood, as a share of the evidence.
        doubt = ndimage.correlate1d(factors, _INTERPOLATION_ERROR) * within_rows
        doubt += factors * (log_table < peaks[:, None] + LEAST_LOG_LIKELIHOOD)
        shared = np.abs(np.einsum("jkt,tjk->jt", weights[:baskets], doubt[rows])).sum(axis=0)
        shared += LEAST_EVIDENCE
        for k, (_, j) in enumerate(every):
            score = np.einsum("kt,tk->t", weights[k], factors[rows[:, j]]) / marks[k, 0]
            log_score[k, some] = np.log(score) + peaks[rows[:, j]]
            error[k, some] = np.maximum(lattice.error(whole.T), lattice.error(marks[k].T))
            error[k, some] += shared / whole[0]
        for into, each in zip(predicted, wanted, strict=True):
            k, j = every.index(each), each[1]
            use = slice(None) if needed[some, j].all() else needed[some, j]  # to save a copy
            into[some[use]] = weights[k].T[use] @ masses[j] / marks[k, 0, use, None]
    return {
        each: Prediction(np.arange(trials), into, log_score[k], error[k])
        for each, into, k in zip(wanted, predicted, map(every.index, wanted), strict=True)
    }


def _sums(
    lattice: Lattice, factors: Floats, wanted: Sequence[Wanted]
) -> tuple[Floats, Floats, Floats]:
    """From likelihoods by basket, centre and trial: each fold's weights at the centres of the
    basket that it predicts, its sums of the marks, and those of the whole trial."""
    trials = factors.shape[2]
    prior = np.exp(lattice.log_prior - lattice.log_prior.max())
    weights = np.empty((len(wanted), *factors.shape[1:]))
    marks = np.zeros((len(wanted) + 1, lattice.marks.shape[1], trials))
    for nodes, at, centres in lattice.rows:
        each = [to @ own[at] for to, own in zip(centres.to_nodes, factors, strict=True)]
        whole = prior[nodes, None] * each[0]
        for factor in each[1:]:
            whole *= factor
        marks[-1] += lattice.marks[nodes].T @ whole
        for k, (held, j) in enumerate(wanted):
            fold = whole / each[held[0]]
            for other in held[1:]:
                fold /= each[other]
            weights[k, at] = centres.from_nodes[j] @ fold
            marks[k, :FOLD_MARKS] += lattice.marks[nodes, :FOLD_MARKS].T @ fold
    return weights, marks[:-1], marks[-1]
