"""The report of an analysis, from its bundle alone."""

from dataclasses import replace

from loboo_stan.bundle.reading import Bundle
from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.report.document import Document, Paragraph
from loboo_stan.report.document.text import counted
from loboo_stan.report.sections import (
    approaches,
    comparison,
    cross_check,
    data,
    diagnostics,
    held_out,
    interim,
    methods,
    models,
    notices,
    posterior,
    provenance,
    psis,
    reading,
    sensitivity,
    stopping,
    summary,
)
from loboo_stan.report.sections.view import each_model, section


def document(bundle: Bundle) -> Document:
    plan, results, made = bundle.plan, bundle.results, bundle.provenance
    checked = any(model.cross_check for model in results.models.values())
    unchecked = [Paragraph(cross_check.NOT_MADE)]
    without_notes = replace(bundle.baskets, origin=replace(bundle.baskets.origin, notes=()))
    blocks = [
        *section("Notes and warnings", notices.blocks(bundle.lock_status, bundle.baskets)),
        *section("Interim analysis", interim.blocks(results)),
        *section("Summary", summary.blocks(plan, results), [provenance.status(made)]),
        *section("Stopping rules", stopping.blocks(plan, results)),
        *section("Held-out checks", each_model(results, held_out.blocks)),
        *section(
            "The approaches side by side",
            each_model(results, approaches.blocks),
            lead=[approaches.LEAD],
        ),
        *section("Importance sampling", each_model(results, psis.blocks), lead=[psis.LEAD]),
        *section(
            "Comparison of models" if results.comparison else "Predictive accuracy",
            comparison.blocks(results),
        ),
        *section(
            "Estimates from all baskets",
            each_model(results, posterior.blocks),
            lead=[posterior.LEAD],
        ),
        *section("Sensitivity", sensitivity.blocks(results)),
        *section("Data", data.blocks(without_notes, ENDPOINTS[results.endpoint])),
        *section(
            "Methods",
            [models.notation(plan)],
            *(models.blocks(plan, name) for name in plan.models),
            methods.procedure(plan, results.settings),
        ),
        *section("Diagnostics", each_model(results, diagnostics.blocks)),
        *section("Cross-check", each_model(results, cross_check.blocks) if checked else unchecked),
        *section("How to read the checks", reading.guide(plan)),
        *section("Limits of the method", reading.limits(plan)),
        *section("Provenance", provenance.blocks(made)),
    ]
    subtitle = (
        f"Predictive checks of {counted(len(bundle.baskets.labels), 'basket')} under "
        f"{counted(len(plan.models), 'model')}. Endpoint: {results.endpoint.title()}. "
        f"Engine: {plan.computation.engine.title()}. Plan: {made.lock_state}."
    )
    if results.interim is not None:
        subtitle = f"Interim analysis at look {results.interim.look}. {subtitle}"
    return Document(results.title or "Basket trial analysis", subtitle, blocks)
