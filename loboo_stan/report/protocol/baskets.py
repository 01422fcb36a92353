"""What the plan fixes about the baskets, and what it leaves to the data."""

from collections.abc import Iterator
from dataclasses import replace

from loboo_stan.plan.constants import (
    constants,
    listed_baskets,
    numeric_constants,
    planned_sizes,
    uses_of_data,
)
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.scenarios import by_basket
from loboo_stan.plan.schema import Plan
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Column, Paragraph, Table
from loboo_stan.report.document.text import counted, named, sentence_case
from loboo_stan.report.rounding import given
from loboo_stan.report.scales import Scale
from loboo_stan.report.sections.constants import constant_column, names, null_name, true_name


def blocks(plan: Plan) -> Iterator[Block]:
    labels, scale, null = listed_baskets(plan), Scale.of(endpoint_of(plan)), null_name(plan)
    threshold = plan.decision.threshold if plan.decision else None
    said = ["The baskets are not fixed here: they will be those in the data."]
    if labels:
        said = [
            f"The trial has {counted(len(labels), 'basket')}, and all of them will be analysed."
        ]
    if isinstance(threshold, float):
        said.append(f"The {null} of every basket is {scale.given(threshold)}.")
    if plan.decision and threshold is not None:
        side = "above" if plan.decision.better == "higher" else "below"
        said.append(f"A basket is active if its {true_name(plan)} is {side} its {null}.")
    if later := list(dict.fromkeys(use.column for use in uses_of_data(plan))):
        said.append(
            f"The values of {named(later, len(later))} will come with the data, and are not fixed "
            "by this plan."
        )
    yield Paragraph(" ".join(said))
    if columns := list(_columns(plan)):
        yield Table("The planned baskets", [words("Basket", labels), *columns])
    elif labels:
        yield Paragraph(f"They are {named(list(labels), len(labels))}.")


def _columns(plan: Plan) -> Iterator[Column]:
    if not (count := len(listed_baskets(plan))):
        return
    endpoint, roles, numeric = endpoint_of(plan), names(plan), numeric_constants(plan)
    unit = endpoint.wording.size
    size = f"Planned {'treated ' * bool(endpoint.control_roles)}{unit}"
    if plan.decision and isinstance(threshold := plan.decision.threshold, float):
        yield numbers(sentence_case(null_name(plan)), [Scale.of(endpoint).given(threshold)] * count)
    for name, values in constants(plan).items():
        if name not in numeric:
            yield words(name, map(str, values))
        else:
            column = constant_column(plan, name, map(float, values))
            yield replace(column, header=size) if roles.get(name) == "planned size" else column
    if "planned size" not in roles.values():
        fixed = plan.design.size if plan.design else None
        if sizes := [fixed] * count if isinstance(fixed, float) else planned_sizes(plan):
            yield numbers(size, map(given, sizes))
    if plan.simulation and isinstance(controls := plan.simulation.control_sizes, float | list):
        yield numbers(f"Planned control {unit}", map(given, by_basket(plan, controls, count)))
