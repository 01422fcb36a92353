"""What must follow, in the records of new baskets, from the plan and from their other numbers."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from loboo_stan.numerics.marginals import equal_tail_levels
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import conjugate_for, endpoint_of
from loboo_stan.plan.new_baskets import ROBUST_WEIGHT, SIZE, typed_new_baskets
from loboo_stan.predictions.mixture_prior import robust_mixture
from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.held_out import CountProbabilities
from loboo_stan.records.new_baskets import Mixture, NewBasket, RobustMixture
from loboo_stan.workflows.comparison import beyond_rounding
from loboo_stan.workflows.derived.rules import between, each_of, equal, follow

SLACK = 0.002
"""In cumulative probability, for the numerical errors of a quantile and of the distance."""


def of_new_baskets(place: str, plan: Plan, model: ModelResults) -> Iterator[str]:
    if model.failures:
        return
    stated = typed_new_baskets(plan)
    yield from each_of(f"{place}.new_baskets", model.new_baskets, "basket", stated)
    for each, given in zip(model.new_baskets, stated.values(), strict=False):
        where = f"{place}.new_baskets[{each.basket}]"
        yield from follow(where, each, size=given.get(SIZE))
        if each.outcome and isinstance(counts := each.outcome.distribution, CountProbabilities):
            rest = {"beyond": 1 - sum(counts.probabilities), "responders": None, "sizes": None}
            yield from follow(f"{where}.outcome.distribution", counts, **rest)
        if each.mixture is not None:
            weight = float(given[ROBUST_WEIGHT]) if ROBUST_WEIGHT in given else None
            yield from _mixture(f"{where}.mixture", plan, each, each.mixture, weight)


def _mixture(
    place: str, plan: Plan, basket: NewBasket, mixture: Mixture, robust_weight: float | None
) -> Iterator[str]:
    """Unlike mixtures can be equally close, so one is held to the effect that it stands for."""
    conjugate, endpoint, effect = conjugate_for(plan), endpoint_of(plan), basket.effect
    weight, a, b = np.array([(c.weight, c.a, c.b) for c in mixture.components]).reshape(-1, 3).T
    yield from equal(f"the sum of {place}.components[].weight", float(weight.sum()), 1.0)
    robust = robust_mixture(conjugate, mixture.components, robust_weight)
    yield from beyond_rounding(_plain(mixture.robust), _plain(robust), f"{place}.robust")
    with np.errstate(divide="ignore", invalid="ignore"):
        eta = np.sort(endpoint.link(np.array([effect.lower, effect.median, effect.upper])))
        reached = conjugate.cdf(eta[:, None], a, b) @ weight
    allowed = mixture.distance + SLACK
    for at, level, found in zip(eta, equal_tail_levels(plan.checks.interval), reached, strict=True):
        if conjugate.family == "normal" or abs(at) < 25:  # a rate can round to its limit
            name = f"the cumulative probability of {place} at the effect's {level:g} quantile"
            yield from between(name, float(found), level - allowed, level + allowed)


def _plain(record: object) -> object:
    return asdict(record) if isinstance(record, RobustMixture) else None
