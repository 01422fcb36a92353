"""The baskets as analysed, and how rows became counts."""

import math
from collections.abc import Iterator
from functools import partial

from loboo_stan.baskets.table import Baskets
from loboo_stan.endpoints import Endpoint
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan.columns import ARMS
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Bullets, Column, Table
from loboo_stan.report.document.text import sentence_case
from loboo_stan.report.rounding import MISSING, given, significant, whole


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
                numbers(
                    f"Responders at a look ({name})",
                    (None if math.isnan(count) else whole(count) for count in counts),
                )
                for name, counts in baskets.at_looks.items()
            ),
        ],
        [wording.size_caveat] if wording.size_caveat else [],
    )


def _outcomes(baskets: Baskets, endpoint: Endpoint) -> Iterator[Column]:
    wording, control = endpoint.wording, baskets.control
    arms = {"Treated" * bool(control): (baskets.outcome, baskets.size)}
    arms |= {"Control": (control.outcome, control.size)} if control else {}
    style, of_size = whole if endpoint.discrete else given, given
    if endpoint.logged_outcome:  # both are worked out, from an interval or from patients
        style = of_size = partial(significant, digits=4)
    for arm, (outcome, size) in arms.items():
        shown = endpoint.inverse_link(outcome) if endpoint.logged_outcome else outcome
        yield Column(sentence_case(wording.outcome), list(map(style, shown)), group=arm)
        yield Column(sentence_case(wording.size), list(map(of_size, size)), group=arm)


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
