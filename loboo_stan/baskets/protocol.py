"""Holding a table to the plan's `baskets`: the same labels, their order and their constants."""

import math
from dataclasses import replace

import numpy as np

from loboo_stan.baskets.cells import Cells, to_cell
from loboo_stan.baskets.numerals import readings
from loboo_stan.baskets.table import Baskets, ControlArms
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import analysed_names, column_uses, data_of
from loboo_stan.plan.constants import constants, listed_baskets, numeric_constants
from loboo_stan.plan.mistakes import listed, nearest, quoted
from loboo_stan.plan.scalars import as_seen


def as_listed(plan: Plan, cells: Cells, baskets: Baskets) -> Baskets:
    """`baskets`, which has the rows of `cells`, in the plan's order and with its constants."""
    if plan.baskets is None:
        return baskets
    rows = _rows_by_label(plan, cells)
    if len(rows) < len(plan.baskets):
        return baskets
    order, control = list(rows.values()), baskets.control
    ordered = Baskets(
        tuple(rows),
        baskets.outcome[order],
        baskets.size[order],
        {name: values[order] for name, values in baskets.numbers.items()},
        {name: tuple(values[r] for r in order) for name, values in baskets.categories.items()},
        at_looks={name: values[order] for name, values in baskets.at_looks.items()},
        control=control and ControlArms(control.outcome[order], control.size[order]),
        descriptives={name: values[order] for name, values in baskets.descriptives.items()},
    )
    return with_constants(plan, ordered)


def with_constants(plan: Plan, baskets: Baskets) -> Baskets:
    stated, numeric = constants(plan), numeric_constants(plan)
    as_numbers = numeric | {use.column for use in column_uses(plan) if use.is_number}
    numbers = {n: np.array(list(map(float, v))) for n, v in stated.items() if n in as_numbers}
    categories = {n: tuple(map(str, v)) for n, v in stated.items() if n not in numeric}
    return replace(
        baskets,
        numbers={**numbers, **baskets.numbers},
        categories={**categories, **baskets.categories},
    )


def constant_by_row(plan: Plan, cells: Cells, name: str) -> Floats:
    """A numeric constant for each row, with NaN where the plan has no such basket."""
    stated = {as_seen(label): given[name] for label, given in listed_baskets(plan).items()}
    labels = cells.columns[analysed_names(plan)[0]]
    return np.array([stated.get(as_seen(label), np.nan) for label in labels], dtype=float)


def _rows_by_label(plan: Plan, cells: Cells) -> dict[str, int]:
    column, labels = analysed_names(plan)[0], {as_seen(b): b for b in listed_baskets(plan)}
    rows = {as_seen(label): row for row, label in enumerate(cells.columns[column])}
    absent = [label for seen, label in labels.items() if seen not in rows]
    elsewhere = "list it in data.skip"
    if data_of(plan).patients is not None:
        elsewhere = "leave its patients out with data.patients.population"
    for seen, row in rows.items():
        if seen and seen not in labels:
            remedy = f"Add it there or, if it is not a basket, {elsewhere}."
            if meant := nearest(seen, absent):
                remedy = f"If it is {quoted(meant)}, write both alike."
                absent.remove(meant)
            cells.complain(row, column, f"{quoted(seen)} is not in the plan's `baskets`.", remedy)
    if absent:
        problem = f"no row that is analysed has {listed(absent)}, which `baskets` lists."
        remedy = "See whether the table is complete. If the basket was dropped, take it out there."
        cells.complain(None, column, problem, remedy)
    return {label: rows[seen] for seen, label in labels.items() if seen in rows}


def check_constants(plan: Plan, cells: Cells) -> None:
    """A column that has a constant's name must say what the plan says, in every row."""
    stated = {as_seen(label): given for label, given in listed_baskets(plan).items()}
    labels = cells.columns[analysed_names(plan)[0]]
    for name in (name for name in constants(plan) if name in cells.columns):
        pairs = zip(labels, cells.columns[name], strict=True)
        for (label, text), row in dict(zip(pairs, range(len(cells)), strict=True)).items():
            value = stated.get(as_seen(label), {}).get(name)
            if value is not None and not _agrees(text, value, cells.decimal):
                problem = (
                    f"{quoted(label)} has {quoted(text)} here, "
                    f"and {quoted(to_cell(value))} in the plan's `baskets`."
                )
                cells.complain(row, name, problem, "Correct the wrong one, or remove the column.")


def _agrees(text: str, value: float | str, decimal: str | None) -> bool:
    if isinstance(value, str):
        return as_seen(text) == as_seen(value)
    possible = readings(text)
    numbers = [possible[decimal]] if decimal in possible else possible.values()
    return any(math.isclose(number, value, rel_tol=1e-9) for number in numbers)
