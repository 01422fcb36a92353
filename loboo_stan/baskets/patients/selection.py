"""Choosing rows by flags, and finding each patient's one record."""

from collections.abc import Collection, Iterable, Sequence

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.table import FlowStep
from loboo_stan.plan.data import Filters
from loboo_stan.plan.mistakes import listed, quoted
from loboo_stan.plan.scalars import NUMBER, as_seen

PARAMETER = "PARAMCD"


def _loosely(value: str) -> str | float:
    return float(value) if NUMBER.fullmatch(value) else as_seen(value).casefold().rstrip(".")


def check_spelling(cells: Cells, column: str, present: Iterable[str], named: Iterable[str]) -> None:
    """Values match exactly, so `y` beside `Y`, or `1.0` beside `1`, would go uncounted."""
    named = dict.fromkeys(named)
    by_loose = {_loosely(value): value for value in reversed(named)}
    for value in present:
        if value not in named and (meant := by_loose.get(_loosely(value))) is not None:
            problem = f"{quoted(value)} differs from {quoted(meant)} only in how it is written."
            remedy = "Write both alike, or list both in the plan."
            cells.complain(cells.columns[column].index(value), column, problem, remedy)


def apply_filters(cells: Cells, filters: Filters, flow: list[FlowStep], heading: str) -> Cells:
    for column, allowed in filters.items():
        wanted = [allowed] if isinstance(allowed, str) else allowed
        values, accepted = cells.columns[column], set(wanted)
        present = dict.fromkeys(values)
        check_spelling(cells, column, present, wanted)
        if values and accepted.isdisjoint(present):
            problem = f"no row that is left has {listed(wanted)}."
            cells.complain(None, column, problem, f"Choose from {listed(present)}.")
        chosen = cells.select([value in accepted for value in values])
        flow.append(
            FlowStep(f"{heading}: {column} is not {' or '.join(wanted)}", len(cells) - len(chosen))
        )
        cells = chosen
    return cells


def has_one_parameter(cells: Cells, key: str) -> bool:
    codes = dict.fromkeys(cells.columns.get(PARAMETER, ()))
    if len(codes) > 1:
        problem = f"the rows hold {len(codes)} parameters: {listed(codes)}."
        cells.complain(None, PARAMETER, problem, f"Choose one in {key}, as in {{PARAMCD: BOR}}.")
    return len(codes) <= 1


def check_one_row_each(cells: Cells, column: str, key: str) -> None:
    patients = cells.columns[column]
    distinct = set(patients)
    if "" in distinct:
        cells.complain(patients.index(""), column, "the patient has no identifier.", "Fill it in.")
    if len(distinct) == len(patients):
        return
    first_rows: dict[str, int] = {}
    for row, patient in enumerate(patients):
        if (first := first_rows.setdefault(patient, row)) != row and patient:
            problem = f"the patient {quoted(patient)} is in row {cells.lines[first]} too."
            cells.complain(
                row, column, problem, f"Remove one, or narrow {key} to one row a patient."
            )


def records_of(
    records: Cells, column: str, analysed: Collection[str], everyone: Sequence[str]
) -> Cells:
    """The records of analysed patients. One of somebody who is no subject at all is a fault."""
    patients = records.columns[column]
    strangers = {patient for patient in patients if patient not in analysed}.difference(everyone)
    if strangers:
        row = next(row for row, patient in enumerate(patients) if patient in strangers)
        problem = f"{quoted(patients[row])} is not a subject ({len(strangers):,} such in all)."
        records.complain(
            row, column, problem, "Use files from the same data cut, with the same identifiers."
        )
    return records.select([patient in analysed for patient in patients])
