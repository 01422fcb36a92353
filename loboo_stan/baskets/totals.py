"""Rows that sum up the others, and must not become baskets."""

import math
import re

from loboo_stan.baskets.cells import Cells
from loboo_stan.plan.mistakes import quoted, suggestion

_WORDS = "(grand )?totals?|totale|totaal|totalt|overall|sum|summe|gesamt|insgesamt|合計|合计"
_DOUBTFUL_WORDS = "all|sub-? ?total|pooled|combined|summary|mean|average|[fr]e model"
_ENDING = r"( (patients|subjects|baskets|cohorts|studies|groups|population))? ?(\(.*\))?[:*]?"
_TOTAL = re.compile(f"({_WORDS}){_ENDING}", re.IGNORECASE)
_DOUBTFUL = re.compile(f"({_DOUBTFUL_WORDS}){_ENDING}", re.IGNORECASE)
_STARTS_LIKE_TOTAL = re.compile(rf"({_WORDS}|{_DOUBTFUL_WORDS})\b", re.IGNORECASE)
_LEUKAEMIA = re.compile(r"ALL\b")  # acute lymphoblastic: a real basket in oncology

_REMEDY = "List it in data.skip if it is not a basket, or write `skip: []` if every row is one."


def without_listed(cells: Cells, label: str, skip: list[str]) -> Cells:
    labels = cells.columns[label]
    for name in skip:
        if name not in labels:
            problem = f"there is no row {quoted(name)}, which data.skip lists."
            cells.complain(None, label, problem, suggestion(name, labels))
    return _without(
        cells, label, [i for i, name in enumerate(labels) if name in skip], "data.skip lists it"
    )


def without_totals(cells: Cells, label: str, additive: list[list[float]]) -> Cells:
    """Leave out total rows. `additive` holds any columns that a total would sum."""
    labels = cells.columns[label]
    sums = [sum(value for value in column if math.isfinite(value)) for column in additive]
    totals = []
    for row, name in enumerate(labels):
        adds_up = (
            bool(additive)
            and len(labels) > 2
            and all(
                _same_when_rounded(column[row], total - column[row])
                for column, total in zip(additive, sums, strict=True)
            )
        )
        certain = _TOTAL.fullmatch(name)
        likely = certain or (_DOUBTFUL.fullmatch(name) and not _LEUKAEMIA.match(name))
        if (adds_up and (likely or not name)) or (certain and not additive):
            totals.append(row)
        elif likely or (adds_up and _STARTS_LIKE_TOTAL.match(name)):
            doubt = ", but is not the sum of the others" if additive and not adds_up else ""
            cells.complain(row, label, f"{quoted(name)} looks like a summary row{doubt}.", _REMEDY)
        elif adds_up and all(sums):
            cells.notes.append(
                f"The basket {quoted(name)} equals the sum of all the others. "
                "If it is a total, list it in data.skip."
            )
    return _without(cells, label, totals, "it is a total")


def _same_when_rounded(total: float, rest: float) -> bool:
    return total == rest or (not rest.is_integer() and math.isclose(total, rest, rel_tol=0.005))


def _without(cells: Cells, label: str, rows: list[int], reason: str) -> Cells:
    for row in rows:
        name = quoted(cells.columns[label][row])
        cells.notes.append(
            f"Row {cells.lines[row]} of {cells.file}, {name}, is left out: {reason}."
        )
    return cells.select([row not in rows for row in range(len(cells))])
