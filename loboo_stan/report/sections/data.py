"""The baskets as planned and as analysed, and how rows became counts."""

import math
from collections.abc import Iterator

from loboo_stan.baskets.table import Baskets
from loboo_stan.endpoints import Endpoint
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan.columns import ARMS, column_uses, data_of
from loboo_stan.plan.constants import constants, listed_baskets, numeric_constants, uses_of_data
from loboo_stan.plan.data import NO_OUTCOME, NO_RESPONSE
from loboo_stan.plan.schema import Plan
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Bullets, Column, Paragraph, Table
from loboo_stan.report.document.text import listed, named, quoted, sentence_case
from loboo_stan.report.rounding import MISSING, given, significant, whole

_ROLES = {
    "reference": "the reference of model {}",
    "weight": "the weight on being exchangeable in model {}",
    "covariate": "a covariate of model {}",
    "mean": "the mean of a basket's nonexchangeable prior in model {}",
    "sd": "the sd of a basket's nonexchangeable prior in model {}",
    "program": "data of the program of model {}",
    "threshold": "the decision's threshold",
    "group": "the group that is held out together",
}


def blocks(baskets: Baskets, endpoint: Endpoint) -> Iterator[Block]:
    wording, origin = endpoint.wording, baskets.origin
    if origin.flow:
        yield Table(
            "From the source files to the baskets",
            [
                words("Step", (sentence_case(step.description) for step in origin.flow)),
                numbers("Count", (step.rows for step in origin.flow)),
            ],
        )
    if origin.notes:
        yield Bullets(origin.notes)
    yield Table(
        "The baskets as analysed",
        [
            words("Basket", baskets.labels),
            *_outcomes(baskets, endpoint),
            *(_descriptive(name, values) for name, values in baskets.descriptives.items()),
            *(numbers(name, map(given, values)) for name, values in baskets.numbers.items()),
            *(words(name, values) for name, values in baskets.categories.items()),
            *(
                numbers(name, (None if math.isnan(count) else whole(count) for count in counts))
                for name, counts in baskets.at_looks.items()
            ),
        ],
        [wording.size_caveat] if wording.size_caveat else [],
    )


def _outcomes(baskets: Baskets, endpoint: Endpoint) -> Iterator[Column]:
    wording, control = endpoint.wording, baskets.control
    arms = {"Treated" * bool(control): (baskets.outcome, baskets.size)}
    arms |= {"Control": (control.outcome, control.size)} if control else {}
    style = whole if endpoint.discrete else given
    for arm, (outcome, size) in arms.items():
        shown = endpoint.inverse_link(outcome) if endpoint.logged_outcome else outcome
        yield Column(sentence_case(wording.outcome), list(map(style, shown)), group=arm)
        yield Column(sentence_case(wording.size), list(map(given, size)), group=arm)


def _descriptive(name: str, values: Floats) -> Column:
    arm, _, rest = name.partition("_")
    arm, rest = (arm, rest) if arm in ARMS else ("", name)
    header = sentence_case(rest.replace("km_", "Kaplan-Meier ").replace("_", " "))
    undefined = "not reached" if rest == "km_median" else MISSING
    cells = [
        undefined if math.isnan(value) else significant(value, 4) if value % 1 else whole(value)
        for value in values.tolist()
    ]
    return Column(header.replace("Sd", "SD"), cells, group=arm.title())


def planned(plan: Plan) -> Iterator[Block]:
    """What the plan fixes about the baskets, and what it leaves to the data."""
    if labels := listed_baskets(plan):
        stated, numeric = constants(plan), numeric_constants(plan)
        yield Paragraph(
            "The data must hold exactly these baskets. Their labels, their order and any values "
            "beside them are part of the plan, and are covered by its hash."
        )
        columns = (
            numbers(name, (given(float(value)) for value in values))
            if name in numeric
            else words(name, map(str, values))
            for name, values in stated.items()
        )
        uses = [note for name in stated if (note := _use_of(plan, name))]
        yield Table("The planned baskets", [words("Basket", labels), *columns], uses)
    else:
        yield Paragraph("The plan does not list its baskets: they will be those in the data.")
    if names := list(dict.fromkeys(use.column for use in uses_of_data(plan))):
        yield Paragraph(
            f"The values of {named(names, len(names))} will come with the data, so the plan's "
            "hash does not cover them."
        )
    if (patients := data_of(plan).patients) and patients.responders:
        yield Paragraph(
            "Unless the plan lists them otherwise, these codes mean no response: "
            f"{named(NO_RESPONSE)}. These mean no evaluable outcome, as a blank does: "
            f"{named([code for code in NO_OUTCOME if code])}. Any other value stops the analysis."
        )


def _use_of(plan: Plan, constant: str) -> str | None:
    roles = [
        "a stopping rule's threshold"
        if use.path[0] == "design"
        else f"the {use.purpose} of an alternative nonexchangeable prior"
        if use.path[0] == "sensitivity"
        else _ROLES[use.purpose].format(quoted(str(use.path[1])))
        for use in column_uses(plan)
        if use.column == constant
    ]
    sizes = plan.simulation and plan.simulation.sizes, plan.design and plan.design.size
    roles += ["the planned size"] * (constant in sizes)
    for number, look in enumerate(plan.design.looks if plan.design else (), 1):
        roles += [f"the size at look {number}"] * (look.size == constant)
        bound = look.futility and look.futility.responders
        roles += [f"the futility bound at look {number}"] * (bound == constant)
    if plan.decision and plan.decision.responders == constant:
        roles.append("the responders that meet the decision rule")
    roles = list(dict.fromkeys(roles))
    return f"Column {quoted(constant)} is {listed(roles, len(roles))}." if roles else None
