"""The baskets of a trial that has no outcomes yet."""

from dataclasses import replace

import numpy as np

from loboo_stan.baskets.protocol import with_constants
from loboo_stan.baskets.reading import data_exists, read_table
from loboo_stan.baskets.table import Baskets, ControlArms
from loboo_stan.baskets.validation import harmless_outcome
from loboo_stan.errors import InputError
from loboo_stan.plan import Plan, PlanFile
from loboo_stan.plan.columns import analysed_names, column_uses, control_names, is_constant
from loboo_stan.plan.constants import planned_sizes, uses_of_data
from loboo_stan.plan.mistakes import listed, refuse
from loboo_stan.plan.rules.labels import design_labels, label_mistakes, numbered
from loboo_stan.plan.scenarios import by_basket


def design_baskets(plan_file: PlanFile) -> Baskets:
    """Baskets whose outcomes mean nothing. The table supplies whatever the plan does not."""
    plan = plan_file.plan
    if plan.simulation is None:
        remedy = "Add it, with `sizes` and `scenarios`."
        raise InputError(plan_file.fault(("simulation",), "is missing.", remedy))
    if (sizes := planned_sizes(plan)) is None and plan.design is not None:
        baskets = read_table(plan_file, None, "labels")
        baskets = replace(baskets, size=np.full(len(baskets.labels), plan.design.size))
    elif sizes is None:
        baskets = read_table(plan_file, None, "sizes")
    else:
        size, size_name = np.array(sizes, dtype=float), analysed_names(plan)[2]
        labels = design_labels(plan)
        planned = with_constants(plan, Baskets(labels or numbered(len(size)), size, size))
        baskets = _described(plan_file, planned, labels is not None)
        uses_size = any(use.column == size_name and not use.is_text for use in column_uses(plan))
        numbers = {**baskets.numbers, **({size_name: size} if uses_size else {})}
        baskets = replace(baskets, size=size, numbers=numbers)
    refuse([plan_file.fault(*m) for m in label_mistakes(plan, baskets.labels, for_design=True)])
    outcome = np.full(len(baskets.labels), harmless_outcome(plan))
    return replace(baskets, outcome=outcome, control=_control_arms(plan, baskets), descriptives={})


def _control_arms(plan: Plan, baskets: Baskets) -> ControlArms | None:
    """Their events are 0, unless the plan's constants give an external count."""
    if plan.simulation is None or not (names := control_names(plan)):
        return None
    count, stated = len(baskets.labels), plan.simulation.control_sizes
    events, size = (name if is_constant(plan, name) else None for name in names)
    outcome = np.array(by_basket(plan, events or 0.0, count))
    if (sizes := size if stated is None else stated) is not None:
        return ControlArms(outcome, np.array(by_basket(plan, sizes, count)))
    assert baskets.control is not None  # the plan's rules see to it
    return ControlArms(outcome, baskets.control.size)


def _described(plan_file: PlanFile, planned: Baskets, has_labels: bool) -> Baskets:
    """The table's baskets, if the design needs their columns or can take their labels."""
    size_name = analysed_names(plan_file.plan)[2]
    needed = dict.fromkeys(
        u.column for u in uses_of_data(plan_file.plan) if u.is_text or u.column != size_name
    )
    if not data_exists(plan_file):
        if needed:
            problem = f"the plan uses the columns {listed(needed)}, and there is no table."
            remedy = "Give them as constants in `baskets`, or in a table. It needs no outcomes."
            raise InputError(plan_file.fault(("data",), problem, remedy))
        return planned
    if has_labels and not needed:
        return planned
    table = read_table(plan_file, None, "labels")
    if table.labels == planned.labels or (
        not has_labels and len(table.labels) == len(planned.labels)
    ):
        return table
    if not needed:
        return planned
    problem = f"does not match the table's baskets, which are {listed(table.labels)}."
    key = ("simulation", "labels" if has_labels else "sizes")
    raise InputError(plan_file.fault(key, problem, "Give one for each, in the table's order."))
