"""Each patient has one row among the subjects, and at most one among the records."""

import json
from collections.abc import Collection, Sequence
from itertools import islice

from loboo_stan.baskets.cells import Cells
from loboo_stan.plan.mistakes import listed, quoted

_PAIRS_COMPARED = 50
_COLUMNS_NAMED = 3


def check_one_row_each(cells: Cells, column: str, key: str) -> None:
    patients = cells.columns[column]
    distinct = set(patients)
    if "" in distinct:
        cells.complain(patients.index(""), column, "the patient has no identifier.", "Fill it in.")
    if len(distinct) == len(patients):
        return
    first_rows: dict[str, int] = {}
    repeats = (
        (first, row)
        for row, patient in enumerate(patients)
        if (first := first_rows.setdefault(patient, row)) != row and patient
    )
    if not (pairs := list(islice(repeats, _PAIRS_COMPARED))):
        return
    remedy = f"Remove one, or narrow {key} to one row a patient."
    if apart := _told_apart(cells, pairs):
        described = "; ".join(f"{quoted(name)} ({listed(values, 4)})" for name, values in apart)
        example = f"{{{apart[0][0]:.60}: {json.dumps(apart[0][1][0][:60], ensure_ascii=False)}}}"
        remedy = f"The rows differ in {described}. Remove one, or choose in {key}, as in {example}."
        pairs = pairs[:1]
    surplus = len(patients) - len(distinct)
    in_all = f" ({surplus:,} repeated rows in all)" if surplus > len(pairs) else ""
    for first, row in pairs:
        problem = f"the patient {quoted(patients[row])} is in row {cells.lines[first]} too{in_all}."
        cells.complain(row, column, problem, remedy)


def _told_apart(cells: Cells, pairs: list[tuple[int, int]]) -> list[tuple[str, list[str]]]:
    """The columns that the plan ignores and every pair differs in, with their values.

    Those with the fewest values come first, so an assessor is named before a date.
    """
    if cells.whole_rows is None:
        return []
    lines = [(cells.lines[first], cells.lines[second]) for first, second in pairs]
    whole = cells.whole_rows(frozenset(line for pair in lines for line in pair))
    row = {line: index for index, line in enumerate(whole.lines)}
    apart = [
        (name, list(dict.fromkeys(values)))
        for name, values in whole.columns.items()
        if all(values[row[first]] != values[row[second]] for first, second in lines)
    ]
    return sorted(apart, key=lambda column: len(column[1]))[:_COLUMNS_NAMED]


def records_of(
    records: Cells, column: str, analysed: Collection[str], everyone: Sequence[str]
) -> Cells:
    """The records of analysed patients. One of somebody who is no subject at all is a fault."""
    records.refuse_flaws(column)
    patients = records.columns[column]
    is_analysed = list(map(analysed.__contains__, patients))
    others = {patient for patient, known in zip(patients, is_analysed, strict=True) if not known}
    if strangers := others and others.difference(everyone):
        row = next(row for row, patient in enumerate(patients) if patient in strangers)
        problem = f"{quoted(patients[row])} is not a subject ({len(strangers):,} such in all)."
        records.complain(
            row, column, problem, "Use files from the same data cut, with the same identifiers."
        )
    return records.select(is_analysed)
