"""The report of an analysis, from its bundle alone: a first page, a short body, and appendices."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from loboo_stan.bundle.reading import Bundle
from loboo_stan.report import figures
from loboo_stan.report.document import Block, Document, Figure, Heading
from loboo_stan.report.document.plots import MOST_LABELLED, RowPlot, labels_fit
from loboo_stan.report.document.text import counted, quoted
from loboo_stan.report.sections import (
    approaches,
    borrowing,
    comparison,
    cross_check,
    data,
    diagnostics,
    estimates,
    held_out,
    heterogeneity,
    interim,
    methods,
    models,
    new_baskets,
    numerical_errors,
    predictions,
    program,
    provenance,
    psis,
    reading,
    sensitivity,
    stopping,
    summary,
)
from loboo_stan.report.sections.view import View, each_model, section, subsection


def document(bundle: Bundle) -> Document:
    view = View.of(bundle.plan, bundle.baskets, bundle.results)
    first_page = section("Summary", summary.blocks(view, bundle.lock_status))
    heading, *rest = [*_body(view, first_page), *_appendices(view, bundle)]
    assert isinstance(heading, Heading)
    blocks = [*first_page, replace(heading, new_page=True), *program.explained(rest)]
    return Document(view.results.title or "Basket trial analysis", _subtitle(view, bundle), blocks)


def _subtitle(view: View, bundle: Bundle) -> str:
    look, made = view.results.interim, bundle.provenance
    kind = "Bayesian analysis" if look is None else f"Interim analysis (look {look.look})"
    model = models.kind_of(view.stated)
    if view.several_models:
        model = f"{len(view.every)} models (primary: {quoted(view.name)})"
    return (
        f"{kind} of {counted(len(view.labels), 'basket')} under {model}. Run on "
        f"{made.started[:10]}. {provenance.BRIEF_LOCK_STATES[made.lock_state]}"
    )


def _body(view: View, first_page: list[Block]) -> Iterator[Block]:
    plots = [block.plot for block in first_page if isinstance(block, Figure)]
    crowded = any(isinstance(plot, RowPlot) and not labels_fit(plot) for plot in plots)
    labelled = crowded and len(view.labels) <= MOST_LABELLED
    forest = filter(None, [figures.forest(view)] if labelled else [])
    yield from section("Notes on the data", summary.longer_notes(view))
    yield from section("Interim analysis", interim.blocks(view))
    yield from section("Could each basket have been foreseen?", held_out.blocks(view))
    yield from section(
        "Estimates and decisions" if view.plan.decision else "Estimates",
        estimates.blocks(view),
        forest,
    )
    yield from section("Stopping rules", stopping.blocks(view.plan, view.results))
    yield from section(
        "Spread between baskets", heterogeneity.blocks(view), borrowing.summary(view)
    )
    yield from section("New baskets", new_baskets.blocks(view))
    yield from section("Comparison of models", comparison.blocks(view))
    yield from section("Sensitivity", sensitivity.blocks(view))
    yield from section(
        "Assumptions and limits",
        reading.limits(view.plan),
        [models.overview(view.plan)],
    )


def _appendices(view: View, bundle: Bundle) -> Iterator[Block]:
    plan = view.plan
    without_notes = replace(view.baskets, origin=replace(view.baskets.origin, notes=()))
    several = view.several_models or any(view.exchangeable_checks)
    parts: dict[str, list[Iterable[Block]]] = {
        "Data": [data.blocks(without_notes, view.endpoint)],
        "Methods": [
            [models.notation(plan)],
            *(models.blocks(plan, name) for name in plan.models),
            methods.procedure(plan, view.results.settings),
            subsection("How to read the checks", reading.guide(plan)),
        ],
        "The held-out checks in detail": [
            filter(None, [figures.held_out(view)] if several else []),
            each_model(view, predictions.details),
            each_model(view, predictions.groups),
            comparison.totals(view),
            predictions.variance(view),
            approaches.blocks(view),
        ],
        "Stan variables": [each_model(view, program.variables)],
        "Borrowing in detail": [borrowing.table(view), new_baskets.other_priors(view)],
        "Sensitivity in detail": [sensitivity.details(view)],
        "Numerical errors and diagnostics": [
            numerical_errors.table(view),
            subsection("The fits", diagnostics.blocks(view)),
            subsection("Importance sampling", each_model(view, psis.blocks), lead=[psis.LEAD]),
            subsection("Cross-check", cross_check.blocks(view)),
        ],
        "Provenance": [provenance.blocks(bundle.provenance)],
    }
    for heading, blocks in parts.items():
        yield from section(heading, *blocks, appendix=True)
