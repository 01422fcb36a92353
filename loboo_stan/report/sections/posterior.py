"""The analysis itself, from the fit to all baskets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from loboo_stan.records.posterior import BasketDecision, FullFit, Summary, TauCurves
from loboo_stan.report import rounding
from loboo_stan.report.columns import estimates, fields, intervals, numbers, spreads, words
from loboo_stan.report.document import (
    Block,
    Column,
    Curve,
    Figure,
    LinePlot,
    Paragraph,
    RowPlot,
    Series,
    Table,
)
from loboo_stan.report.rounding import MISSING, belief, probability
from loboo_stan.report.sections.view import View

LEAD = Paragraph("These estimates come from the fit to all baskets. They are not held-out checks.")


def blocks(view: View) -> Iterator[Block]:
    if not (fit := view.model.full_fit):
        return
    yield effects(view, fit, counted_rows=True)
    yield _forest(view, fit)
    yield from decisions(view, fit)
    yield _parameters(view, fit)
    if fit.tau_curves:
        yield _tau_figure(view, fit.tau_curves)


def effects(view: View, fit: FullFit, counted_rows: bool = False) -> Table:
    rows, style = fit.effects, spreads(fit.effects)
    own = list(zip(fit.unborrowed, style, strict=True))
    own_intervals = (
        None
        if alone.lower is None
        else f"{rounding.measure(alone.lower, spread)} to {rounding.measure(alone.upper, spread)}"
        for alone, spread in own
    )
    columns = [
        words("Basket", (row.basket for row in rows)),
        estimates("Median", rows, "median", style),
        intervals(view.interval, rows, style),
        numbers("Alone", (rounding.measure(alone.estimate, spread) for alone, spread in own)),
        numbers(f"Alone: {view.interval}", own_intervals),
    ]
    notes = [
        "Median and interval: the posterior under the model. Alone: the basket's own estimate, "
        "with its exact confidence interval."
    ]
    if fit.exchangeable:
        columns.append(estimates("P(EX)", fit.exchangeable, "probability", probability))
        notes.append("P(EX): the posterior probability that the basket is exchangeable.")
    title = f"Each basket's {view.endpoint.wording.mean}"
    return Table(view.titled(title), columns, notes, counted_rows)


def verdict(decision: BasketDecision) -> str:
    settled = decision.stopped in ("futility", "efficacy")
    text = ("met" if decision.met else "not met") + f" ({decision.stopped} stop)" * settled
    return text + "*" * decision.uncertain


def uncertainty_note(decided: Iterable[BasketDecision | None]) -> list[str]:
    note = "* Within numerical error of the rule's probability, so it could go either way."
    return [note] if any(decision and decision.uncertain for decision in decided) else []


def decisions_under(
    title: str, cases: Mapping[str, Sequence[BasketDecision | None]]
) -> Iterator[Table]:
    """The same baskets' decisions under several models, or several sets of priors."""
    every = [decision for decided in cases.values() for decision in decided if decision]
    if not every:
        return
    columns = [words("Basket", dict.fromkeys(decision.basket for decision in every))]
    if every[0].probability is None:
        columns += [words(n, (verdict(d) if d else MISSING for d in c)) for n, c in cases.items()]
        yield Table(title, columns, ["Whether the decision rule is met."])
        return
    for name, decided in cases.items():
        column = estimates(name, decided, "probability", belief)
        pairs = zip(column.cells, decided, strict=True)
        columns.append(replace(column, cells=[f"{verdict(d)}, {p}" if d else p for p, d in pairs]))
    note = "Whether the decision rule is met, and P(better than threshold)."
    yield Table(title, columns, [note, *uncertainty_note(every)])


def decisions(view: View, fit: FullFit) -> Iterator[Table]:
    if rows := fit.decisions:
        chances = [
            numbers("Threshold", (rounding.given(row.threshold or 0.0) for row in rows)),
            estimates("P(better than threshold)", rows, "probability", belief),
        ]
        yield Table(
            view.titled("Decisions"),
            [
                words("Basket", (row.basket for row in rows)),
                *(() if rows[0].threshold is None else chances),
                words("Decision rule", map(verdict, rows)),
            ],
            uncertainty_note(rows),
        )


def summary_columns(rows: Sequence[Summary], interval: str) -> list[Column]:
    style = [rounding.spread_of(row.lower, row.median, row.upper) for row in rows]
    return [
        estimates("Mean", rows, "mean", style),
        estimates("SD", rows, "sd", style),
        estimates("Median", rows, "median", style),
        intervals(interval, rows, style),
    ]


def _forest(view: View, fit: FullFit) -> Figure:
    rows, own = fit.effects, fit.unborrowed
    thresholds = {decision.threshold for decision in fit.decisions}
    guide = thresholds.pop() if len(thresholds) == 1 else None
    series = [
        Series("Posterior", *fields(rows, "median", "lower", "upper")),
        Series("Basket alone", *fields(own, "estimate", "lower", "upper")),
    ]
    return Figure(
        view.titled("Forest plot"),
        f"For each basket, the posterior median {view.endpoint.wording.mean} and its "
        f"{view.interval}, above the basket's own estimate and confidence interval.",
        RowPlot([row.basket for row in rows], view.mean_axis, series, guide=guide),
        [] if guide is None else ["The dashed line is the decision threshold."],
    )


def _parameters(view: View, fit: FullFit) -> Table:
    wording = view.endpoint.wording
    candidates: Mapping[str, object] = {
        "μ, mean basket effect": fit.mu,
        "τ, sd between baskets": fit.tau,
        **{f"β, {name}": summary for name, summary in fit.coefficients.items()},
        "New basket: effect θ": fit.new_theta,
        f"New basket: {wording.mean}": fit.new_effect,
    }
    rows = {name: row for name, row in candidates.items() if isinstance(row, Summary)}
    note = (
        f"μ, τ, β and θ are on the {wording.link} scale. A new basket has any covariates at their "
        "centres and baseline levels."
    )
    if fit.new_effect is None:
        note += f" Its {wording.mean} is not given, because it would depend on its reference."
    if any(row.sd is None for row in rows.values()):
        note += f" {MISSING}: does not exist."
    return Table(
        view.titled("Shared parameters, and the prediction for a new basket"),
        [words("Quantity", rows), *summary_columns(list(rows.values()), view.interval)],
        [note],
    )


def _tau_figure(view: View, curves: TauCurves) -> Figure:
    steps = [edge for edge in curves.edges for _ in range(2)][1:-1]
    lines = [
        Curve(name, steps, [mass for mass in masses for _ in range(2)])
        for name, masses in (("Posterior", curves.posterior), ("Prior", curves.prior))
    ]
    return Figure(
        view.titled("Prior and posterior of τ"),
        "The prior and posterior probability of tau, the sd between baskets, in equal bins.",
        LinePlot(f"τ ({view.endpoint.wording.link} scale)", "Probability in bin", lines, (0, None)),
        [
            "Where the two are alike, the data say little about τ and the prior sets how much is "
            f"borrowed. Largest numerical error of a bin: {rounding.error(max(curves.mcse))}."
        ],
    )
