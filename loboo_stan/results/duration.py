"""Roughly how long a Stan run will take, from the sizes of its fits. No outcome is looked at."""

from collections.abc import Iterable

from loboo_stan.engines.stan import ladder
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.plan import Plan

LONG = 600.0
"""Seconds."""
FIT_SECONDS, ITERATION_SECONDS, GROWTH = 0.12, 2e-6, 1.13
"""Fitted to the timings in docs/performance.md. An iteration's cost is for one basket, and grows
as this power of their number."""
FIXED_BASKETS = 8
"""What an iteration costs besides its baskets."""
EXNEX, HEAVY_TAILS, CONTROL_ARMS = 5.0, 1.5, 2.0
"""Each multiplies the cost, as measured on folds of 60 baskets."""


def warning(plan: Plan, variants: Iterable[Variant], jobs: int) -> str | None:
    if (seconds := sum(_seconds(plan, variant) for variant in variants) / jobs) <= LONG:
        return None
    length = f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
    built_in = all(model.program is None for model in plan.models.values())
    ways = ["`--engine quadrature`"] * built_in
    ways += ["`holdout.method: psis`"] * (built_in and plan.holdout.method == "exact")
    ways += ["fewer `computation.draws`", "more cores"]
    return f"Stan may take about {length} on this plan. Quicker ways: {', '.join(ways)}."


def _seconds(plan: Plan, variant: Variant) -> float:
    structure, baskets = variant.stated.structure, len(variant.labels)
    refits = plan.holdout.method == "exact" and structure != "independent"
    cost = EXNEX if structure == "exnex" else 1.0
    cost *= HEAVY_TAILS if variant.stated.effects.df else 1.0
    cost *= CONTROL_ARMS if variant.model.endpoint.control_roles else 1.0
    total = 0.0
    for group in [FULL, *(variant.partitions.groups() if refits else ())]:
        training = baskets - len(group.rows)
        first = ladder.rungs(plan.computation, training, len(group.rows))[0]
        iterations = plan.computation.chains * (first.warmup + first.draws)
        each = ITERATION_SECONDS * (training + FIXED_BASKETS) ** GROWTH
        total += FIT_SECONDS + cost * iterations * each
    return total
