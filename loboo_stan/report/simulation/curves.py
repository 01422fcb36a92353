"""Power and detection against one basket's true value, and the calibrated decision rule."""

from collections.abc import Iterator

from loboo_stan.records.simulation import BasketRates
from loboo_stan.report import rounding
from loboo_stan.report.columns import estimates, numbers, words
from loboo_stan.report.document import Block, Curve, Figure, LinePlot, Paragraph, Table
from loboo_stan.report.document.text import quoted
from loboo_stan.report.simulation.view import Simulated, shares, table


def _points(view: Simulated, model: str, label: str) -> list[tuple[float, BasketRates]]:
    column = view.baskets.labels.index(label)
    points = sorted(view.results.curve, key=lambda point: point.value)
    return [(point.value, point.models[model].baskets[column]) for point in points]


def tables(view: Simulated) -> Iterator[Table]:
    if (curve := view.simulation.curve) is None:
        return
    for model in view.results.engines:
        values, rates = zip(*_points(view, model, curve.basket), strict=True)
        columns = shares(
            rates,
            success="Meets rule",
            calibrated_success="Meets calibrated rule",
            outside_interval="Outside",
            below_interval="Below",
            above_interval="Above",
        )
        yield table(
            view.titled(f"Basket {quoted(curve.basket)} as its true value varies", model),
            [words("True value", map(rounding.given, values)), *columns],
            f"The other baskets are as in scenario {quoted(curve.scenario)}.",
        )


def figures(view: Simulated) -> Iterator[Figure]:
    if (curve := view.simulation.curve) is None:
        return
    shown = {"outside_interval": ("Detection", "falls outside its held-out interval")}
    if view.plan.decision is not None:
        shown = {"success": ("Power", "meets the decision rule")} | shown
    for field, (title, event) in shown.items():
        lines = []
        for model in view.results.engines:
            points = [
                (value, getattr(rates, field), rates.mcse[field])
                for value, rates in _points(view, model, curve.basket)
                if getattr(rates, field) is not None
            ]
            lines += [Curve(model, *zip(*points, strict=True))] if points else []
        if lines:
            yield Figure(
                f"{title}: how often basket {quoted(curve.basket)} {event}",
                f"The share of trials in which the basket {event}, against its true value.",
                LinePlot(f"True value ({view.wording.mean})", "Share of trials", lines, (0, 1)),
                ["Bars reach two simulation errors each way."],
            )


def calibration(view: Simulated) -> Iterator[Block]:
    if (wanted := view.simulation.calibrate) is None:
        return
    rules = view.results.calibration
    rate = "the family-wise error"
    if wanted.control == "per_basket":
        rate = "the highest type I error of any null basket"
    yield table(
        "The calibrated decision probability",
        [
            words("Model", (rule.model for rule in rules)),
            estimates("Probability", rules, "probability", _four_decimals),
            estimates("Error rate in the search", rules, "searched_rate", rounding.share),
            estimates("Error rate in fresh trials", rules, "confirmed_rate", rounding.share),
            numbers("Failed trials", (rule.failed for rule in rules)),
        ],
    )
    yield Paragraph(
        f"This is the lowest probability, to four decimals, that held {rate} in scenario "
        f"{quoted(wanted.scenario)} to {rounding.given(wanted.error_rate)}. The search had trials "
        "of its own, and every other calibrated rate comes from fresh ones. To adopt the "
        "probability, write it in the plan's decision rule."
    )


def _four_decimals(value: float | None) -> str:
    return rounding.MISSING if value is None else rounding.fixed(value, 4)
