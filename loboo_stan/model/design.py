"""A plan's stopping rules and final rule, with one value a basket.

Arrays of many trials have the baskets along their last axis.
"""

from dataclasses import dataclass

import numpy as np

from loboo_stan.folds.masking import Description
from loboo_stan.model.terms import per_basket
from loboo_stan.numerics.arrays import Bools, Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.design import Efficacy, Futility
from loboo_stan.plan.endpoint import endpoint_of


@dataclass(frozen=True)
class ProbabilityRule:
    threshold: Floats
    """On the outcome's scale."""
    cut_off: float


@dataclass(frozen=True)
class Look:
    size: Floats
    responders: Floats | None = None
    """Stop for futility with this many or fewer."""
    futility: ProbabilityRule | None = None
    efficacy: ProbabilityRule | None = None
    observed: str | None = None

    @property
    def needs_fit(self) -> bool:
        return self.futility is not None or self.efficacy is not None

    def stops(
        self, outcome: Floats, for_futility: Floats | None, for_efficacy: Floats | None
    ) -> tuple[Bools, Bools]:
        """Which baskets stop for futility and which for efficacy, from their probabilities of
        beating each rule's threshold. Futility prevails where both rules apply."""
        futile = efficacious = np.zeros(outcome.shape, dtype=bool)
        if self.responders is not None:
            futile = outcome <= self.responders
        if self.futility is not None and for_futility is not None:
            futile = for_futility < self.futility.cut_off
        if self.efficacy is not None and for_efficacy is not None:
            efficacious = (for_efficacy > self.efficacy.cut_off) & ~futile
        return futile, efficacious


@dataclass(frozen=True)
class StoppingRules:
    size: Floats
    """Of a basket that is not stopped. A normal basket's is its standard error, which falls."""
    looks: tuple[Look, ...]
    better: str
    """Of `theta`."""

    @property
    def needs_fit(self) -> bool:
        return any(look.needs_fit for look in self.looks)


@dataclass(frozen=True)
class FinalRule:
    """It has `cut_off` or `responders`. One by count may have no threshold."""

    threshold: Floats | None
    cut_off: float | None
    responders: Floats | None
    better: str
    """Of `theta`."""

    def is_met(self, outcome: Floats | float, chance: Floats | float | None) -> Bools:
        """By baskets that were not stopped."""
        if self.responders is not None:
            return np.greater_equal(outcome, self.responders)
        assert chance is not None and self.cut_off is not None  # the plan's rules see to it
        return np.greater(chance, self.cut_off)


def stopping_rules(plan: Plan, baskets: Description) -> StoppingRules | None:
    if plan.design is None:
        return None

    def by_probability(rule: Futility | Efficacy | None) -> ProbabilityRule | None:
        if rule is None or rule.probability is None:
            return None
        threshold = rule.threshold
        if threshold is None and plan.decision is not None:
            threshold = plan.decision.threshold
        assert threshold is not None  # the plan's rules see to it
        return ProbabilityRule(per_basket(threshold, baskets), rule.probability)

    looks = tuple(
        Look(
            per_basket(look.size, baskets),
            _if_given(look.futility.responders if look.futility else None, baskets),
            by_probability(look.futility),
            by_probability(look.efficacy),
            look.observed,
        )
        for look in plan.design.looks
    )
    return StoppingRules(per_basket(plan.design.size, baskets), looks, _better_theta(plan))


def final_rule(plan: Plan, model: str, baskets: Description) -> FinalRule | None:
    if (rule := plan.decision) is None:
        return None
    threshold, responders = (_if_given(each, baskets) for each in (rule.threshold, rule.responders))
    return FinalRule(threshold, rule.cut_off(model), responders, _better_theta(plan))


def _better_theta(plan: Plan) -> str:
    """A longer median survival is a lower log hazard."""
    higher = plan.decision is None or plan.decision.better == "higher"
    return "higher" if higher == endpoint_of(plan).rising else "lower"


def _if_given(stated: float | str | None, baskets: Description) -> Floats | None:
    return None if stated is None else per_basket(stated, baskets)
