"""Stan's numbers beside those of the second engine, and beside its own raw draws."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from loboo_stan.records.diagnostics import Difference, DrawsDifference
from loboo_stan.report import rounding
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.document.text import counted
from loboo_stan.report.rounding import score
from loboo_stan.report.sections.view import View

MOST_IN_FULL = 60
NOT_MADE = (
    "No cross-check was made: only Stan runs of built-in models are checked by a second engine."
)
_UNITS = (
    "z: Stan less quadrature, in numerical errors. A large z is no disagreement when the "
    f"difference is itself below a small floor. {rounding.MISSING}: no numerical error."
)


def blocks(view: View) -> Iterator[Block]:
    checked = [each for each in view.every if each.model.cross_check]
    for each in checked:
        yield from _of_model(each)
    if not checked:
        yield Paragraph(NOT_MADE)


def _of_model(view: View) -> Iterator[Block]:
    check = view.model.cross_check
    differences = check.differences if check else []
    wrong = [difference for difference in differences if difference.disagrees]
    contradicted = [each for each in check.draws if each.disagrees] if check else []
    yield Paragraph(outcome(view), bool(wrong or contradicted), view.lead)
    if contradicted:
        yield _draws_table(view.titled("Values that Stan's raw draws contradict"), contradicted)
    if wrong:
        yield _table(view.titled("Values on which the engines disagree"), wrong)
    if 0 < len(differences) <= MOST_IN_FULL:
        yield _table(view.titled("Stan beside quadrature"), differences)
    elif differences:
        by_quantity = defaultdict(list)
        for difference in differences:
            by_quantity[difference.quantity].append(difference)
        largest = [max(group, key=_size) for group in by_quantity.values()]
        yield _table(view.titled("The largest difference in each quantity"), largest)
        yield Paragraph("Every difference is in results.json.")


def outcome(view: View) -> str:
    check = view.model.cross_check
    if check is None:
        return NOT_MADE
    made = [
        f"against {other}, {counted(sum(each.disagrees for each in found), 'disagreement')} in "
        f"{counted(len(found), 'value')}"
        for other, found in (("quadrature", check.differences), ("Stan's raw draws", check.draws))
        if found
    ]
    if not made:
        return f"No cross-check was possible. {check.not_possible or 'No value could be compared.'}"
    return f"Cross-check: {'; '.join(made)}. {check.not_possible or ''}".strip()


def _draws_table(title: str, rows: Sequence[DrawsDifference]) -> Table:
    return Table(
        title,
        [
            words("Quantity", (row.quantity for row in rows)),
            words("Of", (row.subject for row in rows)),
            numbers("Reported", (rounding.significant(row.reported, 4) for row in rows)),
            numbers("Raw draws", (rounding.significant(row.draws, 4) for row in rows)),
            numbers("Monte Carlo error", (rounding.significant(row.mcse, 2) for row in rows)),
        ],
    )


def _size(difference: Difference) -> float:
    return abs(difference.z or 0.0)


def _table(title: str, rows: Sequence[Difference]) -> Table:
    # Down to two digits of the error, so that a difference shows.
    spreads = [max(10 * row.mcse, 1e-4 * abs(row.stan)) for row in rows]
    return Table(
        title,
        [
            words("Quantity", (row.quantity for row in rows)),
            words("Of", (row.subject for row in rows)),
            numbers("Stan", map(rounding.measure, (row.stan for row in rows), spreads)),
            numbers("Quadrature", map(rounding.measure, (row.quadrature for row in rows), spreads)),
            numbers("Stan's error", (rounding.significant(row.mcse, 2) for row in rows)),
            numbers("z", (score(row.z) for row in rows)),
        ],
        [_UNITS],
    )
