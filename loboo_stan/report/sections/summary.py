"""The first page: the findings in a few sentences, and one figure."""

from collections.abc import Iterator

from loboo_stan.plan.lock import LockStatus
from loboo_stan.report import digits, figures, findings
from loboo_stan.report.document import Block, Bullets, Paragraph
from loboo_stan.report.document.text import counted
from loboo_stan.report.sections.reading import NO_VERDICT
from loboo_stan.report.sections.view import View

MOST_FAILURES = 30
LONGEST_NOTES = 400
ROOM = 7.0
"""Inches of the page for the sentences and the figure's rows, if the reader's font is wide."""
LINE, LETTERS_A_LINE = 0.155, 96
SMALLEST_FIGURE = 2.0


def blocks(view: View, lock: LockStatus) -> Iterator[Block]:
    said = [*_failures(view), *[Paragraph(lock.warning or "", warning=True)] * bool(lock.warning)]
    found = list(findings.paragraphs(view))
    opening = [each for each in found if not each.lead]
    said += [*opening, *_on_the_data(view), *found[len(opening) :]]
    yield from said
    if not view.results.failures and (forest := figures.forest(view, _figure_height(said))):
        yield forest
    yield Paragraph(f"{NO_VERDICT} {digits.PROMISE}", style="note")


def longer_notes(view: View) -> list[Block]:
    """What was noted in reading the data, if it is too long for the first page."""
    notes = view.baskets.origin.notes
    return [Bullets(notes)] * (sum(map(len, notes)) > LONGEST_NOTES)


def _on_the_data(view: View) -> Iterator[Paragraph]:
    if notes := view.baskets.origin.notes:
        pointer = f"The next section has {counted(len(notes), 'note')} on how they were read."
        yield Paragraph(pointer if longer_notes(view) else " ".join(notes), lead="The data.")


def _figure_height(said: list[Block]) -> float:
    lengths = [len(each.lead + each.text) for each in said if isinstance(each, Paragraph)]
    lines = sum(length // LETTERS_A_LINE + 1.4 for length in lengths)
    return max(ROOM - LINE * lines, SMALLEST_FIGURE)


def _failures(view: View) -> Iterator[Block]:
    if failures := view.results.failures:
        yield Paragraph("This run cannot be trusted. Do not use its numbers.", warning=True)
        rest = len(failures) - MOST_FAILURES
        yield Bullets(failures[:MOST_FAILURES] + [f"{rest} more are in results.json."] * (rest > 0))
        if view.several_models or view.plan.sensitivity:
            yield Paragraph("No comparison of models or of priors is made after a failure.")
