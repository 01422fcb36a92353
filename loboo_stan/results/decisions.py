"""The training baskets' effects and decisions, on as many points as the decisions need."""

from dataclasses import dataclass

from loboo_stan.checks import rules
from loboo_stan.engines.basket_effect import theta_marginals
from loboo_stan.engines.posterior import Posterior
from loboo_stan.model.terms import per_basket
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.marginals import Tabulated
from loboo_stan.plan.design import Decision
from loboo_stan.records.posterior import BasketDecision

DECISION_ERROR = 1.5e-4
"""The standard error aimed at, so that a probability is right to within 0.001."""


@dataclass(frozen=True)
class Decided:
    posterior: Posterior
    thetas: list[Tabulated]
    decisions: list[BasketDecision]


def decided(rule: Decision | None, variant: Variant, posterior: Posterior) -> Decided:
    if rule is None:
        return Decided(posterior, theta_marginals(posterior), [])
    known = posterior.fold.training.known
    thresholds = per_basket(rule.threshold, variant.description)[known.rows]
    bounds = variant.model.sampling_plan(known).effect(thresholds)

    def enough(thetas: list[Tabulated]) -> bool:
        return all(t.random_error(bounds[[j]])[0] <= DECISION_ERROR for j, t in enumerate(thetas))

    found = Decided(*posterior.settled(theta_marginals, enough), [])
    for j, theta in enumerate(found.thetas):
        below, errors = theta.cdf(bounds[[j]])
        chance, error = float(rules.chance_of_beating(below, rule.better)[0]), float(errors[0])
        found.decisions.append(
            BasketDecision(
                basket=variant.labels[known.rows[j]],
                probability=chance,
                mcse={"probability": error},
                threshold=float(thresholds[j]),
                met=bool(rules.is_met(chance, rule.probability)),
                uncertain=bool(rules.could_cross(chance, rule.probability, error)),
            )
        )
    return found
