"""What each value of a response column means. A value that nothing accounts for is refused."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from loboo_stan import limits
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.patients.codes import check_spelling, plainly
from loboo_stan.plan.data import NO_OUTCOME, NO_RESPONSE, Patients
from loboo_stan.plan.mistakes import listed, quoted, refuse

CODED, TEXTUAL = "AVAL", "AVALC"

Meaning = Literal["responders", "non_responders", "not_evaluable"]

_STANDARD: dict[Meaning, tuple[str, ...]] = {
    "non_responders": NO_RESPONSE,
    "not_evaluable": NO_OUTCOME,
}
_USUAL_RESPONSES = frozenset({"CR", "PR", "Y", "1"})


@dataclass(frozen=True)
class Response:
    meaning: Meaning
    code: str
    """As the plan or the standard writes it, so that no patient's own text is passed on."""


def classify(cells: Cells, column: str, rules: Patients) -> dict[str, Response]:
    """The response for each value that the column holds."""
    counts = Counter(cells.columns[column])
    _check_column(cells, column, len(counts))
    lists: dict[Meaning, list[str]] = {
        "responders": rules.responders,
        "non_responders": rules.non_responders,
        "not_evaluable": rules.not_evaluable,
    }
    stated = {code: Response(meaning, code) for meaning, codes in lists.items() for code in codes}
    standard = {plainly(c): Response(m, c) for m, codes in _STANDARD.items() for c in codes}
    found = {
        value: response
        for value in counts
        if (response := stated.get(value) or standard.get(plainly(value)))
    }
    # A standard code is in doubt only if the plan gives another meaning to a spelling of it.
    by_plain = {plainly(code): response.meaning for code, response in stated.items()}
    sure = {v for v, r in found.items() if by_plain.get(plainly(v), r.meaning) == r.meaning}
    misspelt = check_spelling(cells, column, (v for v in counts if v not in sure), stated)
    if unknown := {v: n for v, n in counts.items() if v not in found and v not in misspelt}:
        _complain(cells, column, unknown, rules)
    refuse(cells.faults)

    if not any(response.meaning == "responders" for response in found.values()):
        cells.notes.append(
            f"No patient responded: {column} is never {listed(rules.responders)}. "
            "See whether the parameter and these values are the ones that were meant."
        )
    # A slip in a listed `SD` would otherwise hand the real one its standard meaning unseen.
    familiar = {
        *counts,
        *NO_RESPONSE,
        *NO_OUTCOME,
        *_USUAL_RESPONSES.intersection(rules.responders),
    }
    if unused := [code for code in stated if code not in familiar]:
        cells.notes.append(f"The plan lists {listed(unused)} for {column}, which no patient has.")
    return found


def _check_column(cells: Cells, column: str, values: int) -> None:
    if values > limits.RESPONSE_VALUES:
        problem = f"{values:,} different values are above the limit of {limits.RESPONSE_VALUES}."
        cells.complain(None, column, problem, "Name the column of response categories.")
    if column.upper() == CODED and any(cells.columns.get(TEXTUAL, ())):
        problem = "these are codes, and 1 need not mean a response: for BOR, 1 is CR and 2 is PR."
        cells.complain(None, column, problem, f"Use {TEXTUAL}, and list its values as responders.")
    refuse(cells.faults)


def _complain(cells: Cells, column: str, unknown: dict[str, int], rules: Patients) -> None:
    each = ", ".join(f"{quoted(v)} ({n:,} patient{'s' * (n > 1)})" for v, n in unknown.items())
    line = json.dumps([*rules.non_responders, *(v[:60] for v in unknown)], ensure_ascii=False)
    remedy = (
        "Correct any slip or remark. Then list each value in data.patients, under `responders`, "
        f"`not_evaluable` or `non_responders`. "
        f"If each means no response, the line is `non_responders: {line}`."
    )
    row = cells.columns[column].index(next(iter(unknown)))
    cells.complain(row, column, f"the plan does not say how to count {each}.", remedy)
