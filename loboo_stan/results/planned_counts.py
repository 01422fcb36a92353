"""A plan's rules as counts, before there are data. A rule that borrows has no such form."""

from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.baskets.protocol import with_constants
from loboo_stan.folds.masking import Description
from loboo_stan.model import variants
from loboo_stan.model.design import ProbabilityRule, StoppingRules, final_rule, stopping_rules
from loboo_stan.plan import Plan
from loboo_stan.plan.constants import listed_baskets, uses_of_data
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.schema import Checks, Holdout
from loboo_stan.records.stopping import LookBounds
from loboo_stan.results.count_bounds import CountBounds, Crossing, look_bounds

EVERY_BASKET = "Every basket"


@dataclass(frozen=True)
class PlannedCounts:
    plan: Plan
    baskets: Baskets
    """Those of the plan, or one that stands for all. A value that the data will give is NaN."""
    rules: StoppingRules

    @classmethod
    def of(cls, plan: Plan) -> "PlannedCounts | None":
        if plan.design is None or not endpoint_of(plan).discrete:
            return None
        labels = tuple(listed_baskets(plan)) or (EVERY_BASKET,)
        none = np.zeros(len(labels))
        later = {use.column: none + np.nan for use in uses_of_data(plan)}
        baskets = with_constants(plan, Baskets(labels, none, none, later))
        rules = stopping_rules(plan, Description.of(baskets))
        assert rules is not None  # there is a design
        return cls(plan, baskets, rules)

    def looks(self) -> list[list[LookBounds]]:
        """By basket and look, under the primary model."""
        under = self._under(next(iter(self.plan.models)))
        found: list[list[LookBounds]] = [[] for _ in self.baskets.labels]
        for look in self.rules.looks:
            for row, own in enumerate(found):
                crossing = self._crossing(under, row, look.size[row], look.futility, look.efficacy)
                own.append(look_bounds(look, row, self.rules.better, crossing))
        return found

    def final(self, model: str) -> list[LookBounds] | None:
        """By basket, the counts of a complete one that meet the final rule, as a bound."""
        rule, sizes = final_rule(self.plan, model, Description.of(self.baskets)), self.rules.size
        if rule is not None and rule.responders is not None:
            pairs = zip(sizes.tolist(), rule.responders.tolist(), strict=True)
            return [LookBounds(size, -1, int(count)) for size, count in pairs]
        if rule is None or rule.threshold is None or rule.cut_off is None:
            return None
        under, met = self._under(model), ProbabilityRule(rule.threshold, rule.cut_off)
        if self._crossing(under, 0, sizes[0], met) is None:
            return None
        end = replace(self.rules.looks[0], size=sizes, responders=None, futility=None, efficacy=met)
        return [
            look_bounds(end, row, rule.better, self._crossing(under, row, size, met))
            for row, size in enumerate(sizes.tolist())
        ]

    def _under(self, name: str) -> CountBounds | None:
        if (model := self.plan.models[name]).structure != "independent":
            return None
        plain = {"holdout": Holdout.model_construct(), "checks": Checks.model_construct()}
        alone = self.plan.model_copy(update=plain | {"models": {name: model}, "sensitivity": None})
        (variant,) = variants.planned(alone, self.baskets)
        known = np.isfinite(variant.everything.known.facts()).all()
        return CountBounds(variant, self.rules.better) if known else None

    def _crossing(
        self, under: CountBounds | None, row: int, size: float, *stated: ProbabilityRule | None
    ) -> Crossing | None:
        if under is None or any(rule and np.isnan(rule.threshold[row]) for rule in stated):
            return None
        return under.crossing(row, float(size), (self.baskets.outcome, self.baskets.size))
