"""The report of a simulation, from its bundle alone, and the parts that a plan's text quotes."""

from collections.abc import Iterator

from loboo_stan.bundle import Bundle
from loboo_stan.plan import Plan
from loboo_stan.report.document import Block, Bullets, Document, Heading, Paragraph
from loboo_stan.report.document.text import counted, listed, quoted
from loboo_stan.report.sections import models, notices, provenance
from loboo_stan.report.sections.design import stopping_rules
from loboo_stan.report.sections.view import section
from loboo_stan.report.simulation import calibration, computation, curves, design, scenarios
from loboo_stan.report.simulation.adoption import differences, for_plan
from loboo_stan.report.simulation.view import Simulated


def document(bundle: Bundle) -> Document:
    view, made = for_plan(Simulated.of(bundle), bundle.plan), bundle.provenance
    plan, results = view.plan, view.results
    blocks = [
        *section("Notes and warnings", notices.blocks(bundle.lock_status, view.baskets)),
        *section("Summary", _failures(view), summary(view), [provenance.status(made)]),
        *section("Design", stopping_rules(plan), design.blocks(view)),
        *section("Results by scenario", _each_scenario(view)),
        *section("Curves", curves.tables(view), curves.figures(view)),
        *section("Calibration of the decision rule", calibration.blocks(view)),
        *section(
            "Methods",
            [models.notation(plan)],
            *(models.blocks(plan, name) for name in plan.models),
            [Heading("What is counted", level=2)],
            design.definitions(view),
        ),
        *section("Computation", computation.blocks(view)),
        *section("Provenance", provenance.blocks(made)),
    ]
    subtitle = (
        f"Operating characteristics of {counted(len(view.baskets.labels), 'basket')} under "
        f"{counted(len(plan.models), 'model')}. Endpoint: {results.endpoint.title()}. "
        f"Plan: {made.lock_state}."
    )
    return Document(results.title or "Basket trial design", subtitle, blocks)


def _failures(view: Simulated) -> Iterator[Block]:
    if view.results.failures:
        yield Paragraph("These results cannot be trusted as they stand.", warning=True)
        yield Bullets(view.results.failures)


def summary(view: Simulated) -> Iterator[Block]:
    yield Paragraph(design.overview(view))
    yield from scenarios.overview(view)


def main_tables(view: Simulated) -> Iterator[Block]:
    """For the terminal. The caller prints failures."""
    view = for_plan(view, view.plan)
    yield from summary(view)
    for name in view.results.simulation:
        yield from (scenarios.brief(view, name, model) for model in view.results.engines)
    yield from curves.tables(view)
    yield from calibration.blocks(view)
    yield from computation.audit(view)


def changed_since(plan: Plan, bundle: Bundle) -> list[str]:
    """The keys in which a plan differs from a simulation's, so that its figures may not hold."""
    return differences(for_plan(Simulated.of(bundle), plan), plan)


def quotation(plan: Plan, bundle: Bundle) -> Iterator[Block]:
    view = for_plan(Simulated.of(bundle), plan)
    yield Paragraph(
        f"These figures come from a simulation of {bundle.provenance.started[:10]}, whose plan has "
        f"the hash {bundle.provenance.plan_hash}."
    )
    if view.adopted and plan.decision != bundle.plan.decision:
        yield Paragraph("This plan has since adopted the decision probability that it calibrated.")
    if keys := differences(view, plan):
        yield Paragraph(
            f"That plan differs from this one in {listed(keys)}, so the figures may not hold here.",
            warning=True,
        )
    yield from _failures(view)
    yield from design.blocks(view)
    yield from summary(view)
    for name in view.results.simulation:
        for model in view.results.engines:
            yield from scenarios.in_full(view, name, model)
    yield from curves.tables(view)
    yield from curves.figures(view)
    yield from calibration.blocks(view)
    yield from design.definitions(view)


def _each_scenario(view: Simulated) -> Iterator[Block]:
    for name in view.results.simulation:
        yield Heading(f"Scenario {quoted(name)}", level=2)
        for model in view.results.engines:
            yield from scenarios.in_full(view, name, model)
        yield scenarios.figure(view, name)
