"""The rates of each scenario."""

from collections.abc import Iterator, Sequence

from loboo_stan.records.simulation import BasketRates
from loboo_stan.report import rounding
from loboo_stan.report.columns import estimates, numbers, words
from loboo_stan.report.document import Column, Figure, RowPlot, Series, Table
from loboo_stan.report.document.text import quoted
from loboo_stan.report.simulation.view import Simulated, shares, table


def overview(view: Simulated) -> Table:
    rows = [(s, m, r) for s, models in view.results.simulation.items() for m, r in models.items()]
    records = [record for _, _, record in rows]
    columns = [words("Scenario", (scenario for scenario, _, _ in rows))]
    if view.several_models:
        columns.append(words("Model", (model for _, model, _ in rows)))
    columns += shares(
        records,
        family_wise_error="Family-wise error",
        calibrated_family_wise_error="Family-wise error, calibrated",
        any_outside="Any basket outside",
    )
    columns.append(estimates("Mean elpd", records, "elpd", rounding.score))
    if view.several_models:
        columns += shares(records, best_elpd="Best elpd")
    columns.append(numbers("Failed trials", (record.failed for record in records)))
    note = f"Outside: beyond its held-out {view.interval}."
    return table("Each scenario as a whole", columns, note)


def brief(view: Simulated, scenario: str, model: str) -> Table:
    rates = view.results.simulation[scenario][model].baskets
    columns = [*_named(rates), *_decisions(rates)]
    columns += shares(rates, coverage="Coverage", outside_interval="Outside")
    return table(view.titled(f"Scenario {quoted(scenario)}", model), columns)


def in_full(view: Simulated, scenario: str, model: str) -> Iterator[Table]:
    rates = view.results.simulation[scenario][model].baskets
    subject = "Estimates" if view.plan.decision is None else "Decisions and estimates"
    yield table(
        view.titled(f"{subject} in scenario {quoted(scenario)}", model),
        [*_named(rates), *_decisions(rates), *_estimation(rates)],
    )
    sides = {"outside_interval": "Outside", "below_interval": "Below", "above_interval": "Above"}
    yield table(
        view.titled(f"Held-out checks in scenario {quoted(scenario)}", model),
        [*_named(rates), *shares(rates, **sides)],
        f"Shares of trials in which the basket lay beyond its held-out {view.interval}.",
        counted=True,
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
        RowPlot(view.baskets.labels, "Share of trials", series, guide=0.0),
        ["Bars reach two simulation errors each way."],
    )


def _named(rates: Sequence[BasketRates]) -> list[Column]:
    truths = ("drawn" if each.truth is None else rounding.given(each.truth) for each in rates)
    return [words("Basket", (each.basket for each in rates)), numbers("True value", truths)]


def _decisions(rates: Sequence[BasketRates]) -> list[Column]:
    met = shares(rates, success="Meets rule", calibrated_success="Meets calibrated rule")
    if not met or any(each.truth is None for each in rates):
        return met + shares(rates, null="Null", type_i_error="Type I error", power="Power")
    return [words("Null", ("yes" if each.null else "no" for each in rates)), *met]


def _estimation(rates: Sequence[BasketRates]) -> list[Column]:
    spreads = rounding.aligned([each.rmse or 0.0 for each in rates])
    return [
        estimates("Bias", rates, "bias", spreads),
        estimates("RMSE", rates, "rmse", spreads),
        *shares(rates, coverage="Coverage"),
    ]
