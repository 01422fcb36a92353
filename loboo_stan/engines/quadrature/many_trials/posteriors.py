"""A basket's posterior and its held-out check, from the prediction of its effect by the others.

That prediction times the basket's own likelihood is its posterior. The product's mass is the log
score, which the lattice's evidences also give: how far the two differ checks both grids.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from loboo_stan.endpoints.counts import CountEndpoint
from loboo_stan.engines.quadrature.many_trials.folds import Fits, FoldTable
from loboo_stan.engines.quadrature.many_trials.grid import SharedGrid
from loboo_stan.engines.quadrature.many_trials.trials import (
    AtLook,
    Found,
    LookProbabilities,
    ManyTrials,
    Probabilities,
    TrialData,
)
from loboo_stan.folds.looks import Looks
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.numerics.arrays import Floats, Ints
from loboo_stan.numerics.mixtures import WIDENING_ERROR

ENTRIES_AT_ONCE = 100_000


def by_lattice(trials: ManyTrials, grid: SharedGrid) -> Probabilities:
    table, found = FoldTable(grid, trials), Probabilities.blank(trials.outcome.shape)
    rest = [tuple(k for k in held if k != j) for j, held in enumerate(trials.held_with)]
    restored = table.fits([(), *rest])
    for members in grid.alike:
        wanted = [held for j in members for held in ((j,), trials.held_with[j])]
        without = table.fits(wanted, grid.prior_masses(members[0]))
        for j in members:
            basket, held = _Basket(table, trials, j, found), trials.held_with[j]
            tails, row, log_share = _lower_tails(trials, basket)
            extremes, kind = _extremes(trials, basket)
            for some in basket.blocks(np.arange(len(trials))):
                predicted, posterior, score = basket.update(without[j,], restored[()], some)
                found.estimate[some, j] = posterior @ basket.mean_outcome
                below = grid.effects.below
                found.below_truth[some, j] = below(posterior, trials.true_theta[some, j])
                if trials.threshold is not None:
                    found.below_threshold[some, j] = below(posterior, trials.threshold[[j]])
                if len(held) > 1:
                    predicted, _, score = basket.update(without[held], restored[rest[j]], some)
                found.log_score[some, j] = score + log_share[row[some]]
                found.p_lower[some, j] = np.einsum("tg,tg->t", predicted, tails[row[some]])
                for into, given in zip((found.p_lowest, found.p_highest), extremes, strict=False):
                    into[some, j] = np.einsum("tg,tg->t", predicted, given[kind[some]])
    return found


def look_by_lattice(trials: AtLook, grid: SharedGrid) -> LookProbabilities:
    table, found = FoldTable(grid, trials), LookProbabilities.blank(trials)
    full = table.fits([()])[()]
    for alike in grid.alike:
        if not (members := [j for j in alike if trials.judged[:, j].any()]):
            continue
        masses = grid.prior_masses(alike[0])
        without = table.fits([(j,) for j in members], masses, trials.judged[:, members])
        for j in members:
            basket, judged = _Basket(table, trials, j, found), np.flatnonzero(trials.judged[:, j])
            shares = grid.effects.shares_below(trials.thresholds[j])
            if trials.levels is not None:
                size = trials.size[judged[0], j]
                every_count = basket.likelihoods(np.arange(size + 1), size).T
            for some in basket.blocks(judged):
                predicted, posterior, _ = basket.update(without[j,], full, some)
                found.below_threshold[some, j] = posterior @ shares.T
                for rule, level in enumerate(() if trials.levels is None else trials.levels):
                    below = (predicted * shares[rule]) @ every_count / (predicted @ every_count)
                    found.set_turns((some, j, rule), below, trials.outcome[some, j], level)
    return found


class _Basket:
    """One column of many trials."""

    def __init__(self, table: FoldTable, data: TrialData, column: int, found: Found) -> None:
        self.column, self.found, self.effects = column, found, table.grid.effects
        self.eta = data.variant.everything.known.offset[column] + self.effects.theta
        own, self.row = np.unique(table.rows[:, column], return_inverse=True)
        self.control = table.distinct.known.control[own]
        self.endpoint = data.variant.model.endpoint.given(self.control)
        self.mean_outcome = self.endpoint.on_error_scale(self.eta)
        self.outcome, self.size = table.distinct.outcome[own], table.distinct.known.size[own]
        self.likelihood = self.likelihoods(self.outcome, self.size)

    def likelihoods(self, outcome: Floats, size: Floats) -> Floats:
        """One row an outcome."""
        return np.exp(self.endpoint.log_likelihood(outcome, size, self.eta[:, None]).T, order="C")

    def blocks(self, trials: Ints) -> Iterator[Ints]:
        at_once = max(ENTRIES_AT_ONCE // len(self.eta), 1)
        return (trials[first : first + at_once] for first in range(0, len(trials), at_once))

    def update(self, fold: Fits, restored: Fits, some: Ints) -> tuple[Floats, Floats, Floats]:
        """The prediction, the same given the basket's outcome, and the log score."""
        before, after = fold.which[some], restored.which[some]
        predicted = fold.means[before]
        updated = predicted * self.likelihood[self.row[some]]
        updated /= (mass := updated.sum(axis=1))[:, None]
        log_score = restored.log_evidence[after] - fold.log_evidence[before]
        # Widening averages out of a log score, so the checks below cannot see it.
        error = WIDENING_ERROR + np.maximum(fold.error[before], restored.error[after])
        error += np.abs(np.log(mass) - log_score) + np.abs(predicted.sum(axis=1) - 1)
        error += np.abs(updated @ (-1.0) ** self.effects.index)
        errors = self.found.error[:, self.column]
        errors[some] = np.maximum(errors[some], error)
        return predicted, updated, log_score


