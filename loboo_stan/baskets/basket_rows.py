"""Tables that have one row a basket."""

from dataclasses import replace
from typing import Literal

import numpy as np

from loboo_stan.baskets import control_arms, disguises, ratios, summary_rows
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats.grid import Request
from loboo_stan.baskets.look_counts import look_columns, note_absent_columns
from loboo_stan.baskets.numerals import notation_of, read_numbers
from loboo_stan.baskets.protocol import check_constants
from loboo_stan.baskets.standard_errors import standard_errors
from loboo_stan.baskets.table import Baskets, FlowStep, Origin
from loboo_stan.baskets.validation import harmless_outcome, validated
from loboo_stan.endpoints import Endpoint
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import analysed_names, data_of, headers_by_role, is_constant
from loboo_stan.plan.constants import constants, uses_of_data
from loboo_stan.plan.endpoint import endpoint_of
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
    endpoint, headers = endpoint_of(plan), headers_by_role(plan)
    if need == "labels":
        return {"basket": headers["basket"]}
    unknown = (endpoint.outcome_role, *endpoint.control_roles[:1]) if need == "sizes" else ()
    return {
        role: name
        for role, name in headers.items()
        if role not in unknown and not is_constant(plan, name)
    }


def proportions(plan: Plan) -> set[str]:
    """The columns in which 15% can only mean 0.15, or must agree with the plan anyway."""
    is_rate = endpoint_of(plan).mean_range == (0, 1)
    in_units = {
        use.column
        for use in uses_of_data(plan)
        if use.purpose != "weight" and not (is_rate and use.purpose in ("reference", "threshold"))
    }
    return {*known_columns(plan), *constants(plan)} - in_units


def request(plan: Plan, need: Need) -> Request:
    named = {name: ("data", "columns", role) for role, name in _roles(plan, need).items()}
    optional = [*constants(plan), *(look_columns(plan) if need == "outcomes" else ())]
    return Request(named | known_columns(plan), optional, proportions(plan))


def _adds_up(endpoint: Endpoint) -> bool:
    """Whether a total row holds sums, and not a pooled estimate."""
    return not endpoint.conjugate


def to_baskets(plan: Plan, table: Cells, need: Need, *, screened: bool) -> Baskets:
    """`screened` refuses a table that is valid, but probably not what the plan takes it for."""
    endpoint, data, headers = endpoint_of(plan), data_of(plan), _roles(plan, need)
    label = headers.pop("basket")
    notation = notation_of(table, [*headers.values(), *numeric_columns(plan, table)])
    cells = summary_rows.without_listed(table, label, data.skip or [])
    # A shared control arm does not add up, so the treated arm alone shows a total.
    added = [name for role, name in headers.items() if role not in endpoint.control_roles]
    if data.skip is None and plan.baskets is None:
        if _adds_up(endpoint) and added:
            cells = summary_rows.without_proven_totals(cells, label, added, notation)
        elif not screened:
            cells = summary_rows.without_named_totals(cells, label)
    cells.refuse_flaws()
    check_constants(plan, cells)
    values = {role: read_numbers(cells, name, notation) for role, name in headers.items()}
    rounding: Floats | float = 0.0
    if endpoint.logged_outcome and values:
        values, rounding = ratios.logged(cells, headers, values, screened=screened)
    outcome = values.get(endpoint.outcome_role, np.full(len(cells), harmless_outcome(plan)))
    if screened and need == "outcomes" and "lower" in values and plan.endpoint.scale is None:
        column = headers[endpoint.outcome_role]
        ratios.refuse_unlogged(cells, column, outcome, values["lower"], values["upper"])
    size = values.get(endpoint.size_role) if values else np.ones(len(cells))
    if size is None:
        size = standard_errors(
            cells, headers, values, data.confidence, logged=endpoint.logged_outcome
        )
    control = control_arms.control_arms(plan, cells, values) if values else None
    baskets = validated(plan, cells, outcome, size, notation, control)
    if need == "outcomes":
        note_absent_columns(plan, cells)
        control_arms.note_shared(cells, baskets)
    if screened:
        control_arms.check_unread(plan, cells)
    if screened and need == "outcomes":
        disguises.check(plan, cells, outcome, size, control)
    elif screened:
        disguises.check_size(plan, cells, size)
    if screened and plan.baskets is None and data.skip != []:
        known = outcome if need == "outcomes" else np.full(len(cells), np.nan)
        pair = (known, size if values else known)
        if endpoint.size_role == "events":
            pair = pair[::-1]
        summary_rows.check(cells, label, *pair, counts=_adds_up(endpoint), rounding=rounding)
    flow = [FlowStep("Rows read", len(table)), FlowStep("Baskets analysed", len(cells))]
    if left_out := len(table) - len(cells):
        flow.insert(1, FlowStep("Excluded: not a basket", left_out))
    return replace(baskets, origin=Origin(flow=tuple(flow)))
