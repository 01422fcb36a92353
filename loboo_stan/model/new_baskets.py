"""The plan's new baskets, in a model's terms. No built-in model's fit depends on them."""

import statistics
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from loboo_stan.baskets.table import ControlArms
from loboo_stan.folds.masking import Description, Known
from loboo_stan.model.terms import in_model_terms
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.new_baskets import SIZE, key_for, needed_uses, numeric_keys, typed_new_baskets
from loboo_stan.plan.schema import Model


def new_description(plan: Plan) -> Description:
    """One that states no size has a size of 1, and any control arm is empty."""
    rows = list(typed_new_baskets(plan).values())
    numbers, categories, numeric = {}, {}, numeric_keys(plan)
    for use in needed_uses(plan):
        values = [row[key_for(plan, use.column)] for row in rows]
        if use.is_text or key_for(plan, use.column) not in numeric:
            categories[use.column] = tuple(map(str, values))
        else:
            numbers[use.column] = np.array(values, dtype=float)
    size = np.array([row.get(SIZE, 1.0) for row in rows], dtype=float)
    arm = [
        np.array([row.get(role, 0.0) for row in rows]) for role in endpoint_of(plan).control_roles
    ]
    control = ControlArms(*arm) if arm else None
    return Description(tuple(plan.new_baskets), size, numbers, categories, control)


def new_in_model_terms(plan: Plan, model: Model, new: Description, studied: int) -> Known:
    """Their rows follow the trial's. They get the mean of weights by label."""
    if isinstance(model.exchangeable_weight, Mapping):
        mean = statistics.fmean(model.exchangeable_weight.values())
        model = model.model_copy(update={"exchangeable_weight": mean})
    known = in_model_terms(model, endpoint_of(plan), new)
    return replace(known, rows=studied + known.rows)
