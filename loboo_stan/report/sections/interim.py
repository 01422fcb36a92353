"""What an interim analysis tells a monitoring committee."""

from collections.abc import Iterator

from loboo_stan.records.analysis import Results
from loboo_stan.records.interim import InterimBasket
from loboo_stan.report import digits
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.document.text import named, quoted
from loboo_stan.report.sections import outcomes
from loboo_stan.report.sections.view import View

_SAYS = {
    "continue": "continue",
    "futility": "stop for futility",
    "efficacy": "stop for efficacy",
    "undetermined": "cannot tell",
    "not_reached": "not yet at the look",
    "complete": "complete",
    "stopped": "stopped",
}
_CHANCES = {
    "probability": "P(better than threshold)",
    "futility_probability": "P for futility rule",
    "efficacy_probability": "P for efficacy rule",
}


def sentences(results: Results) -> Iterator[str]:
    if (interim := results.interim) is None:
        return
    clauses = [
        f"{_SAYS[status]} in {named(labels, 4)}"
        for status in ("futility", "efficacy", "continue")
        if (labels := [row.basket for row in interim.baskets if row.status == status])
    ]
    if clauses:
        yield f"At look {interim.look} the rules say: {'; '.join(clauses)}."
    if labels := [r.basket for r in interim.baskets if r.status == "undetermined" or r.uncertain]:
        yield f"What they say of {named(labels, 4)} is in doubt."


def blocks(view: View) -> Iterator[Block]:
    if (interim := view.results.interim) is None:
        return
    yield Paragraph(
        f"This is the interim analysis at look {interim.look}, under model "
        f"{quoted(view.name)}. It makes no final decision. The held-out checks "
        "are of the data so far, under the design up to this look."
    )
    if not (rows := interim.baskets):
        return
    columns = [
        words("Basket", (row.basket for row in rows)),
        numbers("So far", outcomes.observed(view)),
        words("The rule says", (_says(row, interim.look) for row in rows)),
    ]
    # A rule that has the decision's threshold needs no column of its own.
    shown: list[str] = []
    for field, header in _CHANCES.items():
        own = [row for row in rows if getattr(row, field) is not None]
        if own and not any(all(getattr(r, field) == getattr(r, f) for r in own) for f in shown):
            columns.append(numbers(header, (digits.of(r, field, digits.probability) for r in rows)))
            shown.append(field)
    notes = list(_notes(rows))
    if any(row.predictive_probability is not None for row in rows):
        chances = (digits.of(row, "predictive_probability", _chance) for row in rows)
        columns.append(numbers("Predictive probability", chances))
        notes[:0] = [
            "Predictive probability: of meeting the final rule, if the rules are followed."
        ]
    if interim.futures:
        notes[0] += (
            f" All open baskets were carried together through their remaining looks in "
            f"{interim.futures:,} futures drawn from the posterior. The share in which the error "
            f"of a fit could have changed some decision is "
            f"{digits.of(interim, 'borderline', _chance)}."
        )
    yield Table(f"Each basket at look {interim.look}", columns, notes)


def _chance(value: float, error: float) -> str:
    """A basket that the rules stop has exactly none."""
    return f"{value:.0f}" if value in (0, 1) and not error else digits.probability(value, error)


def _says(row: InterimBasket, look: int) -> str:
    other = f" at look {row.look}" if row.look not in (None, look) else ""
    return _SAYS[row.status] + other + "*" * row.uncertain


def _notes(rows: list[InterimBasket]) -> Iterator[str]:
    if any(row.uncertain for row in rows):
        yield "* Within numerical error of the rule's probability, so it could go either way."
    if unknown := [row.basket for row in rows if row.status == "undetermined"]:
        yield (
            f"The count of {named(unknown)} at the look is not given, and may have been on either "
            "side of the bound. The prediction takes it to continue."
        )
    if behind := [row.basket for row in rows if row.status == "not_reached"]:
        yield f"The prediction takes {named(behind)} to be still open, with this look to come."
