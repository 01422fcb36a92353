"""A plan and its planned baskets, in the terms that every part of a simulation needs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.endpoints import ENDPOINTS, Endpoint
from loboo_stan.engines.choice import refuse_unsupported
from loboo_stan.engines.quadrature.engine import unsupported
from loboo_stan.folds.masking import Description
from loboo_stan.folds.partitions import Partitions
from loboo_stan.model.terms import per_basket
from loboo_stan.model.variants import Variant, planned
from loboo_stan.numerics.arrays import Bools, Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.simulation import Simulation


def engines_of(plan: Plan, baskets: Baskets) -> dict[str, str]:
    """Quadrature wherever it applies, unless the plan names an engine."""
    variants = planned(plan, baskets)
    if "engine" not in plan.computation.model_fields_set:
        return {v.name: "stan" if unsupported(v.model) else "quadrature" for v in variants}
    if plan.computation.engine == "quadrature":
        refuse_unsupported(variants)
    return dict.fromkeys(plan.models, plan.computation.engine)


@dataclass(frozen=True)
class Design:
    plan: Plan
    baskets: Baskets
    engines: dict[str, str]
    """By model."""

    @classmethod
    def of(cls, plan: Plan, baskets: Baskets) -> "Design":
        return cls(plan, baskets, engines_of(plan, baskets))

    @property
    def simulation(self) -> Simulation:
        assert self.plan.simulation is not None  # `design_baskets` refuses a plan without one
        return self.plan.simulation

    @property
    def endpoint(self) -> Endpoint:
        return ENDPOINTS[self.plan.endpoint.type]

    @property
    def audited(self) -> int:
        """How many trials of each scenario Stan refits for the models that quadrature fits."""
        wanted = min(self.simulation.audit, self.simulation.trials)
        return wanted if "quadrature" in self.engines.values() else 0

    @cached_property
    def variants(self) -> dict[str, Variant]:
        """The models, each with the folds of `holdout` and no others."""
        variants = planned(self.plan, self.baskets)
        headline = variants[0].partitions.headline
        folds = Partitions(headline, headline, ())
        return {v.name: replace(v, partitions=folds, influence=False) for v in variants}

    @cached_property
    def threshold(self) -> Floats | None:
        rule = self.plan.decision
        return None if rule is None else per_basket(rule.threshold, Description.of(self.baskets))

    @property
    def higher_is_better(self) -> bool:
        return self.plan.decision is None or self.plan.decision.better == "higher"

    def is_null(self, truth: Floats) -> Bools:
        """A basket is null when its true value does not beat the threshold."""
        if self.threshold is None:
            return np.zeros(truth.shape, dtype=bool)
        return truth <= self.threshold if self.higher_is_better else truth >= self.threshold
