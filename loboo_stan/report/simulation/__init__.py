"""The design report, from a simulation's bundle alone, and the parts that a plan's text quotes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from loboo_stan.bundle import Bundle
from loboo_stan.plan import Plan
from loboo_stan.report.document import Block, Bullets, Document, Figure, Heading, Paragraph
from loboo_stan.report.document.text import counted, quoted
from loboo_stan.report.sections import methods, models, notices, provenance
from loboo_stan.report.sections.design import decision_rule, stopping_rules
from loboo_stan.report.sections.view import section, subsection
from loboo_stan.report.simulation import (
    calibration,
    computation,
    curves,
    design,
    details,
    findings,
    rates,
)
from loboo_stan.report.simulation.adoption import calibrated, differences, for_plan
from loboo_stan.report.simulation.view import Simulated

DIGITS = (
    "A rate has a decimal only if its standard error is at most 0.1 of a percentage point. Every "
    "rate holds only for its scenario, and for these sizes."
)


@dataclass(frozen=True)
class Study:
    """A simulation as it bears on a plan, which may have changed since."""

    simulated: Simulated
    plan: Plan

    @cached_property
    def view(self) -> Simulated:
        """Under the calibrated rule, if there is one."""
        return calibrated(self.simulated, self.plan)

    @cached_property
    def planned(self) -> Simulated:
        return for_plan(self.simulated, self.plan)

    @property
    def changed(self) -> list[str]:
        """The keys in which the plan differs, so that the figures may not hold."""
        return differences(self.planned, self.plan)

    @property
    def how_to_adopt(self) -> str | None:
        return calibration.how_to_adopt(self.planned)

    @property
    def has_other_rule(self) -> bool:
        return self.planned.adopted != self.view.adopted

    def opening(self) -> Iterator[Block]:
        yield from findings.headline(self.view)
        yield from rates.opening(self.view)

    def failures(self) -> Iterator[Block]:
        if failures := self.view.results.failures:
            yield Paragraph("These results cannot be trusted as they stand.", warning=True)
            yield Bullets(failures)

    def uncalibrated(self) -> Iterator[Block]:
        if self.has_other_rule:
            yield Paragraph(decision_rule(self.planned.plan), lead="The rule as planned.")
            yield from rates.decisions(replace(self.planned, adopted=()), "the rule as planned")

    def sections(self) -> dict[str, list[Iterable[Block]]]:
        """What follows the opening."""
        view = self.view
        return {
            "Calibration of the decision rule": [calibration.blocks(view), self.uncalibrated()],
            "Power curve": [curves.informative(curves.power(view))],
            "Early stopping and sample size": [rates.stopping(view)],
            "Power of the held-out check": [
                rates.check(view) if view.plan.decision else (),
                curves.informative(curves.detection(view)),
            ],
        }


def document(bundle: Bundle) -> Document:
    study, made = Study(Simulated.of(bundle), bundle.plan), bundle.provenance
    view, plan = study.view, bundle.plan
    summary = section(
        "Summary",
        study.failures(),
        notices.blocks(bundle.lock_status, view.baskets),
        study.opening(),
        findings.paragraphs(view),
        [Paragraph(DIGITS, style="note")] * (not view.all_exact),
    )
    stated = [
        design.baskets(view),
        [models.overview(plan)],
        design.conduct(view),
        subsection("Estimand", methods.estimand(plan)),
        subsection("Stopping rules", stopping_rules(plan)),
    ]
    body = [
        block
        for heading, parts in ({"Design": stated} | study.sections()).items()
        for block in section(heading, *parts)
    ]
    appendices: dict[str, list[Iterable[Block]]] = {
        "Results in detail": [
            details.decisions(view),
            details.whole_trial(view),
            details.estimates(view),
            details.stopping(view),
            details.check(view),
            curves.table(view),
        ],
        "Methods": [
            [models.notation(plan)],
            *(models.blocks(plan, name) for name in plan.models),
            [Heading("What is counted", level=2)],
            design.definitions(view),
        ],
        "Computation": [computation.blocks(view)],
        "Provenance": [provenance.blocks(made)],
    }
    for heading, parts in appendices.items():
        body += section(heading, *parts, appendix=True)
    model = models.kind_of(next(iter(plan.models.values())))
    if view.several_models:
        model = f"{len(view.models)} models (primary: {quoted(view.models[0])})"
    state = provenance.BRIEF_LOCK_STATES[made.lock_state]
    subtitle = (
        f"Operating characteristics of {counted(len(view.baskets.labels), 'basket')} under "
        f"{model}. Simulated on {made.started[:10]}. {state}"
    )
    return Document(view.results.title or "Basket trial design", subtitle, [*summary, *body])


def main_tables(simulated: Simulated) -> Iterator[Block]:
    """For the terminal. The caller prints failures."""
    study = Study(simulated, simulated.plan)
    yield from study.opening()
    yield from findings.paragraphs(study.view)
    for heading, parts in study.sections().items():
        yield from section(
            heading, (b for part in parts for b in part if not isinstance(b, Figure))
        )
    yield from curves.table(study.view, with_errors=False)
    yield from computation.audit(study.view)
    if advice := study.how_to_adopt:
        yield Paragraph(advice)
