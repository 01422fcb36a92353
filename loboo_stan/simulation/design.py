"""A plan and its planned baskets, in the terms that every part of a simulation needs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from loboo_stan import limits
from loboo_stan.baskets import Baskets
from loboo_stan.conduct.arrivals import Timing
from loboo_stan.conduct.stages import stage_sizes
from loboo_stan.endpoints import Endpoint
from loboo_stan.engines.choice import refuse_unsupported
from loboo_stan.engines.quadrature.engine import unsupported
from loboo_stan.errors import Fault, InputError
from loboo_stan.folds.masking import Description
from loboo_stan.folds.partitions import Partitions
from loboo_stan.model.design import StoppingRules, stopping_rules
from loboo_stan.model.terms import per_basket
from loboo_stan.model.variants import Variant, planned
from loboo_stan.numerics.arrays import Bools, Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.scenarios import Scenario, by_basket, calibration_scenarios, scenarios
from loboo_stan.plan.simulation import Simulation
from loboo_stan.simulation.enumeration import Enumeration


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
        design = cls(plan, baskets, engines_of(plan, baskets))
        design._refuse_too_large()
        return design

    def _refuse_too_large(self) -> None:
        if self.simulation.exact and "stan" in self.engines.values():
            problem = "simulation.exact: a model is fitted by Stan, whose rates cannot be exact."
            raise InputError(Fault(problem, "Remove `exact`, or use quadrature for every model."))
        if self.simulation.exact and self.enumeration is None:
            problem = f"simulation.exact: there are too many outcomes, above {limits.TRIALS:,}."
            raise InputError(Fault(problem, "Remove `exact`, and the trials will be simulated."))
        patients = len(self.baskets.labels) * self.baskets.size.max()
        if self.simulation.accrual and patients > limits.ACCRUAL_PATIENTS:
            problem = (
                f"simulation.accrual: the baskets times the largest size are {patients:,.0f}, "
                f"above the limit of {limits.ACCRUAL_PATIENTS:,}."
            )
            raise InputError(Fault(problem, "Remove `accrual`."))

    @property
    def simulation(self) -> Simulation:
        assert self.plan.simulation is not None  # `design_baskets` refuses a plan without one
        return self.plan.simulation

    @property
    def endpoint(self) -> Endpoint:
        return endpoint_of(self.plan)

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
        if rule is None or rule.threshold is None:
            return None
        return per_basket(rule.threshold, Description.of(self.baskets))

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        return scenarios(self.plan, len(self.baskets.labels))

    @cached_property
    def calibration_scenarios(self) -> list[str]:
        return calibration_scenarios(self.plan, len(self.baskets.labels))

    @cached_property
    def rules(self) -> StoppingRules | None:
        rules = stopping_rules(self.plan, Description.of(self.baskets))
        return rules and replace(rules, size=self.baskets.size)

    @cached_property
    def sizes(self) -> Floats:
        """One row a look, and last that of the complete baskets."""
        return self.baskets.size[None] if self.rules is None else stage_sizes(self.rules)

    @property
    def checks_know_rules(self) -> bool:
        """As in `run`, other endpoints are predicted at their actual size."""
        return self.rules is not None and self.endpoint.counts_responders

    @cached_property
    def timing(self) -> Timing | None:
        if (accrual := self.simulation.accrual) is None:
            return None
        rate = np.array(by_basket(self.plan, accrual.rate, len(self.baskets.labels)))
        return Timing(rate, accrual.delay, accrual.close or np.inf, accrual.pause)

    @cached_property
    def enumeration(self) -> Enumeration | None:
        """A course costs what a trial does, so fewer courses than trials are quicker."""
        exact, trials = self.simulation.exact, self.simulation.trials
        possible = self.endpoint.counts_responders and self.timing is None
        if "stan" in self.engines.values() or not possible:
            return None
        if not (self.rules is not None if exact is None else exact):
            return None
        looks = () if self.rules is None else self.rules.looks
        return Enumeration.of(looks, self.sizes, limits.TRIALS if exact else trials)

    @property
    def higher_is_better(self) -> bool:
        return self.plan.decision is None or self.plan.decision.better == "higher"

    def is_null(self, truth: Floats) -> Bools:
        """A basket is null when its true value does not beat the threshold."""
        if self.threshold is None:
            return np.zeros(truth.shape, dtype=bool)
        return truth <= self.threshold if self.higher_is_better else truth >= self.threshold
