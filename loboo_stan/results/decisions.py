"""The training baskets' effects and decisions, on as many points as the decisions need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from loboo_stan.checks import rules
from loboo_stan.engines.basket_effect import theta_marginals
from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.program.posterior import ProgramPosterior
from loboo_stan.model.design import FinalRule
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.drawn import Weighted
from loboo_stan.records.posterior import BasketDecision

DECISION_ERROR = 1.5e-4
"""The standard error aimed at, so that a probability is right to within 0.001."""


@dataclass(frozen=True)
class Decided:
    posterior: Posterior
    thetas: list[Weighted]
    decisions: list[BasketDecision]


def decided(variant: Variant, posterior: Posterior) -> Decided:
    rule, known = variant.final_rule, posterior.fold.training.known
    rows = known.rows.tolist()
    if rule is None or rule.threshold is None:
        decisions = [basket_decision(variant, rule, row, None, 0.0) for row in rows] if rule else []
        return Decided(posterior, _thetas(posterior), decisions)
    bounds = variant.model.sampling_plan(known).effect(rule.threshold[rows])

    precise: list[Weighted | None] = []

    def enough(thetas: list[Weighted]) -> bool:
        errors = (theta.random_error(bounds[[j]])[0] for j, theta in enumerate(thetas))
        precise[:] = (
            t if e <= DECISION_ERROR else None for t, e in zip(thetas, errors, strict=True)
        )
        return all(precise)

    found = Decided(*posterior.settled(lambda each: _thetas(each, precise), enough), [])
    for j, theta in enumerate(found.thetas):
        below, errors = theta.cdf(bounds[[j]])
        chance = float(rules.chance_of_beating(below, rule.better)[0])
        found.decisions.append(basket_decision(variant, rule, rows[j], chance, float(errors[0])))
    return found


def _thetas(posterior: Posterior, had: Sequence[Any] = ()) -> list[Weighted]:
    if isinstance(posterior, ProgramPosterior):
        return [*posterior.thetas()]
    return [*theta_marginals(posterior, had)]


def basket_decision(
    variant: Variant, rule: FinalRule, row: int, chance: float | None, error: float
) -> BasketDecision:
    stopped = variant.courses[row].record.stopped if variant.courses else None
    met, uncertain = rules.decision(
        rule, row, float(variant.everything.outcome[row]), stopped, chance, error
    )
    return BasketDecision(
        basket=variant.labels[row],
        probability=chance,
        mcse={"probability": error},
        threshold=None if rule.threshold is None else float(rule.threshold[row]),
        met=met,
        uncertain=uncertain,
        stopped=stopped,
    )
