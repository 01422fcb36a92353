"""One model's probabilities that baskets beat their thresholds, in many trials part-way through."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.checks.rules import chance_of_beating, could_cross
from loboo_stan.engines.basket_effect import theta_marginals
from loboo_stan.engines.choice import EngineOf
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.engines.quadrature.many_trials.fitting import look_together
from loboo_stan.engines.quadrature.many_trials.grid import SharedGrid
from loboo_stan.engines.quadrature.many_trials.trials import AtLook, LookProbabilities
from loboo_stan.model.design import ProbabilityRule
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.numerics.trapezoid import UnresolvedError

CrossingOf = Callable[
    [int, float, tuple[Floats, Floats]], Callable[[ProbabilityRule], tuple[int, bool]]
]
"""From a basket, its size and every basket's data: a rule's count, and whether it is close."""


@dataclass(frozen=True)
class Judgement:
    """One row a trial and one column a basket. The first two have the rules along a third axis."""

    chance: Floats
    turns: Floats
    """The fewest responders at which the rule would decide as it does for many."""
    uncertain_turn: Bools
    error: Floats
    alone: Ints
    """The trials that had fits of their own."""
    problems: dict[int, str]
    """By trial, why it has no numbers."""


@dataclass(frozen=True)
class Judge:
    variant: Variant
    better: str
    engine_of: EngineOf | None = None
    """Fits each trial alone. Without it, trials share grids under quadrature."""
    crossing: CrossingOf | None = None
    """Given if the counts at which each rule turns are wanted, as a binomial basket's check needs
    them. It finds one for a trial that is fitted alone."""
    grid: SharedGrid | None = None
    """To be tried first."""

    @property
    def with_bounds(self) -> bool:
        return self.crossing is not None

    def __call__(
        self,
        outcome: Floats,
        size: Floats,
        judged: Bools,
        rules: Sequence[ProbabilityRule],
        control: Floats | None = None,
    ) -> Judgement:
        effect = self.variant.model.sampling_plan(self.variant.everything.known).effect
        thresholds = np.column_stack([effect(rule.threshold) for rule in rules])
        levels = None
        if self.with_bounds:  # the map from one to the other is its own inverse
            levels = chance_of_beating(np.array([rule.cut_off for rule in rules]), self.better)
        trials = AtLook(self.variant, outcome, size, judged, thresholds, levels, control=control)
        if self.engine_of is None:
            found, alone = look_together(trials, self.grid)
        else:
            found, alone = LookProbabilities.blank(trials), np.arange(len(trials))
        problems: dict[int, str] = {}
        for twins in trials.take(alone).distinct(judged[alone].astype(int)):
            try:
                _fill(found, alone[twins], trials, self.engine_of or QuadratureEngine)
                self._fill_turns(found, alone[twins], trials, rules)
            except UnresolvedError as error:
                problems |= dict.fromkeys(alone[twins].tolist(), str(error))
        near = could_cross(found.margin.min(axis=2), 0.0, found.error)
        chance = chance_of_beating(found.below_threshold, self.better)
        return Judgement(chance, found.turns, near, found.error, alone, problems)

    def _fill_turns(
        self, found: LookProbabilities, rows: Ints, trials: AtLook, rules: Sequence[ProbabilityRule]
    ) -> None:
        if self.crossing is None or trials.levels is None:
            return
        outcome, size = trials.outcome[rows[0]], trials.size[rows[0]]
        for j in np.flatnonzero(trials.judged[rows[0]]).tolist():
            for k, rule in enumerate(rules):
                count, close = self.crossing(j, size[j], (outcome, size))(rule)
                # Other fits gave the count. It must agree with the one that decides.
                if found.below_threshold[rows[0], j, k] > trials.levels[k]:
                    turns = max(count, outcome[j] + 1)
                else:
                    turns = min(count, outcome[j])
                found.turns[rows, j, k] = turns
                found.margin[rows, j, k] = 0.0 if close or turns != count else 1.0


def unanalysable(variant: Variant) -> list[str]:
    data = variant.everything
    return [
        f"its outcomes cannot be analysed ({problem.rstrip('.')})"
        for y, size in zip(data.outcome, data.known.size, strict=True)
        for _, problem, _ in variant.model.endpoint.row_faults(y, size)
    ]


def _fill(found: LookProbabilities, rows: Ints, trials: AtLook, engine_of: EngineOf) -> None:
    variant = trials.alone(rows[0])
    if problems := unanalysable(variant):
        raise UnresolvedError(problems[0])
    fit = engine_of(variant).start(FULL)()
    if fit.posterior is None:
        raise UnresolvedError(f"a fit at a look: {fit.diagnostics.problems[0]}")
    thetas = theta_marginals(fit.posterior)
    for j in np.flatnonzero(trials.judged[rows[0]]).tolist():
        found.below_threshold[rows, j], errors = thetas[j].cdf(trials.thresholds[j])
        found.error[rows, j] = errors.max()
