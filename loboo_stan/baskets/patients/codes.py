"""Telling when two cells are one value, written in two ways."""

import unicodedata
from collections.abc import Iterable

from loboo_stan.baskets.cells import Cells
from loboo_stan.plan.mistakes import quoted
from loboo_stan.plan.scalars import NUMBER, as_seen

_TRUTHS = {"y": 1.0, "yes": 1.0, "true": 1.0, "n": 0.0, "no": 0.0, "false": 0.0}


def plainly(value: str) -> str | float:
    """The same for `pd` and `PD`, or `0.0` and `0`."""
    return float(value) if NUMBER.fullmatch(value) else as_seen(value).casefold()


def loosely(value: str) -> str | float:
    """The same also for `Y`, `Yes`, `1`, `TRUE` and a full-width `Y`."""
    plain = plainly(unicodedata.normalize("NFKC", value).rstrip("."))
    return _TRUTHS.get(plain, plain) if isinstance(plain, str) else plain


def is_truth(value: str) -> bool:
    return loosely(value) in (0.0, 1.0)


def truth(value: str) -> bool | None:
    return loosely(value) == 1.0 if is_truth(value) else None


def check_spelling(
    cells: Cells, column: str, present: Iterable[str], named: Iterable[str]
) -> set[str]:
    """Values match exactly, so `y` beside `Y` would go uncounted. Returns those complained of."""
    named = dict.fromkeys(named)
    by_loose = {loosely(value): value for value in reversed(named)}
    misspelt = set()
    for value in present:
        if value not in named and (meant := by_loose.get(loosely(value))) is not None:
            problem = f"{quoted(value)} differs from {quoted(meant)} only in how it is written."
            remedy = "Write both alike, or list both in the plan."
            cells.complain(cells.columns[column].index(value), column, problem, remedy)
            misspelt.add(value)
    return misspelt
