"""A basket's posterior and its held-out check, from the prediction of its effect by the others.

That prediction times the basket's own likelihood is its posterior. The product's mass is the log
score, which the lattice's evidences also give: how far the two differ checks both grids.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np

from loboo_stan.endpoints.counts import CountEndpoint
from loboo_stan.engines.quadrature.many_trials.covariates import predictions_with_covariates
from loboo_stan.engines.quadrature.many_trials.folds import FoldTable, Prediction, Wanted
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
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.numerics.mixtures import WIDENING_ERROR

ENTRIES_AT_ONCE = 100_000
FILTER_CAUTION = 10.0
"""With covariates, an outlier's probabilities can have several times the error of its score."""


def by_lattice(trials: ManyTrials, grid: SharedGrid) -> Probabilities:
    table, found = FoldTable(grid, trials), Probabilities.blank(trials.outcome.shape)
    wanted = [(each, j) for j, held in enumerate(trials.held_with) for each in {(j,), held}]
    without = _predictions(table, wanted, np.ones(trials.outcome.shape, dtype=bool))
    for j, held in enumerate(trials.held_with):
        basket = _Basket(table, trials, j, found)
        tails, row, log_share = _lower_tails(trials, basket)
        extremes, kind = _extremes(trials, basket)
        for some in basket.blocks(np.arange(len(trials))):
            predicted, posterior = basket.update(without[(j,), j], some)
            found.estimate[some, j] = posterior @ basket.mean_outcome
            found.below_truth[some, j] = grid.effects.below(posterior, trials.true_theta[some, j])
            if trials.threshold is not None:
                found.below_threshold[some, j] = grid.effects.below(
                    posterior, trials.threshold[[j]]
                )
            if len(held) > 1:
                predicted, _ = basket.update(without[held, j], some)
            found.log_score[some, j] = without[held, j].log_score[some] + log_share[row[some]]
            found.p_lower[some, j] = np.einsum("tg,tg->t", predicted, tails[row[some]])
            for into, given in zip((found.p_lowest, found.p_highest), extremes, strict=False):
                into[some, j] = np.einsum("tg,tg->t", predicted, given[kind[some]])
    return found


def look_by_lattice(trials: AtLook, grid: SharedGrid) -> LookProbabilities:
    table, found = FoldTable(grid, trials), LookProbabilities.blank(trials)
    wanted = [((j,), j) for j in np.flatnonzero(trials.judged.any(axis=0)).tolist()]
    for (_, j), without in _predictions(table, wanted, trials.judged).items():
        basket, judged = _Basket(table, trials, j, found), np.flatnonzero(trials.judged[:, j])
        shares = grid.effects.shares_below(trials.thresholds[j])
        if trials.levels is not None:
            size = trials.size[judged[0], j]
            every_count = basket.likelihoods(np.arange(size + 1), size).T
        for some in basket.blocks(judged):
            predicted, posterior = basket.update(without, some)
            found.below_threshold[some, j] = posterior @ shares.T
            for rule, level in enumerate(() if trials.levels is None else trials.levels):
                below = (predicted * shares[rule]) @ every_count / (predicted @ every_count)
                found.set_turns((some, j, rule), below, trials.outcome[some, j], level)
    return found


def _predictions(
    table: FoldTable, wanted: Sequence[Wanted], needed: Bools
) -> dict[Wanted, Prediction]:
    if table.lattice.rows:
        return predictions_with_covariates(table, wanted, needed)
    return table.predictions(wanted, needed)


