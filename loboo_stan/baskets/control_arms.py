"""Control counts in a table of baskets, or in the plan's constants."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats.grid import folded
from loboo_stan.baskets.protocol import constant_by_row
from loboo_stan.baskets.table import Baskets, ControlArms
from loboo_stan.endpoints import WITH_CONTROL_ARM
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import control_names, headers_by_role, is_constant
from loboo_stan.plan.constants import constants
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import listed
from loboo_stan.plan.rules.arms import ADD_CONTROL_PRIOR

_OF_CONTROLS = re.compile(r"(?<!disease)control|placebo|ctrl|comparator")
_REPEATS_BEYOND_CHANCE = 3


def control_arms(plan: Plan, cells: Cells, values: Mapping[str, Floats]) -> ControlArms | None:
    """From the plan's constants, or else from `values` by role. A design has no events yet."""
    arm = [
        constant_by_row(plan, cells, name)
        if is_constant(plan, name)
        else values.get(role, np.zeros(len(cells)))
        for role, name in zip(endpoint_of(plan).control_roles, control_names(plan), strict=True)
    ]
    return ControlArms(*arm) if arm else None


def check_unread(plan: Plan, cells: Cells) -> None:
    """A table that has a control arm must not pass for a single arm unnoticed."""
    two_arms = WITH_CONTROL_ARM.get(plan.endpoint.type)
    if two_arms is None or endpoint_of(plan).control_roles:
        return
    read = set(map(folded, (*cells.columns, *constants(plan))))
    unread = [name for name in cells.header if folded(name) not in read]
    roles = set(map(folded, two_arms.control_roles))
    if by_role := [name for name in unread if folded(name) in roles]:
        problem = f"the table has a control arm, in {listed(by_role)}, and the plan has none."
        remedy = f"{ADD_CONTROL_PRIOR} To analyse one arm, list those columns in holdout.keep."
        cells.complain(None, None, problem, remedy)
    elif not _OF_CONTROLS.search(folded(headers_by_role(plan)["events"])) and (
        alike := [name for name in unread if _OF_CONTROLS.search(folded(name))]
    ):
        cells.notes.append(
            f"One arm is analysed, and {listed(alike)} of {cells.file} is not read. "
            f"{ADD_CONTROL_PRIOR} Then name the columns for {listed(two_arms.control_roles)}."
        )


def note_shared(cells: Cells, baskets: Baskets) -> None:
    if (control := baskets.control) is None:
        return
    sharing = defaultdict(list)
    for label, outcome, size in zip(baskets.labels, control.outcome, control.size, strict=True):
        if size > 0:
            sharing[outcome, size].append(label)
    enough = min(_REPEATS_BEYOND_CHANCE, len(baskets.labels))
    if alike := [label for labels in sharing.values() if len(labels) >= enough for label in labels]:
        cells.notes.append(
            f"The same control count stands in several baskets: {listed(alike)}. Each is analysed "
            "as a separate control arm. If they are the same patients, their shared error is "
            "ignored, so what the baskets borrow from each other looks more precise than it is."
        )
