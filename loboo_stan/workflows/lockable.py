"""A plan is locked only if every setting is in it, where the hash can cover it."""

from contextlib import suppress

import yaml

from loboo_stan.baskets import Baskets, data_exists
from loboo_stan.baskets.reading import read_table
from loboo_stan.errors import InputError
from loboo_stan.plan import PlanFile
from loboo_stan.plan.columns import Use
from loboo_stan.plan.constants import listed_baskets, settings_from_data
from loboo_stan.plan.mistakes import dotted, listed
from loboo_stan.plan.rules.labels import design_labels

Constants = dict[str, dict[str, float | str]]
_EXAMPLE_LABELS = ("FIRST BASKET", "SECOND BASKET")


def refuse_settings_from_data(plan_file: PlanFile) -> None:
    if not (uses := settings_from_data(plan_file.plan)):
        return
    table = None
    if data_exists(plan_file):
        with suppress(InputError):  # `check` tells what is wrong with it
            table = read_table(plan_file, None, "labels")
    columns = dict.fromkeys(use.column for use in uses)
    others = [dotted(use.path) for use in uses[1:]]
    also = f", as does {', and '.join(others)}" if others else ""
    problem = (
        f"comes from the data{also}. A lock cannot cover a column, so {listed(columns)} could "
        "change under the same hash."
    )
    place = "in place of `baskets`" if plan_file.plan.baskets else "into the plan"
    values = "check it against" if table else "fill it in from"
    section = _section(_with_values(plan_file, uses, table))
    remedy = f"Paste this {place}, {values} the protocol, and try again:\n\n{section}"
    raise InputError(plan_file.fault(uses[0].path, problem, remedy))


def _with_values(plan_file: PlanFile, uses: list[Use], table: Baskets | None) -> Constants:
    """With no table the values are left empty, which a plan refuses until they are filled in."""
    stated = listed_baskets(plan_file.plan)
    labels = table.labels if table else design_labels(plan_file.plan) or _EXAMPLE_LABELS
    baskets = {label: dict(stated.get(label, {})) for label in stated or labels}
    for use in uses:
        values: list[float | str] = [""] * len(baskets)
        if table and use.is_text:
            values = list(table.categories[use.column])
        elif table:
            values = table.numbers[use.column].tolist()
        for constants, value in zip(baskets.values(), values, strict=True):
            constants[use.column] = value
    return baskets


def _section(baskets: Constants) -> str:
    return yaml.safe_dump(
        {"baskets": baskets},
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=1000,
    )
