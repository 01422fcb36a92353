"""How the other baskets' estimates and decisions move when a fold is dropped."""

import math
from collections.abc import Iterator

import numpy as np

from loboo_stan.checks.rules import chance_of_beating
from loboo_stan.engines.many_effects import medians_and_chances, of_marginal
from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.program.posterior import ProgramPosterior
from loboo_stan.folds.partitions import Group
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats
from loboo_stan.records.posterior import FullFit
from loboo_stan.records.sensitivity import Influence
from loboo_stan.results.decisions import DECISION_ERROR, basket_decision
from loboo_stan.results.summaries import Interval


def influence(
    variant: Variant, group: Group, fold: Posterior, full: FullFit
) -> Iterator[Influence]:
    rule, known = variant.final_rule, fold.fold.training.known
    threshold = None if rule is None or rule.threshold is None else rule.threshold[known.rows]
    bounds = np.zeros(len(known))
    if threshold is not None:
        bounds = variant.model.sampling_plan(known).effect(threshold)

    def effects(posterior: Posterior) -> Floats:
        if isinstance(posterior, ProgramPosterior):
            return np.array(list(map(of_marginal, posterior.thetas(), bounds)))
        return medians_and_chances(posterior, bounds)

    _, found = fold.settled(
        effects, lambda each: threshold is None or each["random"].max() <= DECISION_ERROR
    )
    after = Interval(known.offset + found["median"], found["median_error"])
    after = after.as_outcome(fold.model.endpoint, 0.0)
    order = slice(None, None, 1 if fold.model.endpoint.rising else -1)  # as an interval's ends turn
    columns = known.rows, after.values[order], after.errors[order], found["below"], found["error"]
    for row, median, error, below, chance_error in zip(*(c.tolist() for c in columns), strict=True):
        decision, before = None, full.effects[row]
        if rule is not None and threshold is None:
            decision = basket_decision(variant, rule, row, None, 0.0)
        elif rule is not None:
            chance = float(chance_of_beating(below, rule.better))
            decision = basket_decision(variant, rule, row, chance, chance_error)
        changed = decision is not None and decision.met != full.decisions[row].met
        mcse = {"median": error, "change": math.hypot(error, before.mcse["median"])}
        label = variant.labels[row]
        yield Influence(group.name, label, median, median - before.median, decision, changed, mcse)
