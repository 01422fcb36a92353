"""The findings in plain sentences, for the first page and the terminal. None is a verdict."""

from collections.abc import Iterator

from loboo_stan.report.document import Paragraph
from loboo_stan.report.findings import check, decided, observed, spread
from loboo_stan.report.sections import interim, program
from loboo_stan.report.sections.view import View

MOST_CONFLICTS = 2


def paragraphs(view: View) -> Iterator[Paragraph]:
    """`view` is the primary model's."""
    if not view.results.failures:
        said = [*interim.sentences(view.results), *check.headline(view), *decided.headline(view)]
        yield Paragraph(" ".join(said), style="finding")
        if conflicts := list(spread.prior_conflicts(view)):
            yield Paragraph(" ".join(conflicts[:MOST_CONFLICTS]), warning=True)
        yield from program.warnings(view)
    decides = view.plan.decision and not view.results.interim
    parts = {
        "Observed.": observed.sentences(view),
        "Held-out check.": check.sentences(view),
        "Power of the check.": check.power(view),
        "Estimates and decisions." if decides else "Estimates.": decided.sentences(view),
        "Spread between baskets.": spread.between_baskets(view),
        "A new basket.": spread.new_basket(view),
    }
    for lead, sentences in list(parts.items())[: 1 if view.results.failures else None]:
        if text := " ".join(sentences):
            yield Paragraph(text, lead=lead)
