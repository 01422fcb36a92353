"""The responders at each look, from the columns that a design's `observed` name."""

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import Notation, read_given
from loboo_stan.endpoints.counts import count_faults
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import analysed_names
from loboo_stan.plan.constants import listed_baskets
from loboo_stan.plan.design import Look
from loboo_stan.plan.mistakes import nearest, quoted
from loboo_stan.plan.scalars import as_seen

_REMEDY = "Give the responders so far at this look. Leave it empty if the look was not reached."


def look_columns(plan: Plan) -> list[str]:
    looks = plan.design.looks if plan.design else ()
    return [look.observed for look in looks if look.observed is not None]


def sizes_at(plan: Plan, look: Look, labels: list[str]) -> list[float]:
    """Infinite for a basket that the plan does not list, which is refused elsewhere."""
    if not isinstance(look.size, str):
        return [look.size] * len(labels)
    stated = {as_seen(label): given for label, given in listed_baskets(plan).items()}
    return [float(stated.get(as_seen(label), {}).get(look.size, np.inf)) for label in labels]


def note_absent_columns(plan: Plan, cells: Cells) -> None:
    """It is no fault: at an interim analysis, the later looks have not happened."""
    unread = [name for name in cells.header if name.strip() not in cells.columns]
    for name in (name for name in look_columns(plan) if name not in cells.columns):
        hint = f" Is it {quoted(meant)}?" if (meant := nearest(name, unread)) else ""
        cells.notes.append(f"There is no column {quoted(name)}, which a look names.{hint}")


def read_look_counts(
    plan: Plan, cells: Cells, outcome: Floats, size: Floats, notation: Notation
) -> dict[str, Floats]:
    """By column, with NaN where no count is given."""
    found: dict[str, Floats] = {}
    labels = cells.columns[analysed_names(plan)[0]]
    before = [(0.0, 0.0)] * len(cells)
    for look in plan.design.looks if plan.design else ():
        if (name := look.observed) is None:
            continue
        counts = found[name] = read_given(cells, name, notation)
        at = sizes_at(plan, look, labels)
        for row in np.flatnonzero(~np.isnan(counts + outcome + size)).tolist():
            now, end = (counts[row], at[row]), (outcome[row], size[row])
            if problem := _contradiction(before[row], now, end):
                cells.complain(row, name, f"in {quoted(labels[row])}, {problem}", _REMEDY)
            elif at[row] <= size[row]:
                before[row] = now
    return found


def _contradiction(*steps: tuple[float, float]) -> str | None:
    """Between the (responders, patients) of the look before, of this one, and of the end."""
    before, now, end = steps
    for _, problem, _ in count_faults("", now[0]):
        return problem
    if now[1] > end[1]:  # not reached, so a count that was carried forward does no harm
        return f"{now[0]:g} is more than its {end[0]:g} in all." if now[0] > end[0] else None
    if now[0] > now[1]:
        return f"{now[0]:g} responders exceed the look's {now[1]:g} patients."
    for (y, n), (later_y, later_n) in ((before, now), (now, end)):
        if not 0 <= later_y - y <= later_n - n:
            return f"{y:g} of {n:g} cannot become {later_y:g} of {later_n:g}."
    return None
