"""What each use asks of a basket's value, whether a constant or a data column gives it."""

from collections.abc import Iterator, Sequence

from loboo_stan import limits
from loboo_stan.plan.columns import Use
from loboo_stan.plan.data import BLANKS
from loboo_stan.plan.mistakes import dotted, quoted, suggestion
from loboo_stan.plan.rules.models import range_problem
from loboo_stan.plan.scalars import as_seen
from loboo_stan.plan.schema import Plan

Complaint = tuple[int | None, str, str]
"""The row, if it is about one, then the problem and the remedy."""


def number_problem(plan: Plan, use: Use, value: float) -> tuple[str, str] | None:
    if abs(value) > limits.MAGNITUDE:
        return f"{value:g} is beyond ±1e50.", "Change the units."
    if use.purpose == "weight" and not 0 <= value <= 1:
        return f"{value:g} is not a weight.", "Give 0 to 1."
    if use.purpose == "sd" and value <= 0:
        return f"{value:g} is not a standard deviation.", "It must be above 0."
    return range_problem(plan, value) if use.purpose in ("reference", "threshold") else None


def respellings(values: Sequence[str]) -> Iterator[Complaint]:
    """`Lung` beside `lung` would split one basket or group in two."""
    spellings: dict[str, str] = {}
    for row, value in enumerate(values):
        if (first := spellings.setdefault(as_seen(value).casefold(), value)) != value:
            problem = f"{quoted(value)} differs from {quoted(first)} only in case or spaces."
            yield row, problem, "Write it in one way."


def category_problems(use: Use, values: Sequence[str]) -> Iterator[Complaint]:
    for row, value in enumerate(values):
        if value and value in BLANKS and use.purpose == "program":
            yield row, "the value is missing.", "Fill it in."
        if value and use.levels and value not in use.levels:
            problem = f"the level {quoted(value)} is not listed in {dotted(use.path)}.levels."
            yield row, problem, suggestion(value, use.levels)
    if use.purpose in ("group", "program"):
        yield from respellings(values)
    if use.purpose == "group" and len(set(values)) == 1:
        problem = "every basket is in one group, so nothing is left to predict it from."
        yield None, problem, "holdout.by needs at least two groups."
