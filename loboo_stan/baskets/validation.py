"""The rules that every basket-level table meets, wherever it came from.

A bundle's data.csv is held to these too, so they can never be tightened. A new reason to refuse
input belongs with the reader's screening.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from loboo_stan import limits
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.look_counts import read_look_counts
from loboo_stan.baskets.numerals import Notation, read_numbers, readings
from loboo_stan.baskets.protocol import as_listed
from loboo_stan.baskets.table import Baskets, ControlArms
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import Use, analysed_names, control_names
from loboo_stan.plan.constants import uses_of_data
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import UNPRINTABLE, quoted
from loboo_stan.plan.rules.values import category_problems, number_problem, respellings
from loboo_stan.plan.scalars import as_seen


def validated(
    plan: Plan,
    cells: Cells,
    outcome: Floats,
    size: Floats,
    notation: Notation,
    control: ControlArms | None = None,
    descriptives: Mapping[str, Floats] | None = None,
) -> Baskets:
    """Baskets that are sound if `cells.faults` stays empty. NaN marks a refused cell."""
    label, outcome_name, size_name = analysed_names(plan)
    _check_labels(cells, label)
    _check_rows(plan, cells, (outcome_name, size_name), outcome, size)
    if control is not None:
        _check_rows(plan, cells, control_names(plan), control.outcome, control.size)
    numbers, categories = {}, {}
    for use in uses_of_data(plan):
        if use.is_text or not (use.is_number or any(map(readings, cells.columns[use.column]))):
            categories[use.column] = tuple(cells.columns[use.column])
            _check_categories(cells, use)
            continue
        if use.column not in numbers:
            own_column = use.column != size_name
            numbers[use.column] = read_numbers(cells, use.column, notation) if own_column else size
        _check_numbers(plan, cells, use, numbers[use.column])
    at_looks = read_look_counts(plan, cells, outcome, size, notation)
    labels = tuple(cells.columns[label])
    baskets = Baskets(
        labels,
        outcome,
        size,
        numbers,
        categories,
        at_looks=at_looks,
        control=control,
        descriptives=descriptives or {},
    )
    return as_listed(plan, cells, baskets)


def _check_text(cells: Cells, row: int, column: str) -> bool:
    text = cells.columns[column][row]
    if not text:
        cells.complain(row, column, "the cell is empty.", "Fill it in.")
    elif len(text) > limits.LABEL_LENGTH:
        problem = f"the text is longer than the limit of {limits.LABEL_LENGTH} characters."
        cells.complain(row, column, problem, "Shorten it.")
    elif UNPRINTABLE.search(text):
        remedy = "Remove it, or see whether data.encoding is right."
        cells.complain(row, column, f"{quoted(text)} holds a control character.", remedy)
    else:
        return True
    return False


def _check_labels(cells: Cells, column: str) -> None:
    first_rows: dict[str, int] = {}
    for row, label in enumerate(cells.columns[column]):
        first = first_rows.setdefault(as_seen(label), row)
        if _check_text(cells, row, column) and first != row:
            problem = f"the label {quoted(label)} is repeated from row {cells.lines[first]}."
            remedy = (
                "Give each basket one row. If each row is a patient, add data.patients to the plan."
            )
            cells.complain(row, column, problem, remedy)
    if len(cells) > limits.BASKETS:
        problem = f"{len(cells):,} baskets are above the limit of {limits.BASKETS:,}."
        cells.complain(None, column, problem, "See whether this is the column of baskets.")
    elif len(cells) < 2 and not cells.faults:
        problem = f"there {'is one basket' if cells else 'are no baskets'}."
        cells.complain(None, None, problem, "At least two are needed, to predict one from another.")


def harmless_outcome(plan: Plan) -> float:
    """One that goes with any size. It stands in for one that is refused, or not yet known."""
    return 0.0 if endpoint_of(plan).discrete else 1.0


def _check_rows(
    plan: Plan, cells: Cells, columns: Sequence[str], outcome: Floats, size: Floats
) -> None:
    """`columns` are the names of one arm's outcome and size."""
    endpoint, label = endpoint_of(plan), analysed_names(plan)[0]
    names = dict(zip((endpoint.outcome_role, endpoint.size_role), columns, strict=True))
    outcomes = np.where(np.isnan(outcome), harmless_outcome(plan), outcome)
    # With no time at risk, only a size of 0 is harmless.
    least = 0 if endpoint.size_role == "events" else 1
    sizes = np.where(np.isnan(size), np.ceil(np.clip(outcomes, least, 1e9)), size)
    for row, pair in enumerate(zip(outcomes.tolist(), sizes.tolist(), strict=True)):
        for role, problem, remedy in endpoint.row_faults(*pair):
            cells.complain(
                row, names[role], f"in {quoted(cells.columns[label][row])}, {problem}", remedy
            )
    if len(cells) >= 2 and not size.any() and not outcome.any():
        remedy = "See whether this is the right column."
        cells.complain(None, columns[1], "every basket is empty.", remedy)


def check_one_spelling(cells: Cells, column: str) -> None:
    for row, *complaint in respellings(cells.columns[column]):
        cells.complain(row, column, *complaint)


def _check_categories(cells: Cells, use: Use) -> None:
    for index in range(len(cells)):
        _check_text(cells, index, use.column)
    for row, *complaint in category_problems(use, cells.columns[use.column]):
        cells.complain(row, use.column, *complaint)


def _check_numbers(plan: Plan, cells: Cells, use: Use, values: Floats) -> None:
    for row, value in enumerate(values.tolist()):
        if not np.isnan(value) and (problem := number_problem(plan, use, value)):
            cells.complain(row, use.column, *problem)