class _Basket:
    """One column of many trials."""

    def __init__(self, table: FoldTable, data: TrialData, column: int, found: Found) -> None:
        self.column, self.found, self.effects = column, found, table.grid.effects
        known = data.variant.everything.known.take([column])
        self.eta, self.weight = known.offset + self.effects.theta, known.weight.item()
        self.caution = FILTER_CAUTION if table.lattice.rows else 1.0
        self.apart = (1 - self.weight) * self.effects.normal_masses(known.nex_mean, known.nex_sd**2)
        own, self.row = np.unique(table.rows[:, column], return_inverse=True)
        self.control = table.distinct.known.control[own]
        self.endpoint = data.variant.model.endpoint.given(self.control)
        self.mean_outcome = self.endpoint.on_error_scale(self.eta)
        self.outcome, self.size = table.distinct.outcome[own], table.distinct.known.size[own]
        self.likelihood = self.likelihoods(self.outcome, self.size)

    @cached_property
    def kinds(self) -> tuple[Ints, Ints]:
        """Of those with one size and control arm: the first of each, and each one's."""
        known = np.column_stack([self.size, self.control])
        _, first, kind = np.unique(known, axis=0, return_index=True, return_inverse=True)
        return first, kind.ravel()

    def likelihoods(self, outcome: Floats, size: Floats) -> Floats:
        """One row an outcome."""
        return np.exp(self.endpoint.log_likelihood(outcome, size, self.eta[:, None]).T, order="C")

    def blocks(self, trials: Ints) -> Iterator[Ints]:
        at_once = max(ENTRIES_AT_ONCE // len(self.eta), 1)
        return (trials[first : first + at_once] for first in range(0, len(trials), at_once))

    def update(self, fold: Prediction, some: Ints) -> tuple[Floats, Floats]:
        """The prediction, and the same given the basket's outcome."""
        predicted = fold.masses[fold.which[some]]
        if self.weight < 1:
            predicted *= self.weight
            predicted += self.apart
        updated = predicted * self.likelihood[self.row[some]]
        updated /= (mass := updated.sum(axis=1))[:, None]
        # Widening averages out of a log score, so the checks below cannot see it.
        error = WIDENING_ERROR + fold.error[some]
        error += np.abs(np.log(mass) - fold.log_score[some]) * self.caution
        error += np.abs(predicted.sum(axis=1) - 1)
        error += np.abs(updated @ (-1.0) ** self.effects.axis.index)
        errors = self.found.error[:, self.column]
        errors[some] = np.maximum(errors[some], error)
        return predicted, updated


def _lower_tails(trials: ManyTrials, basket: _Basket) -> tuple[Floats, Ints, Floats]:
    """The chance of an outcome or any below it, given the effect, and which row of those each trial
    has. Last, by row, the log of the outcome's probability over that at a fixed size."""
    outcome, eta, tails = basket.outcome, basket.eta, [_tails_at_fixed_size(basket)]
    ending, log_shares = trials.ending[:, basket.column], [0.0] * len(outcome)
    used = np.unique(ending[ending >= 0])
    for looks, alike in groupby((trials.endings[each] for each in used), key=itemgetter(0)):
        plan, ranks = WithLooks.of(looks), [rank for _, rank in alike]
        tails.append(np.exp(plan.log_probabilities(eta)).cumsum(axis=1).T[ranks])
        log_shares += plan.log_share[ranks].tolist()
    row = np.where(ending < 0, basket.row, len(outcome) + np.searchsorted(used, ending))
    return np.vstack(tails), row, np.array(log_shares)


def _tails_at_fixed_size(basket: _Basket) -> Floats:
    """Where counts are small, most of those below one have come up too, and their sum is quick."""
    first, kind = basket.kinds
    if basket.endpoint.discrete:
        counts = np.ones(len(first))
        np.maximum.at(counts, kind, basket.outcome + 1)
        if counts.sum() <= 3 * len(kind):
            starts, each = (counts.cumsum() - counts).astype(int), first.repeat(counts.astype(int))
            every = np.concatenate([np.arange(count) for count in counts])
            endpoint = basket.endpoint.given(basket.control[each])
            chances = np.exp(endpoint.log_likelihood(every, basket.size[each], basket.eta[:, None]))
            sums = np.vstack([part.cumsum(axis=0) for part in np.split(chances.T, starts[1:])])
            return sums[starts[kind] + basket.outcome.astype(int)]
    outcome, size = basket.outcome[:, None], basket.size[:, None]
    return np.exp(basket.endpoint.log_tail(outcome, size, basket.eta, np.zeros(1), False))


def _extremes(trials: ManyTrials, basket: _Basket) -> tuple[list[Floats], Ints]:
    """The chance of the lowest count and of any highest, given the effect, and which row of those
    each trial has."""
    if not isinstance(basket.endpoint, CountEndpoint):
        return [], basket.row
    first, kind = basket.kinds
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
    row = np.where(ending < 0, kind[basket.row], row_of_ending[ending])
    return [np.vstack(each) for each in found], row
