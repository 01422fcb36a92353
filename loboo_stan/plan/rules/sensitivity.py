"""Alternative priors must fit the model that they vary."""

import math
from collections.abc import Iterator

from loboo_stan import limits
from loboo_stan.plan.mistakes import Mistake, quoted, suggestion
from loboo_stan.plan.rules.models import unusable_prior, unusable_priors
from loboo_stan.plan.schema import Plan


def count_alternatives(plan: Plan) -> int:
    if plan.sensitivity is None:
        return 0
    named, grid = len(plan.sensitivity.priors), plan.sensitivity.grid
    if grid is None:
        return named
    axes = (len(grid.mu), len(grid.tau) + len(grid.tau_squared), len(grid.nonexchangeable))
    return named + (math.prod(filter(None, axes)) if any(axes) else 0)


def _count(plan: Plan) -> Iterator[Mistake]:
    if (count := count_alternatives(plan)) > limits.PRIOR_ALTERNATIVES:
        problem = f"{count:,} alternatives are above the limit of {limits.PRIOR_ALTERNATIVES}."
        yield Mistake(("sensitivity",), problem, "List fewer priors.")


def _alternatives(plan: Plan) -> Iterator[Mistake]:
    if (sensitivity := plan.sensitivity) is None:
        return
    name = sensitivity.model or next(iter(plan.models))
    if name not in plan.models:
        problem = f"there is no model {quoted(name)}."
        yield Mistake(("sensitivity", "model"), problem, suggestion(name, plan.models))
        return
    if (structure := plan.models[name].structure) == "program":
        return
    for label, priors in sensitivity.priors.items():
        path = ("sensitivity", "priors", label)
        if all(prior is None for _, prior in priors):
            yield Mistake(path, "changes no prior.", "List the priors that it replaces.")
        yield from unusable_priors(structure, priors, path)
    if sensitivity.grid is not None:
        if not any(axis for _, axis in sensitivity.grid):
            yield Mistake(("sensitivity", "grid"), "is empty.", "List some priors, or remove it.")
        for parameter, axis in sensitivity.grid:
            for index, prior in enumerate(axis):
                place = ("sensitivity", "grid", parameter, index)
                yield from unusable_prior(structure, parameter, prior, place)


RULES = (_count, _alternatives)