def _lower_tails(trials: ManyTrials, basket: _Basket) -> tuple[Floats, Ints, Floats]:
    """The chance of an outcome or any below it, given the effect, and which row of those each trial
    has. Last, by row, the log of the outcome's probability over that at a fixed size."""
    outcome, size, eta = basket.outcome[:, None], basket.size[:, None], basket.eta
    tails = [np.exp(basket.endpoint.log_tail(outcome, size, eta, np.zeros(1), False))]
    ending, log_shares = trials.ending[:, basket.column], [0.0] * len(outcome)
    used = np.unique(ending[ending >= 0])
    for looks, alike in groupby((trials.endings[each] for each in used), key=itemgetter(0)):
        plan, ranks = WithLooks.of(looks), [rank for _, rank in alike]
        tails.append(np.exp(plan.log_probabilities(eta)).cumsum(axis=1).T[ranks])
        log_shares += plan.log_share[ranks].tolist()
    row = np.where(ending < 0, basket.row, len(outcome) + np.searchsorted(used, ending))
    return np.vstack(tails), row, np.array(log_shares)


def _extremes(trials: ManyTrials, basket: _Basket) -> tuple[list[Floats], Ints]:
    """The chance of the lowest count and of any highest, given the effect, and which row of those
    each trial has."""
    if not isinstance(basket.endpoint, CountEndpoint):
        return [], basket.row
    known = np.column_stack([basket.size, basket.control])
    _, first, kind = np.unique(known, axis=0, return_index=True, return_inverse=True)
    endpoint, size = basket.endpoint.given(basket.control[first]), basket.size[first]
    ends = [0 * size, np.asarray(endpoint.largest(size))]
    found = [
        [np.exp(endpoint.log_likelihood(end, size, basket.eta[:, None]).T)]
        for end in ends
        if np.isfinite(end).all()
    ]
    ending, rows = trials.ending[:, basket.column], dict[Looks, int]()
    row_of_ending = np.zeros(len(trials.endings) + 1, dtype=int)
    for used in np.unique(ending[ending >= 0]).tolist():
        if (looks := trials.endings[used][0]) not in rows:
            rows[looks] = len(first) + len(rows)
            chances = np.exp(WithLooks.of(looks).log_probabilities(basket.eta)[:, [0, -1]])
            for each, column in zip(found, chances.T, strict=True):
                each.append(column)
        row_of_ending[used] = rows[looks]
    row = np.where(ending < 0, kind.ravel()[basket.row], row_of_ending[ending])
    return [np.vstack(each) for each in found], row
