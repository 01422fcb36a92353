"""How the trials were fitted, how accurately, and what Stan's audit found."""

from collections.abc import Iterator

from loboo_stan.report import rounding
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.simulation.view import Simulated

_ENGINES = {
    "quadrature": "Under quadrature, trials share a grid laid out from the most extreme of them. "
    "Each trial's numerical error is estimated, and one that the grid does not serve gets another "
    "grid or is fitted alone, as an analysis would be.",
    "stan": "Under Stan, every trial is fitted alone.",
}


def blocks(view: Simulated) -> Iterator[Block]:
    results = view.results
    engines = " ".join(_ENGINES[engine] for engine in dict.fromkeys(results.engines.values()))
    yield Paragraph(
        f"All trials follow from seed {view.plan.computation.seed}. {engines} A trial whose fit "
        "fails is counted as failed, and the rates are those of the rest."
    )
    cases = [*results.simulation.values(), *(point.models for point in results.curve)]
    found = [[models[name] for models in cases] for name in view.models]
    counts = {
        "Trials": [sum(each.trials + each.failed for each in own) for own in found],
        "Failed": [sum(each.failed for each in own) for own in found],
        "Fitted alone": [sum(each.diagnostics.fitted_alone for each in own) for own in found],
        "Borderline": [sum(each.diagnostics.borderline for each in own) for own in found],
    }
    errors = (max(each.diagnostics.largest_error for each in own) for own in found)
    yield Table(
        "The fits, over all scenarios" + " and the curve" * bool(results.curve),
        [
            words("Model", view.models),
            words("Engine", (engine.title() for engine in results.engines.values())),
            *(numbers(h, (f"{n:,}" for n in each)) for h, each in counts.items() if any(each)),
            numbers("Largest error", map(rounding.error, errors)),
        ],
        [
            "No trial failed. " * (not any(counts["Failed"]))
            + "The largest error is the numerical error of any one trial's probabilities."
            + " In a borderline trial, it could change a stop, a decision, or a basket's side."
            * any(counts["Borderline"])
        ],
    )
    yield from audit(view)


def audit(view: Simulated) -> Iterator[Table]:
    if not (audits := view.results.audit):
        return
    gaps = {"decision_probability": "Decision", "p_lower": "P(Y <= y)", "log_score": "Log score"}
    yield Table(
        "Audit: the largest differences between Stan's refits and quadrature",
        [
            words("Scenario", (each.scenario for each in audits)),
            words("Model", (each.model for each in audits)),
            numbers("Trials", (each.trials for each in audits)),
            numbers("Failed", (each.failed for each in audits)),
            *(
                numbers(header, (rounding.significant(getattr(each, name), 2) for each in audits))
                for name, header in gaps.items()
            ),
            numbers("In errors", (rounding.score(each.standard_errors) for each in audits)),
            numbers("Disagree", (each.disagreements for each in audits)),
        ],
        ["In errors: the largest of the differences, over its own Monte Carlo error."],
    )
