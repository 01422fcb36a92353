"""The training baskets' effects and decisions, on as many points as the decisions need."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.checks import rules
from loboo_stan.engines.basket_effect import theta_marginals
from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.program.posterior import ProgramPosterior
from loboo_stan.folds.masking import Known
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.drawn import Weighted
from loboo_stan.numerics.marginals import Tabulated
from loboo_stan.records.posterior import BasketDecision

DECISION_ERROR = 1.5e-4
"""The standard error aimed at, so that a probability is right to within 0.001."""


@dataclass(frozen=True)
class Decided:
    posterior: Posterior
    thetas: list[Weighted]
    decisions: list[BasketDecision]


def decided(variant: Variant, posterior: Posterior) -> Decided:
    known = posterior.fold.training.known
    bounds = effect_bounds(variant, known)

    def precise(j: int, theta: Weighted) -> bool:
        return bounds is None or theta.random_error(bounds[[j]])[0] <= DECISION_ERROR

    def enough(thetas: Sequence[Weighted]) -> bool:
        return all(precise(j, theta) for j, theta in enumerate(thetas))

    def improve(finer: Posterior, last: list[Tabulated]) -> list[Tabulated]:
        return theta_marginals(finer, [t if precise(j, t) else None for j, t in enumerate(last)])

    thetas: list[Weighted]
    if isinstance(posterior, ProgramPosterior):
        thetas = [*posterior.thetas()]
    else:
        posterior, marginals = posterior.settled(theta_marginals, enough, improve)
        thetas = [*marginals]
    cdfs = None if bounds is None else np.hstack([t.cdf(bounds[[j]]) for j, t in enumerate(thetas)])
    return Decided(posterior, thetas, final_decisions(variant, known, cdfs))


def effect_bounds(variant: Variant, known: Known) -> Floats | None:
    """`theta` at each basket's threshold, if there is a final rule and it has one."""
    if (rule := variant.final_rule) is None or rule.threshold is None:
        return None
    return variant.model.sampling_plan(known).effect(rule.threshold[known.rows])


def final_decisions(variant: Variant, known: Known, cdfs: Floats | None) -> list[BasketDecision]:
    """One a basket, if there is a final rule. `cdfs` has two rows: the probabilities below
    `effect_bounds`, and their errors."""
    if (rule := variant.final_rule) is None:
        return []
    found = []
    for j, row in enumerate(known.rows.tolist()):
        threshold, chance, error = None, None, 0.0
        if rule.threshold is not None and cdfs is not None:
            threshold, error = float(rule.threshold[row]), float(cdfs[1, j])
            chance = float(rules.chance_of_beating(cdfs[0, j], rule.better))
        stopped = variant.courses[row].record.stopped if variant.courses else None
        outcome = float(variant.everything.outcome[row])
        met, uncertain = rules.decision(rule, row, outcome, stopped, chance, error)
        found.append(
            BasketDecision(
                basket=variant.labels[row],
                probability=chance,
                mcse={"probability": error},
                threshold=threshold,
                met=met,
                uncertain=uncertain,
                stopped=stopped,
            )
        )
    return found
