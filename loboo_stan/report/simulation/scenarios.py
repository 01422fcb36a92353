"""The rates of each scenario."""

from collections.abc import Iterator, Sequence

from loboo_stan.records.simulation import RULES, BasketRates, Characteristics
from loboo_stan.report import rounding
from loboo_stan.report.columns import estimates, numbers, words
from loboo_stan.report.document import Column, Figure, RowPlot, Series, Table
from loboo_stan.report.document.text import quoted
from loboo_stan.report.simulation.view import BARS, Simulated, given_columns, shares

_CAUSES = ("futility", "efficacy")
_OF_A_RULE = {
    "family_wise_error": "Family-wise error",
    "false_discovery_rate": "False discovery rate",
    "any_true_success": "Any true success",
}


def _rows(view: Simulated) -> tuple[list[Column], list[Characteristics]]:
    rows = [(s, m, r) for s, models in view.results.simulation.items() for m, r in models.items()]
    columns = [words("Scenario", (scenario for scenario, _, _ in rows))]
    if view.several_models:
        columns.append(words("Model", (model for _, model, _ in rows)))
    return columns, [record for _, _, record in rows]


def overview(view: Simulated) -> Iterator[Table]:
    names, records = _rows(view)
    for prefix, rule in zip(RULES, ("the plan's rule", "the calibrated rule"), strict=True):
        rates = {prefix + field: header for field, header in _OF_A_RULE.items()}
        correct = {f"{prefix}correct_decisions": "Correct decisions"}
        columns = shares(records, **rates) + given_columns(records, rounding.score, **correct)
        if columns:
            lacking = any(rounding.MISSING in column.cells for column in columns)
            notes = [f"{rounding.MISSING}: no basket is null, or none is active."] * lacking
            yield view.table(f"Each scenario under {rule}", names + columns, *notes)
    columns = []
    if view.plan.design is not None or view.simulation.accrual is not None:
        size = f"Mean total {view.wording.size}"
        columns = given_columns(records, _amount, mean_size=size, mean_duration="Mean duration")
    columns += shares(records, any_outside="Any basket outside")
    columns.append(estimates("Mean elpd", records, "elpd", rounding.score))
    if view.several_models:
        columns += shares(records, best_elpd="Best elpd")
    columns.append(numbers("Failed trials", (record.failed for record in records)))
    note = f"Outside: beyond its held-out {view.interval}."
    yield view.table("Each scenario as a whole", names + columns, note)


def _amount(value: float | None) -> str:
    return rounding.significant(value, 3 if (value or 0) < 100 else 4)


def _stops(view: Simulated, rates: Sequence[BasketRates]) -> list[Column]:
    looks = view.plan.design.looks if view.plan.design else []
    stops = {
        f"stopped_{c}": f"{c.title()} stop" for c in _CAUSES if any(getattr(k, c) for k in looks)
    }
    if not (columns := shares(rates, **stops, closed_early="Closed early")):
        return []
    return columns + given_columns(rates, _amount, mean_size="Mean size")


def _stopping(view: Simulated, scenario: str, model: str) -> Iterator[Table]:
    rates, where = view.results.simulation[scenario][model].baskets, f"scenario {quoted(scenario)}"
    looks = view.plan.design.looks if view.plan.design else []
    by_look = [
        estimates(
            f"Look {k + 1}: {cause}",
            [each.looks[k] for each in rates],
            f"stopped_{cause}",
            rounding.share,
        )
        for k, look in enumerate(looks if len(looks) > 1 else [])
        for cause in _CAUSES
        if getattr(look, cause) is not None
    ]
    if columns := by_look + _stops(view, rates):
        title = view.titled(f"Stopping in {where}", model)
        yield view.table(title, _named(rates) + columns, "Stops are shares of all trials.")
    spreads = rounding.aligned([each.rmse or 0.0 for each in rates])
    columns = []
    for group in ("stopped", "not_stopped"):
        said = group.replace("_", " ")
        columns += given_columns(rates, spreads, **{f"bias_if_{group}": f"Bias if {said}"})
        columns += shares(rates, **{f"coverage_if_{group}": f"Coverage if {said}"})
    if columns:
        title = view.titled(f"Estimates after stopping in {where}", model)
        yield view.table(title, _named(rates) + columns)


def brief(view: Simulated, scenario: str, model: str) -> Table:
    rates = view.results.simulation[scenario][model].baskets
    columns = [*_named(rates), *_decisions(rates)]
    columns += _stops(view, rates) or shares(rates, coverage="Coverage")
    columns += shares(rates, outside_interval="Outside")
    return view.table(view.titled(f"Scenario {quoted(scenario)}", model), columns)


def in_full(view: Simulated, scenario: str, model: str) -> Iterator[Table]:
    rates = view.results.simulation[scenario][model].baskets
    subject = "Estimates" if view.plan.decision is None else "Decisions and estimates"
    yield view.table(
        view.titled(f"{subject} in scenario {quoted(scenario)}", model),
        [*_named(rates), *_decisions(rates), *_estimation(rates)],
    )
    yield from _stopping(view, scenario, model)
    sides = {"outside_interval": "Outside", "below_interval": "Below", "above_interval": "Above"}
    yield view.table(
        view.titled(f"Held-out checks in scenario {quoted(scenario)}", model),
        [*_named(rates), *shares(rates, **sides)],
        f"Shares of trials in which the basket lay beyond its held-out {view.interval}.",
    )


def figure(view: Simulated, scenario: str) -> Figure:
    field, event = "success", "meets the decision rule"
    if view.plan.decision is None:
        field, event = "outside_interval", "falls outside its held-out interval"
    series = []
    for model, record in view.results.simulation[scenario].items():
        middle = [getattr(each, field) for each in record.baskets]
        lower, upper = (
            [
                None if value is None else min(max(value + times * each.mcse[field], 0), 1)
                for value, each in zip(middle, record.baskets, strict=True)
            ]
            for times in (-2, 2)
        )
        series.append(Series(model, middle, lower, upper))
    return Figure(
        f"How often each basket {event} in scenario {quoted(scenario)}",
        f"For each basket and model, the share of trials in which it {event}.",
        RowPlot(view.baskets.labels, "Share of trials", series, limits=(0.0, 1.0)),
        [BARS],
    )


def _named(rates: Sequence[BasketRates]) -> list[Column]:
    truths = ("drawn" if each.truth is None else rounding.given(each.truth) for each in rates)
    return [words("Basket", (each.basket for each in rates)), numbers("True value", truths)]


def _decisions(rates: Sequence[BasketRates]) -> list[Column]:
    met = shares(rates, success="Meets rule", calibrated_success="Meets calibrated rule")
    if not met or any(each.truth is None or each.null is None for each in rates):
        return met + shares(rates, null="Null", type_i_error="Type I error", power="Power")
    return [words("Null", ("yes" if each.null else "no" for each in rates)), *met]


def _estimation(rates: Sequence[BasketRates]) -> list[Column]:
    spreads = rounding.aligned([each.rmse or 0.0 for each in rates])
    return [
        estimates("Bias", rates, "bias", spreads),
        estimates("RMSE", rates, "rmse", spreads),
        *shares(rates, coverage="Coverage"),
    ]
