"""How many draws a plan gets that names no number."""

from collections.abc import Mapping
from typing import Any

from loboo_stan.plan.schema import Computation, Plan

FEWER_DRAWS = 500
"""Enough for honest diagnostics, where the draws only locate a posterior that is easy to sample."""

Settled = Mapping[str, Any] | None
"""The same plan, resolved, as it was locked or run."""


def with_default_draws(plan: Plan, settled: Settled = None) -> Plan:
    """A plan that was settled with the full number keeps it."""
    computation, usual = plan.computation, Computation()
    easy = plan.holdout.method == "exact" and all(
        model.structure not in ("exnex", "program") and model.effects.dist == "normal"
        for model in plan.models.values()
    )
    if not easy or "draws" in computation.model_fields_set or computation.chains < usual.chains:
        return plan
    if settled is not None and settled["computation"]["draws"] == usual.draws:
        return plan
    fewer = computation.model_copy(update={"draws": FEWER_DRAWS})
    return plan.model_copy(update={"computation": fewer})
