"""How the other baskets' estimates and decisions move when a fold is dropped."""

import math
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from loboo_stan.engines.many_effects import medians_and_chances, of_marginal
from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.program.posterior import ProgramPosterior
from loboo_stan.folds.partitions import Group
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats
from loboo_stan.records.posterior import FullFit
from loboo_stan.records.sensitivity import Influence
from loboo_stan.results.decisions import DECISION_ERROR, effect_bounds, final_decisions
from loboo_stan.results.summaries import Interval


def influence(
    variant: Variant, group: Group, fold: Posterior, full: FullFit
) -> Iterator[Influence]:
    known = fold.fold.training.known
    bounds = effect_bounds(variant, known)
    at = np.zeros(len(known)) if bounds is None else bounds

    def effects(posterior: Posterior) -> Floats:
        if isinstance(posterior, ProgramPosterior):
            return np.array(list(map(of_marginal, posterior.thetas(), at)))
        return medians_and_chances(posterior, at)

    _, found = fold.settled(
        effects, lambda each: bounds is None or each["random"].max() <= DECISION_ERROR
    )
    after = Interval(known.offset + found["median"], found["median_error"])
    after = after.as_outcome(fold.model.endpoint, 0.0)
    order = slice(None, None, 1 if fold.model.endpoint.rising else -1)  # as an interval's ends turn
    columns = known.rows.tolist(), after.values[order].tolist(), after.errors[order].tolist()
    decisions = final_decisions(variant, known, np.stack([found["below"], found["error"]]))
    for row, median, error, decision in zip_longest(*columns, decisions):
        before = full.effects[row]
        changed = decision is not None and decision.met != full.decisions[row].met
        mcse = {"median": error, "change": math.hypot(error, before.mcse["median"])}
        label = variant.labels[row]
        yield Influence(group.name, label, median, median - before.median, decision, changed, mcse)
