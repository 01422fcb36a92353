"""The appendix's tables, in which each simulated number has its standard error."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Table
from loboo_stan.report.document.text import sentence_case
from loboo_stan.report.simulation import printing, rates, scenarios
from loboo_stan.report.simulation.printing import Number, rate_with_error, with_error
from loboo_stan.report.simulation.scenarios import NOT_DEFINED, Measure, error_note
from loboo_stan.report.simulation.view import Simulated

_OF_A_TRIAL = {
    "Family-wise error": ("family_wise_error", rate_with_error),
    "Any true success": ("any_true_success", rate_with_error),
    "False discovery rate": ("false_discovery_rate", rate_with_error),
    "Correct decisions": ("correct_decisions", with_error),
    "Mean size": ("mean_size", with_error),
    "Mean duration": ("mean_duration", with_error),
    "Mean elpd": ("elpd", with_error),
    "Highest elpd": ("best_elpd", rate_with_error),
}


def decisions(view: Simulated) -> Iterator[Table]:
    if view.all_exact:
        return iter(())
    measures = [replace(rates.MET, printer=rate_with_error, whole={})]
    if any(not isinstance(truths, list) for truths in view.scenarios.values()):
        measures += [
            Measure("If null", "type_i_error", rate_with_error, drawn_only=True),
            Measure("If active", "power", rate_with_error, drawn_only=True),
        ]
    title = f"How often each basket meets {view.rule}, with standard errors"
    return scenarios.table(view, title, measures, error_note(view))


def whole_trial(view: Simulated) -> Iterator[Table]:
    rows = [(s, m, r) for s, models in view.results.simulation.items() for m, r in models.items()]
    columns = [words("Scenario", (scenario for scenario, _, _ in rows))]
    columns += [words("Model", (model for _, model, _ in rows))] * view.several_models
    varies = {"best_elpd": view.several_models, "mean_size": view.ends_early}
    for header, (field, printer) in _OF_A_TRIAL.items():
        found = [Number.of(record, field, record.exact) for _, _, record in rows]
        if any(n and n.value for n in found) and varies.get(field, True):
            columns.append(numbers(header, (printer(n) if n else NOT_DEFINED for n in found)))
    yield Table("The trial as a whole", columns, list(filter(None, [error_note(view)])))


def _on_its_scale(view: Simulated) -> tuple[partial[str], str]:
    scale = view.scale
    unit = f"the log of the {scale.name}" if scale.log else f"the {scale.name}"
    note = f"Bias is that of the posterior mean of {unit}"
    printer = partial(with_error, times=100 if scale.percent else 1)
    return printer, note + ", in percentage points" * scale.percent


def estimates(view: Simulated) -> Iterator[Table]:
    printer, note = _on_its_scale(view)
    measures = [
        Measure("Bias", "bias", printer),
        Measure("RMSE", "rmse", printer),
        Measure("Coverage", "coverage", rate_with_error),
    ]
    credible = view.interval.replace("prediction", "credible")
    return scenarios.table(
        view,
        "Bias, root mean squared error (RMSE) and coverage",
        measures,
        f"{note}, and so is the RMSE. Coverage is how often the {credible} holds the true value.",
        error_note(view),
    )


def stopping(view: Simulated) -> Iterator[Table]:
    looks = view.plan.design.looks if view.plan.design else []
    by_look = [
        Measure(f"Look {k + 1}, {cause}", f"stopped_{cause}", rate_with_error, look=k)
        for k, look in enumerate(looks if len(looks) > 1 else [])
        for cause in ("futility", "efficacy")
        if getattr(look, cause) is not None
    ]
    title = "How often each basket stops at each look"
    yield from scenarios.table(view, title, by_look, "Rates are of all trials.", error_note(view))
    printer, note = _on_its_scale(view)
    measures = [
        Measure(f"{sentence_case(kind)} if {group.replace('_', ' ')}", f"{kind}_if_{group}", style)
        for kind, style in (("bias", printer), ("coverage", printing.rate_with_error))
        for group in ("stopped", "not_stopped")
    ]
    if scenarios.occurs(view, measures[0]):
        title = "Bias and coverage, by whether the basket stopped"
        yield from scenarios.table(view, title, measures, f"{note}.", error_note(view))


def check(view: Simulated) -> Iterator[Table]:
    sides = [Measure(f"Fell {s}", f"{s}_interval", rate_with_error) for s in ("below", "above")]
    title = f"On which side each basket falls outside its held-out {view.interval}"
    return scenarios.table(view, title, sides, error_note(view))
