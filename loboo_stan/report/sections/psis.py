"""Importance-sampling scores from the full fit, beside the exact refits."""

from collections.abc import Iterator

from loboo_stan.records.held_out import PsisScore
from loboo_stan.report.columns import estimates, numbers, words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.document.text import counted, named
from loboo_stan.report.rounding import MISSING, score
from loboo_stan.report.sections.view import View

LEAD = Paragraph(
    "Pareto-smoothed importance sampling (PSIS) approximates each fold's log score from the full "
    "fit, which has seen every outcome. It is only as good as its Pareto k."
)


def blocks(view: View) -> Iterator[Block]:
    if view.model.psis:
        yield table(view)


def reliability(view: View) -> str:
    scores = view.model.psis
    poor = [fold.fold for fold in scores if not fold.reliable]
    which = f": {named(poor)}" if poor else ""
    return f"PSIS is unreliable for {len(poor)} of {counted(len(scores), 'fold')}{which}."


def _standing(fold: PsisScore) -> str:
    if not fold.reliable:
        return "unreliable"
    return "exact" if fold.pareto_k is None else "reliable"


def table(view: View) -> Table:
    scores, limit = view.model.psis, view.results.settings.largest_pareto_k
    notes = [
        f"PSIS is unreliable where k is above {limit} or undefined. k is a diagnostic of the "
        f"draws, and is itself rough. {MISSING}: undefined, or not computed."
    ]
    notes.insert(0, reliability(view))
    if "exact" in map(_standing, scores):
        notes.append("Exact: the fold's score does not vary between draws, so no k is needed.")
    if view.results.method == "psis":
        notes.append(
            "The plan asks for scores only. An approximated score comes from the full fit, which "
            "has seen the fold's outcomes; a refitted one comes from a fit without them."
        )
    return Table(
        view.titled("PSIS log scores and exact refits"),
        [
            words("Fold", (fold.fold for fold in scores)),
            estimates("PSIS score", scores, "psis", score),
            estimates("Exact refit", scores, "refit", score),
            numbers("Pareto k", (score(fold.pareto_k) for fold in scores)),
            words("PSIS is", map(_standing, scores)),
            words("Score used", (fold.source for fold in scores)),
        ],
        notes,
    )
