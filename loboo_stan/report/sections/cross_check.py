"""Stan's numbers beside those of the second engine."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from loboo_stan.records.diagnostics import Difference
from loboo_stan.report import rounding
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.document.text import counted
from loboo_stan.report.rounding import score
from loboo_stan.report.sections.view import View

MOST_IN_FULL = 60
NOT_MADE = "No cross-check was made: only Stan runs are checked by a second engine."
_UNITS = (
    "z: Stan less quadrature, in Monte Carlo errors. A large z is no disagreement when the "
    f"difference is itself below a small floor. {rounding.MISSING}: no Monte Carlo error."
)


def blocks(view: View) -> Iterator[Block]:
    check = view.model.cross_check
    differences = check.differences if check else []
    wrong = [difference for difference in differences if difference.disagrees]
    yield Paragraph(outcome(view), warning=bool(wrong))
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
    if check.not_possible or not check.differences:
        return f"No cross-check was possible. {check.not_possible or 'No value could be compared.'}"
    wrong = sum(difference.disagrees for difference in check.differences)
    largest = rounding.fixed(max(map(_size, check.differences)), 1)
    return (
        f"Cross-check against quadrature: {counted(wrong, 'disagreement')} in "
        f"{counted(len(check.differences), 'value')}; the largest difference is {largest} Monte "
        "Carlo errors."
    )


def _size(difference: Difference) -> float:
    return abs(difference.z or 0.0)


def _table(title: str, rows: Sequence[Difference]) -> Table:
    # Two digits of the error, so that each z can be worked out again from the row.
    spreads = [max(10 * row.mcse, 1e-4 * abs(row.stan)) for row in rows]
    return Table(
        title,
        [
            words("Quantity", (row.quantity for row in rows)),
            words("Of", (row.subject for row in rows)),
            numbers("Stan", map(rounding.measure, (row.stan for row in rows), spreads)),
            numbers("Quadrature", map(rounding.measure, (row.quadrature for row in rows), spreads)),
            numbers("Monte Carlo error", (rounding.significant(row.mcse, 2) for row in rows)),
            numbers("z", (score(row.z) for row in rows)),
        ],
        [_UNITS],
    )
