"""The bundle's data.csv: the baskets as analysed, read back to the bit."""

import csv
import io
from itertools import islice

import numpy as np

from loboo_stan import limits
from loboo_stan.baskets.cells import Cells, to_cell
from loboo_stan.baskets.look_counts import look_columns
from loboo_stan.baskets.numerals import Notation, read_given, read_numbers
from loboo_stan.baskets.protocol import check_constants
from loboo_stan.baskets.spreadsheet import as_text, from_text
from loboo_stan.baskets.table import Baskets, ControlArms
from loboo_stan.baskets.validation import validated
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import (
    analysed_names,
    column_uses,
    control_names,
    descriptive_names,
    stored_outcome_name,
)
from loboo_stan.plan.mistakes import listed, refuse

_FILE = "data.csv"


def _header(plan: Plan) -> list[str]:
    used = sorted(use.column for use in column_uses(plan))
    label, _, size = analysed_names(plan)
    analysed = [label, stored_outcome_name(plan), size, *control_names(plan)]
    return list(dict.fromkeys([*analysed, *used, *look_columns(plan), *descriptive_names(plan)]))


def to_csv(plan: Plan, baskets: Baskets) -> bytes:
    label, _, size = analysed_names(plan)
    optional = (*control_names(plan), *look_columns(plan), *descriptive_names(plan))
    numbers = {name: np.full(len(baskets.labels), np.nan) for name in optional}
    numbers |= {**baskets.numbers, **baskets.at_looks, **baskets.descriptives}
    numbers |= {stored_outcome_name(plan): baskets.outcome, size: baskets.size}
    if (control := baskets.control) is not None:
        numbers |= zip(control_names(plan), (control.outcome, control.size), strict=True)
    texts = {**baskets.categories, label: baskets.labels}
    columns = {
        name: [to_cell(float(value)) for value in values] for name, values in numbers.items()
    }
    columns |= {name: [as_text(value) for value in values] for name, values in texts.items()}
    header, file = _header(plan), io.StringIO()
    csv.writer(file).writerows(
        [map(as_text, header), *zip(*(columns[name] for name in header), strict=True)]
    )
    return file.getvalue().encode()


def from_csv(plan: Plan, content: bytes) -> Baskets:
    header, remedy = _header(plan), "Restore the file from the archive."
    try:
        reader = csv.reader(io.StringIO(content.decode(), newline=""), strict=True)
        rows = [[from_text(cell) for cell in row] for row in islice(reader, limits.BASKETS + 2)]
    except (UnicodeError, csv.Error):
        raise InputError(Fault("this is not a UTF-8 table.", remedy, _FILE)) from None
    if rows[:1] != [header] or any(len(row) != len(header) for row in rows):
        raise InputError(
            Fault(f"this is not a table of the columns {listed(header)}.", remedy, _FILE)
        )
    columns = {name: [row[index] for row in rows[1:]] for index, name in enumerate(header)}
    cells, notation = Cells(_FILE, range(2, len(rows) + 1), columns), Notation(".")
    names = (stored_outcome_name(plan), analysed_names(plan)[2])
    outcome, size = (read_numbers(cells, name, notation) for name in names)
    arm = [read_numbers(cells, n, notation) for n in control_names(plan) if any(columns[n])]
    control = ControlArms(*arm) if len(arm) == 2 else None  # a design may have none
    descriptives = {name: read_given(cells, name, notation) for name in descriptive_names(plan)}
    check_constants(plan, cells)
    baskets = validated(plan, cells, outcome, size, notation, control, descriptives)
    refuse(cells.faults)
    return baskets
