"""Power and detection against one basket's true value."""

from collections.abc import Iterator
from dataclasses import replace

from loboo_stan.folds.masking import Description
from loboo_stan.model.terms import per_basket
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.records.simulation import BasketRates
from loboo_stan.report import rounding
from loboo_stan.report.columns import words
from loboo_stan.report.document import Curve, Figure, LinePlot, Table
from loboo_stan.report.document.text import quoted
from loboo_stan.report.scales import Scale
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
    return filter(None, [power(view), detection(view)])


def power(view: Simulated) -> Figure | None:
    rules = view.results.calibration
    if any(rule.probability is not None and rule.model not in view.adopted for rule in rules):
        return _figure(view, "calibrated_success", "Power", "meets the calibrated rule")
    return _figure(view, "success", "Power", "meets the decision rule")


def detection(view: Simulated) -> Figure | None:
    return _figure(view, "outside_interval", "Detection", "falls outside its held-out interval")


def _figure(view: Simulated, field: str, title: str, event: str) -> Figure | None:
    if (curve := view.simulation.curve) is None:
        return None
    scale, lines = Scale.of(endpoint_of(view.plan)), []
    for model in view.results.engines:
        points = [
            (scale.plotted(value), 100 * getattr(rates, field), 100 * rates.mcse[field])
            for value, rates in _points(view, model, curve.basket)
            if getattr(rates, field) is not None
        ]
        lines += [Curve(model, *zip(*points, strict=True))] if points else []
    if not lines:
        return None
    threshold = None
    if title == "Power" and view.plan.decision and view.plan.decision.threshold is not None:
        thresholds = per_basket(view.plan.decision.threshold, Description.of(view.baskets))
        threshold = scale.plotted(float(thresholds[view.baskets.labels.index(curve.basket)]))
    name = scale.name if scale.name.startswith("true") else f"true {scale.name}"
    axis = replace(scale, name=f"{name} of {quoted(curve.basket)}").axis
    return Figure(
        f"{title}: how often basket {quoted(curve.basket)} {event}",
        f"The share of trials in which the basket {event}, against its true value.",
        LinePlot(
            axis, f"{title} (% of trials)", lines, (0, 100), threshold, "Threshold", scale.log
        ),
        [BARS + " At the threshold, the height is the type I error." * (threshold is not None)],
    )
