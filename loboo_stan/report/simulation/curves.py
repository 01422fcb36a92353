"""Power and detection against one basket's true value."""

from collections.abc import Iterator

from loboo_stan.records.simulation import BasketRates
from loboo_stan.report import rounding
from loboo_stan.report.columns import words
from loboo_stan.report.document import Curve, Figure, LinePlot, Table
from loboo_stan.report.document.text import quoted
from loboo_stan.report.simulation.view import BARS, Simulated, shares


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
            stopped_futility="Futility stop",
            stopped_efficacy="Efficacy stop",
            outside_interval="Outside",
            below_interval="Below",
            above_interval="Above",
        )
        yield view.table(
            view.titled(f"Basket {quoted(curve.basket)} as its true value varies", model),
            [words("True value", map(rounding.given, values)), *columns],
            f"The other baskets are as in scenario {quoted(curve.scenario)}.",
        )


def figures(view: Simulated) -> Iterator[Figure]:
    if (curve := view.simulation.curve) is None:
        return
    shown = {"outside_interval": ("Detection", "falls outside its held-out interval")}
    if any(
        r.probability is not None and r.model not in view.adopted for r in view.results.calibration
    ):
        shown = {"calibrated_success": ("Power", "meets the calibrated rule")} | shown
    elif view.plan.decision is not None:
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
                [BARS],
            )
