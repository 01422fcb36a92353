"""A basket's posterior and its held-out check, from the prediction of its effect by the others.

That prediction times the basket's own likelihood is its posterior. The product's mass is the log
score, which the lattice's evidences also give: how far the two differ checks both grids.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from loboo_stan.engines.quadrature.many_trials.effects import EffectGrid
from loboo_stan.engines.quadrature.many_trials.folds import FoldTable
from loboo_stan.engines.quadrature.many_trials.lattice import Lattice
from loboo_stan.engines.quadrature.many_trials.trials import ManyTrials, Probabilities, Rows
from loboo_stan.numerics.arrays import Floats, Ints
from loboo_stan.numerics.mixtures import WIDENING_ERROR

ENTRIES_AT_ONCE = 100_000


@dataclass(frozen=True)
class _Fits:
    """One fold of every trial. `which` gives each trial's row of the other arrays."""

    which: Ints
    log_evidence: Floats
    error: Floats
    predicted: Floats
    """The masses of a held-out basket's effect on the grid, if they were asked for."""


def by_lattice(trials: ManyTrials, finer: int) -> Probabilities:
    variant, outcome = trials.variant, trials.outcome
    known = variant.everything.known
    lattice = Lattice.covering(variant, outcome, list(dict.fromkeys(trials.held_with)), finer)
    grid = EffectGrid.of(variant, lattice, outcome, finer)
    table = FoldTable(variant, lattice, outcome)

    def fits(wanted: list[Rows], values: Floats) -> dict[Rows, _Fits]:
        folds, marks = list(dict.fromkeys(wanted)), lattice.marks.shape[1]
        log_evidence, means, which = table.averages(folds, values)
        common = log_evidence, lattice.error(means[:, :marks]), means[:, marks:]
        return {held: _Fits(which[:, k], *common) for k, held in enumerate(folds)}

    rest = [tuple(k for k in held if k != j) for j, held in enumerate(trials.held_with)]
    restored = fits([(), *rest], lattice.marks)
    alike = defaultdict(list)
    for j in range(len(known)):
        alike[known.weight[j], known.nex_mean[j], known.nex_sd[j], *known.design[j]].append(j)
    found = Probabilities.blank(outcome.shape)
    for members in alike.values():
        wanted = [held for j in members for held in ((j,), trials.held_with[j])]
        without = fits(
            wanted, np.hstack([lattice.marks, grid.prior_masses(variant, lattice, members[0])])
        )
        for j in members:
            basket = _Basket(grid, trials, j, found)
            basket.estimate(without[j,], restored[()])
            basket.check(without[trials.held_with[j]], restored[rest[j]])
    return found


class _Basket:
    """Fills one column of `found`."""

    def __init__(
        self,
        grid: EffectGrid,
        trials: ManyTrials,
        column: int,
        found: Probabilities,
    ) -> None:
        known, self.endpoint = trials.variant.everything.known, trials.variant.model.endpoint
        self.threshold, self.grid, self.column, self.found = trials.threshold, grid, column, found
        self.size, self.offset = known.size[column], known.offset[column]
        self.eta, self.true_theta = self.offset + grid.theta, trials.true_theta[:, column]
        outcomes, self.row = np.unique(trials.outcome[:, column], return_inverse=True)
        self.outcomes = outcomes[:, None]
        by_node = self.endpoint.log_likelihood(outcomes, self.size, self.eta[:, None])
        self.likelihood = np.exp(by_node.T, order="C")
        at_once = max(ENTRIES_AT_ONCE // len(self.eta), 1)
        self.blocks = [slice(first, first + at_once) for first in range(0, len(trials), at_once)]

    def _update(self, fold: _Fits, restored: _Fits, some: slice) -> tuple[Floats, Floats, Floats]:
        """The prediction, the same given the basket's outcome, and the log score."""
        before, after = fold.which[some], restored.which[some]
        predicted = fold.predicted[before]
        updated = predicted * self.likelihood[self.row[some]]
        updated /= (mass := updated.sum(axis=1))[:, None]
        log_score = restored.log_evidence[after] - fold.log_evidence[before]
        # Widening averages out of a log score, so the checks below cannot see it.
        error = WIDENING_ERROR + np.maximum(fold.error[before], restored.error[after])
        error += np.abs(np.log(mass) - log_score) + np.abs(predicted.sum(axis=1) - 1)
        error += np.abs(updated @ (-1.0) ** self.grid.index)
        errors = self.found.error[some, self.column]
        np.maximum(errors, error, out=errors)
        return predicted, updated, log_score

    def estimate(self, others: _Fits, full: _Fits) -> None:
        endpoint, threshold = self.endpoint, self.threshold
        found, j = self.found, self.column
        for some in self.blocks:
            posterior = self._update(others, full, some)[1]
            found.estimate[some, j] = posterior @ endpoint.inverse_link(self.eta)
            found.below_truth[some, j] = self.grid.below(posterior, self.true_theta[some])
            if threshold is not None:
                found.below_threshold[some, j] = self.grid.below(posterior, threshold[[j]])

    def check(self, fold: _Fits, restored: _Fits) -> None:
        found, j, endpoint = self.found, self.column, self.endpoint
        tail = np.exp(endpoint.log_tail(self.outcomes, self.size, self.eta, np.zeros(1), False))
        for some in self.blocks:
            predicted, _, found.log_score[some, j] = self._update(fold, restored, some)
            found.p_lower[some, j] = np.einsum("tg,tg->t", predicted, tail[self.row[some]])
