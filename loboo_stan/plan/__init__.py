"""The prespecified analysis: reading, validating and locking it."""

from loboo_stan.plan.editor_schema import json_schema
from loboo_stan.plan.examples import template
from loboo_stan.plan.loading import (
    PlanFile,
    from_resolved,
    parse_plan,
    plan_from_mapping,
    resolved,
    with_engine,
)
from loboo_stan.plan.lock import load_plan
from loboo_stan.plan.schema import Plan

__all__ = [
    "Plan",
    "PlanFile",
    "from_resolved",
    "json_schema",
    "load_plan",
    "parse_plan",
    "plan_from_mapping",
    "resolved",
    "template",
    "with_engine",
]
