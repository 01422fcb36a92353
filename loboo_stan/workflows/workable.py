"""A design must let a basket reach its end, which only the rules as counts can show."""

from loboo_stan.errors import Fault
from loboo_stan.plan import PlanFile
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import quoted


def unworkable_design(plan_file: PlanFile) -> list[Fault]:
    plan = plan_file.plan
    if plan.design is None or not endpoint_of(plan).counts_responders:
        return []
    from loboo_stan.model.course import as_looks
    from loboo_stan.model.sampling_plan import WithLooks
    from loboo_stan.results.planned_counts import PlannedCounts

    if (counts := PlannedCounts.of(plan)) is None:
        return []
    for row, bounds in enumerate(counts.looks()):
        last = int(WithLooks.of(as_looks(bounds, counts.rules.size[row])).look.max())
        if last < len(bounds):
            which = quoted(counts.baskets.labels[row]) if plan.baskets else "every basket"
            problem = f"under the primary model it stops {which}, whatever the responders."
            remedy = "Loosen the rule, or look later."
            return [plan_file.fault(("design", "looks", last), problem, remedy)]
    return []
