"""How the trials were fitted, how accurately, and what Stan's audit found."""

from collections.abc import Iterator

from loboo_stan.report import rounding
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.simulation.view import Simulated


def blocks(view: Simulated) -> Iterator[Block]:
    results = view.results
    yield Paragraph(
        f"All trials follow from seed {view.plan.computation.seed}. Under quadrature, trials share "
        "a grid laid out from the most extreme of them. Each trial's numerical error is estimated, "
        "and one that the grid does not serve gets another grid or is fitted alone, as an analysis "
        "would be. Under Stan, every trial is fitted alone. A trial whose fit fails is counted as "
        "failed, and the rates are those of the rest."
    )
    cases = [*results.simulation.items()]
    cases += [(f"Curve at {rounding.given(point.value)}", point.models) for point in results.curve]
    rows = [(case, model, record) for case, models in cases for model, record in models.items()]
    found = [record.diagnostics for _, _, record in rows]
    yield Table(
        "The fits",
        [
            words("Scenario", (case for case, _, _ in rows)),
            words("Model", (model for _, model, _ in rows)),
            words("Engine", (results.engines[model].title() for _, model, _ in rows)),
            numbers("Fitted", (record.trials for _, _, record in rows)),
            numbers("Failed", (record.failed for _, _, record in rows)),
            numbers("Alone", (each.fitted_alone for each in found)),
            numbers("Largest error", (rounding.error(each.largest_error) for each in found)),
            numbers("Borderline", (each.borderline for each in found)),
        ],
        [
            "Largest error: the numerical error of any one trial's probabilities. Borderline: "
            "trials in which that error could change a stop, a decision, or a basket's side."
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
