"""Which basket each subject is in."""

import re

import numpy as np

from loboo_stan import limits
from loboo_stan.baskets.basket_rows import known_columns
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.protocol import check_constants
from loboo_stan.baskets.validation import check_one_spelling
from loboo_stan.numerics.arrays import Ints
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import headers_by_role
from loboo_stan.plan.constants import listed_baskets
from loboo_stan.plan.data import BLANKS
from loboo_stan.plan.mistakes import listed, quoted, refuse

_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_LIST_THEM = "If it is a basket, list the baskets in the plan's `baskets`."


def group(plan: Plan, subjects: Cells) -> tuple[Ints, Cells]:
    """Each subject's basket, numbered in order of appearance, and each basket's first row."""
    column = headers_by_role(plan)["basket"]
    labels = subjects.columns[column]
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    if len(numbers) > limits.BASKETS:
        problem = f"{len(numbers):,} baskets are above the limit of {limits.BASKETS:,}."
        subjects.complain(None, column, problem, "See whether this is the column of baskets.")
        refuse(subjects.faults)
    basket = np.fromiter(map(numbers.__getitem__, labels), int, len(labels))
    _, first_rows, sizes = np.unique(basket, return_index=True, return_counts=True)
    is_first = np.zeros(len(basket), dtype=bool)
    is_first[first_rows] = True
    basket_rows = subjects.select(is_first.tolist())
    check_one_spelling(basket_rows, column)
    _check_labels(plan, basket_rows, column, sizes.tolist())
    check_constants(plan, subjects)
    for name in known_columns(plan):
        firsts = dict(zip(numbers, basket_rows.columns[name], strict=True))
        for row, (label, value) in enumerate(zip(labels, subjects.columns[name], strict=True)):
            if firsts.get(label, value) != value:
                problem = f"the basket {quoted(label)} has {listed([firsts.pop(label), value])}."
                subjects.complain(
                    row, name, problem, "A model can use only what is the same throughout a basket."
                )
    return basket, basket_rows


def _check_labels(plan: Plan, basket_rows: Cells, column: str, sizes: list[int]) -> None:
    """A missing value, a slip or a remark would make a basket of its own."""
    labels, stated, alone = basket_rows.columns[column], listed_baskets(plan), []
    for row, (label, size) in enumerate(zip(labels, sizes, strict=True)):
        if label in stated:
            continue
        if label in BLANKS or _SPREADSHEET_ERROR.fullmatch(label):
            found = f"is {quoted(label)}" if label else "is empty"
            problem = f"the cell {found}, so {size:,} of the patients have no basket."
            remedy = "Fill it in, or leave them out of the population."
            basket_rows.complain(row, column, problem, f"{remedy} {_LIST_THEM * bool(label)}")
        elif size == 1 and not stated:
            alone.append(label)
            if base := next((other for other in labels if _annotates(label, other)), None):
                problem = f"one patient has {quoted(label)}, like {quoted(base)} with a remark."
                basket_rows.complain(row, column, problem, f"Remove the remark. {_LIST_THEM}")
    if alone:
        basket_rows.notes.append(
            f"Baskets of one patient, which a slip in {column} would also make: {listed(alone)}. "
            "List the baskets in the plan's `baskets` to rule that out."
        )


def _annotates(label: str, other: str) -> bool:
    return bool(other) and label.startswith(other) and label[len(other) :][:1] in tuple(" ,;:*?(")
