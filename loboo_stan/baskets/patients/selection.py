"""Choosing rows by the plan's filters."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import filterfalse

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.patients.codes import check_spelling, is_truth
from loboo_stan.baskets.table import FlowStep
from loboo_stan.plan.data import BLANKS, Filters, choices
from loboo_stan.plan.mistakes import listed, quoted

PARAMETER = "PARAMCD"
_FLAG = re.compile("[A-Z0-9]{2,6}FL", re.IGNORECASE)
"""ADaM's name for a column of Y, N or blank."""
_NOT_A_POPULATION = ("DTH", "DISC")


def population_flags(header: Sequence[str]) -> list[str]:
    """Sponsors name their own populations, so any flag may be one, bar death and withdrawal."""
    names = (name.strip() for name in header)
    return [n for n in names if _FLAG.fullmatch(n) and not n.upper().startswith(_NOT_A_POPULATION)]


def apply_filters(
    cells: Cells, filters: Filters, flow: list[FlowStep], heading: str, *, note_strays: bool = False
) -> Cells:
    """With `note_strays`, a row that is left out for what may be a slip is noted."""
    table = cells
    for column, wanted in choices(filters).items():
        cells.refuse_flaws(column)
        values, accepted = cells.columns[column], _accepted(wanted)
        present = Counter(values)
        _check_values(table, cells, column, wanted, present)
        if note_strays:
            _note_strays(cells, column, wanted, present)
        chosen = cells.select(list(map(accepted.__contains__, values)))
        shown = " or ".join(value or "blank" for value in wanted)
        flow.append(FlowStep(f"{heading}: {column} is not {shown}", len(cells) - len(chosen)))
        cells = chosen
    return cells


def _accepted(wanted: Sequence[str]) -> set[str]:
    return {*wanted, *(BLANKS if "" in wanted else ())}


def _check_values(
    table: Cells, cells: Cells, column: str, wanted: list[str], present: Collection[str]
) -> None:
    """`cells` are the rows of `table` that earlier filters left, and `present` their values."""
    faults, accepted = len(cells.faults), _accepted(wanted)
    others = [value for value in present if value not in accepted]
    check_spelling(cells, column, others, wanted)
    if len(cells.faults) > faults:
        return
    absent = [value for value in wanted if _accepted([value]).isdisjoint(present)]
    if present and len(absent) == len(wanted):
        problem = f"no row that is left has {listed(wanted)}."
        cells.complain(None, column, problem, f"Choose from {listed(present)}.")
    elif never := [v for v in absent if _accepted([v]).isdisjoint(table.columns[column])]:
        remedy = f"Remove it, or choose from {listed(dict.fromkeys(table.columns[column]))}."
        cells.complain(None, column, f"no row has {listed(never)}, which the plan lists.", remedy)
    elif _FLAG.fullmatch(column) and all(map(_fits_a_flag, wanted)):
        for value in filterfalse(_fits_a_flag, others):
            problem = f"{quoted(value)} is neither yes nor no."
            remedy = "Correct it: a flag is Y, N or blank."
            cells.complain(cells.columns[column].index(value), column, problem, remedy)


def _fits_a_flag(value: str) -> bool:
    return value in BLANKS or is_truth(value)


def _note_strays(cells: Cells, column: str, wanted: list[str], present: Counter[str]) -> None:
    """Blanks and values that only one row has. In a flag, a blank or a lone N is ordinary."""
    strays = {v for v, n in present.items() if n == 1 or v in BLANKS} - _accepted(wanted)
    if any(map(is_truth, wanted)) and all(map(_fits_a_flag, present)):
        return
    if strays:
        first = next(row for row, value in enumerate(cells.columns[column]) if value in strays)
        cells.notes.append(
            f"Rows of {cells.file} that are left out because {column} is blank, or has a value "
            f"that no other row has: {sum(present[value] for value in strays):,}, "
            f"from row {cells.lines[first]}. See whether that is a slip."
        )


def has_one_parameter(cells: Cells, key: str) -> bool:
    codes = dict.fromkeys(cells.columns.get(PARAMETER, ()))
    if len(codes) > 1:
        problem = f"the rows hold {len(codes)} parameters: {listed(codes)}."
        cells.complain(None, PARAMETER, problem, f"Choose one in {key}, as in {{PARAMCD: BOR}}.")
    return len(codes) <= 1
