"""The held-out checks of all baskets and all models together."""

from loboo_stan.records.held_out import BasketCheck
from loboo_stan.report.document import Figure, RowPlot, Series, TextColumn
from loboo_stan.report.document.text import quoted
from loboo_stan.report.figures.forest import NOT_FORESEEN
from loboo_stan.report.sections import outcomes
from loboo_stan.report.sections.view import View, is_outside


def _marked_name(view: View) -> str:
    return NOT_FORESEEN + " (primary model)" * view.several_models


def held_out(view: View) -> Figure | None:
    if not any(view.checks):
        return None
    scale, series = outcomes.scale(view), []
    for each in view.every:
        name = each.name if view.several_models else f"Held-out median, {view.level} interval"
        series.append(outcomes.interval_series(view, name, each.checks))
        if any(each.exchangeable_checks):
            name = f"{each.name}, exchangeable part" if view.several_models else "Exchangeable part"
            series.append(outcomes.interval_series(view, name, each.exchangeable_checks))
    plot = RowPlot(
        view.labels,
        scale.axis,
        [*series, outcomes.observed_series(view)],
        log=scale.log,
        limits=outcomes.limits(view),
        before=[TextColumn(*each) for each in outcomes.observed_columns(view).items()],
        marked=[is_outside(check) for check in view.checks],
        marked_name=_marked_name(view),
    )
    return Figure(
        f"Held-out medians and {view.interval('prediction')}s, and what was observed",
        "For each basket and model, the held-out median and interval, with a mark at the observed "
        "value. The same numbers are in the table of held-out predictions.",
        plot,
    )


def _mid_p(check: BasketCheck | None) -> float | None:
    return (check.p_below + check.p_lower) / 2 if check and check.size else None


def mid_p(view: View) -> Figure | None:
    values = [_mid_p(check) for check in view.checks]
    ranked = sorted((value, row) for row, value in enumerate(values) if value is not None)
    if not (rows := [row for _, row in ranked]):
        return None
    series = [
        Series(
            e.name if view.several_models else "Mid-p value", [_mid_p(e.checks[r]) for r in rows]
        )
        for e in view.every
    ]
    even = [(rank + 0.5) / len(rows) for rank in range(len(rows))]
    plot = RowPlot(
        [view.labels[row] for row in rows],
        "Mid-p value (0: far below the prediction; 1: far above it)",
        [*series, Series("Even spread", even, role="reference")],
        limits=(0.0, 1.0),
        marked=[is_outside(view.checks[row]) for row in rows],
        marked_name=_marked_name(view),
    )
    order = f" under model {quoted(view.name)}" * view.several_models
    discrete = " Small baskets have few possible outcomes, and keep nearer to 0.5."
    return Figure(
        "Where each outcome fell in its prediction",
        f"Each basket's mid-p value, from {quoted(view.labels[rows[0]])}, the lowest, to "
        f"{quoted(view.labels[rows[-1]])}, the highest, beside an even spread from 0 to 1.",
        plot,
        [
            "The mid-p value is the predicted probability of a lower outcome, plus half that of "
            f"the observed one. Baskets are sorted by it{order}. Good predictions spread the "
            "values roughly evenly; predictions that are too narrow push them to both ends, and "
            f"ones too wide to the middle.{discrete * view.endpoint.discrete}"
        ],
    )
