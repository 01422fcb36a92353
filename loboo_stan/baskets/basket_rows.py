"""Tables that have one row a basket."""

from dataclasses import replace
from typing import Literal

import numpy as np

from loboo_stan.baskets import totals
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats.grid import Request
from loboo_stan.baskets.numerals import notation_of, read_numbers
from loboo_stan.baskets.protocol import check_constants
from loboo_stan.baskets.standard_errors import standard_errors
from loboo_stan.baskets.table import Baskets, FlowStep, Origin
from loboo_stan.baskets.validation import validated
from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import analysed_names, data_of, headers_by_role
from loboo_stan.plan.constants import constants, uses_of_data
from loboo_stan.plan.mistakes import KeyPath

Need = Literal["outcomes", "sizes", "labels"]
"""How much of a table is read: all of it or, for a design, no outcomes and perhaps no sizes."""


def known_columns(plan: Plan) -> dict[str, KeyPath]:
    """The columns that the plan keeps or uses, with the key that names each."""
    size, stated = analysed_names(plan)[2], constants(plan)
    kept: dict[str, KeyPath] = {
        name: ("holdout", "keep") for name in plan.holdout.keep if name not in (size, *stated)
    }
    return kept | {u.column: u.path for u in uses_of_data(plan) if u.is_text or u.column != size}


def numeric_columns(plan: Plan, cells: Cells) -> list[str]:
    return [u.column for u in uses_of_data(plan) if not u.is_text and u.column in cells.columns]


def _roles(plan: Plan, need: Need) -> dict[str, str]:
    headers = headers_by_role(plan)
    if need == "labels":
        return {"basket": headers["basket"]}
    if need == "sizes":
        del headers[ENDPOINTS[plan.endpoint.type].outcome_role]
    return headers


def request(plan: Plan, need: Need) -> Request:
    named = {name: ("data", "columns", role) for role, name in _roles(plan, need).items()}
    return Request(named | known_columns(plan), list(constants(plan)))


def to_baskets(plan: Plan, cells: Cells, need: Need) -> Baskets:
    endpoint, data, headers = (
        ENDPOINTS[plan.endpoint.type],
        data_of(plan),
        _roles(plan, need),
    )
    label, rows_read = headers.pop("basket"), len(cells)
    notation = notation_of(cells, [*headers.values(), *numeric_columns(plan, cells)])
    if data.skip is None and plan.baskets is None:
        counts = headers.values() if endpoint.discrete else ()
        additive = [[notation.read(text) for text in cells.columns[name]] for name in counts]
        cells = totals.without_totals(cells, label, additive)
    else:
        cells = totals.without_listed(cells, label, data.skip or [])
    check_constants(plan, cells)
    values = {role: read_numbers(cells, name, notation) for role, name in headers.items()}
    size = values.get(endpoint.size_role) if values else np.ones(len(cells))
    if size is None:
        size = standard_errors(cells, headers, values, data.confidence)
    outcome = values.get(endpoint.outcome_role, np.zeros(len(cells)))
    flow = [FlowStep("Rows read", rows_read), FlowStep("Baskets analysed", len(cells))]
    if left_out := rows_read - len(cells):
        flow.insert(1, FlowStep("Excluded: not a basket", left_out))
    return replace(validated(plan, cells, outcome, size, notation), origin=Origin(flow=tuple(flow)))
