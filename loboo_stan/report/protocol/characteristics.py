"""A simulation's results, as the analysis plan quotes them."""

from collections.abc import Iterator

from loboo_stan.bundle.provenance import Provenance
from loboo_stan.plan.constants import planned_sizes
from loboo_stan.report.document import Block, Paragraph
from loboo_stan.report.document.text import listed
from loboo_stan.report.sections.view import subsection
from loboo_stan.report.simulation import DIGITS, Study, design, details, findings


def opening(study: Study) -> Iterator[Block]:
    if keys := study.changed:
        yield Paragraph(
            f"The plan that was simulated differs from this one in {listed(keys)}, so the "
            "operating characteristics may not hold here.",
            warning=True,
        )
    if study.has_other_rule:
        yield Paragraph(
            "The decision rule of this plan is not the calibrated rule whose rates are summarised "
            "here. The section on operating characteristics also gives the rates under the rule "
            "as planned.",
            warning=True,
        )
    yield from study.failures()
    yield from study.opening()


def blocks(study: Study) -> Iterator[Block]:
    view = study.view
    if view.plan.decision:
        yield Paragraph("The summary gives how often each basket meets the rule in each scenario.")
    yield from findings.paragraphs(view, with_rule=study.has_other_rule)
    yield from design.conduct(view)
    if not view.all_exact:
        yield Paragraph(DIGITS, style="note")
    for heading, parts in study.sections().items():
        yield from subsection(heading, *parts)


def appendix(study: Study, made: Provenance) -> Iterator[Block]:
    view = study.view
    used = dict.fromkeys(view.results.engines.values())
    engines = listed(["Stan" if engine == "stan" else engine for engine in used])
    adopted = bool(study.planned.adopted) and study.plan.decision != study.simulated.plan.decision
    yield Paragraph(
        f"The simulation was run on {made.started[:10]}, with seed {view.plan.computation.seed}, "
        f"from the plan whose hash is {made.plan_hash}. Its trials were fitted by {engines}."
        + " This plan has since adopted the cut-off that it calibrated."
        * adopted
    )
    if not (study.plan.baskets and planned_sizes(study.plan)):
        yield from design.baskets(view)
    yield from design.definitions(view)
    yield from details.decisions(view)
    yield from details.whole_trial(view)
    yield from details.estimates(view)
