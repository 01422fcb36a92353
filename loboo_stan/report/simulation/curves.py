"""The figures: power and detection against one basket's true value, and one scenario's rates."""

from collections.abc import Iterator
from dataclasses import replace

from loboo_stan.folds.masking import Description
from loboo_stan.model.terms import per_basket
from loboo_stan.report.columns import words
from loboo_stan.report.document import Column, Curve, Figure, LinePlot, RowPlot, Series, Table
from loboo_stan.report.document.text import quoted, sentence_case
from loboo_stan.report.sections.constants import null_name, true_name
from loboo_stan.report.simulation.printing import Number, rate, rate_with_error
from loboo_stan.report.simulation.scenarios import NOT_DEFINED, error_note
from loboo_stan.report.simulation.view import Simulated

_OUTSIDE = "falls outside its held-out interval"
_COLUMNS = {
    "success": "Rule met",
    "stopped_futility": "Futility stop",
    "stopped_efficacy": "Efficacy stop",
    "below_interval": "Fell below",
    "above_interval": "Fell above",
}


def _points(view: Simulated, model: str, field: str) -> dict[float, Number | None]:
    assert view.simulation.curve is not None
    column = view.baskets.labels.index(view.simulation.curve.basket)
    found = sorted(((p.value, p.models[model]) for p in view.results.curve), key=lambda p: p[0])
    return {value: Number.of(each.baskets[column], field, each.exact) for value, each in found}


def _occurs(view: Simulated, field: str) -> bool:
    return any(n and n.value for m in view.models for n in _points(view, m, field).values())


def _others(view: Simulated) -> str:
    assert view.simulation.curve is not None
    return f"The other baskets are as in scenario {quoted(view.simulation.curve.scenario)}."


def _bars(view: Simulated) -> str:
    return "" if view.all_exact else " Bars reach two standard errors of simulation each way."


def table(view: Simulated, *, with_errors: bool = True) -> Iterator[Table]:
    if (curve := view.simulation.curve) is None:
        return
    printer = rate_with_error if with_errors else rate
    columns = [
        Column(
            model if view.several_models else header,
            [printer(n) if n else NOT_DEFINED for n in _points(view, model, field).values()],
            group=header * view.several_models,
        )
        for field, header in _COLUMNS.items()
        if _occurs(view, field)
        for model in view.models
    ]
    if columns:
        values = map(view.scale.given, _points(view, view.models[0], "success"))
        yield Table(
            f"Basket {quoted(curve.basket)} as its {true_name(view.plan)} varies",
            [words(sentence_case(true_name(view.plan)), values), *columns],
            [f"{_others(view)} {error_note(view) * with_errors}".strip()],
        )


def best_detection(view: Simulated) -> Iterator[str]:
    if (curve := view.simulation.curve) is None:
        return
    points = _points(view, view.models[0], "outside_interval").items()
    value, best = max(points, key=lambda point: point[1].value if point[1] else 0)
    if best and best.value:
        yield (
            f"As the {true_name(view.plan)} of {quoted(curve.basket)} varies, it is flagged most "
            f"often at {view.scale.given(value)} ({rate(best)} of trials)."
        )
    else:
        yield f"Basket {quoted(curve.basket)} was not flagged at any true value that was tried."


def informative(figure: Figure | None) -> list[Figure]:
    """A report has no room for a lone point, or for lines that never leave 0."""
    curves = figure.plot.curves if figure and isinstance(figure.plot, LinePlot) else ()
    return [figure] if figure and any(any(c.y) and len(c.y) > 1 for c in curves) else []


def power(view: Simulated) -> Figure | None:
    return _figure(view, "success", "Power", f"meets {view.rule}")


def detection(view: Simulated) -> Figure | None:
    return _figure(view, "outside_interval", "Detection", _OUTSIDE)


def _figure(view: Simulated, field: str, title: str, event: str) -> Figure | None:
    if (curve := view.simulation.curve) is None:
        return None
    scale, lines, null = view.scale, [], null_name(view.plan)
    for model in view.models:
        points = [
            (scale.plotted(value), 100 * number.value, 100 * number.error)
            for value, number in _points(view, model, field).items()
            if number
        ]
        if points:
            x, y, errors = zip(*points, strict=True)
            lines.append(Curve(model, x, y, errors))
    if not lines:
        return None
    threshold, note = None, _others(view) + _bars(view)
    if title == "Power" and view.plan.decision and view.plan.decision.threshold is not None:
        thresholds = per_basket(view.plan.decision.threshold, Description.of(view.baskets))
        threshold = scale.plotted(float(thresholds[view.baskets.labels.index(curve.basket)]))
        note += f" At the {null}, the height is the type I error."
    axis = replace(scale, name=f"{true_name(view.plan)} of {quoted(curve.basket)}").axis
    height = f"{title} (% of trials)"
    return Figure(
        f"{title}: how often basket {quoted(curve.basket)} {event}",
        f"The share of trials in which the basket {event}, against its true value.",
        LinePlot(axis, height, lines, (0, 100), threshold, sentence_case(null), scale.log),
        [note],
    )


def scenario(view: Simulated, name: str) -> Figure:
    field, event = "success", f"meets {view.rule}"
    if view.plan.decision is None:
        field, event = "outside_interval", _OUTSIDE
    series = []
    for model, record in view.results.simulation[name].items():
        found = [Number.of(each, field, record.exact) for each in record.baskets]
        middle, lower, upper = (
            [100 * min(max(n.value + times * n.error, 0), 1) if n else None for n in found]
            for times in (0, -2, 2)
        )
        series.append(Series(model, middle, lower, upper))
    return Figure(
        f"How often each basket {event} in scenario {quoted(name)}",
        f"For each basket and model, the share of trials in which it {event}.",
        RowPlot(view.baskets.labels, "Trials (%)", series, limits=(0.0, 100.0)),
        list(filter(None, [_bars(view).strip()])),
    )
