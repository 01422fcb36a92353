"""The data as analysed, and how rows became counts."""

from collections.abc import Iterator

from loboo_stan.baskets.table import Baskets
from loboo_stan.endpoints import Endpoint
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Bullets, Table
from loboo_stan.report.document.text import sentence_case
from loboo_stan.report.rounding import given, whole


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
            numbers(
                sentence_case(wording.outcome),
                map(whole if endpoint.discrete else given, baskets.outcome),
            ),
            numbers(sentence_case(wording.size), map(given, baskets.size)),
            *(numbers(name, map(given, values)) for name, values in baskets.numbers.items()),
            *(words(name, values) for name, values in baskets.categories.items()),
        ],
        [wording.size_caveat] if wording.size_caveat else [],
        counted=True,
    )
