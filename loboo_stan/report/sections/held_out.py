"""Each basket's held-out prediction, set against what was observed."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_DOWN

from loboo_stan.records.held_out import BasketCheck, CountProbabilities
from loboo_stan.report import rounding
from loboo_stan.report.columns import Interval, estimates, intervals, numbers, stated, words
from loboo_stan.report.document import (
    Block,
    Column,
    Figure,
    Paragraph,
    RowPlot,
    Series,
    Table,
)
from loboo_stan.report.document.text import counted, listed, named, quoted, sentence_case
from loboo_stan.report.rounding import probability, score, share, significant
from loboo_stan.report.sections import stopping
from loboo_stan.report.sections.view import TAILS, View


def blocks(view: View) -> Iterator[Block]:
    if view.model.baskets:
        yield table(view, counted_rows=True)
        yield _figure(view)
    if view.results.method == "exact":
        yield from totals(view)
    yield from groups(view)
    if view.model.baskets:
        yield _variance(view)
        yield _tails(view)


def table(view: View, counted_rows: bool = False) -> Table:
    checks, discrete = view.model.baskets, view.endpoint.discrete
    holds = estimates("Holds", checks, "interval_probability", probability)
    return Table(
        view.titled("Held-out predictions"),
        [
            words("Basket", (check.basket for check in checks)),
            numbers("Observed", view.observed(checks)),
            estimates("Mean", checks, "mean", view.spreads(checks)),
            _marked_intervals(view),
            *([holds] if discrete else []),
            estimates("Tail", checks, "tail_probability", probability),
            estimates("Log score", checks, "log_score", score),
            words("Position", map(_position, checks)),
        ],
        list(_notes(view)),
        counted_rows,
    )


def totals(view: View) -> Iterator[Paragraph]:
    model = view.model
    if model.failures:
        yield Paragraph(
            f"Model {quoted(view.name)} has no totals, because a result cannot be trusted. "
            "A basket whose fit failed is left out.",
            warning=True,
        )
    if model.coverage:
        yield Paragraph(coverage(view))
    if model.elpd is not None:
        text = f"Sum of log scores (elpd): {stated(model, 'elpd', score)}"
        spread = f"; standard error over baskets {stated(model, 'elpd_se', score)}"
        yield Paragraph(text + (spread if model.elpd_se is not None else "") + ".")


def coverage(view: View) -> str:
    counts = view.model.coverage
    assert counts is not None
    sides = f" ({counts.below} below, {counts.above} above)" if counts.outside else ""
    return (
        f"Of {counted(counts.checked, 'basket')} checked, {counts.outside or 'none'} fell outside "
        f"the {view.interval}{sides}; the number expected was "
        f"{stated(counts, 'expected_outside', lambda value: significant(value, 2))}."
    )


def absurd_tau(view: View) -> Iterator[str]:
    if ruled := [check for check in view.model.baskets if check.absurd_tau is not None]:
        least = significant(min(check.absurd_tau or 0.0 for check in ruled), 2, ROUND_DOWN)
        yield (
            f"The prediction for {named([check.basket for check in ruled])} is ruled by an absurd "
            f"tau: values above {least}, on the link scale, set the ends of the interval. The "
            "other baskets do not bound tau, so this reflects the tail of its prior."
        )


def groups(view: View) -> Iterator[Table]:
    if scores := view.model.groups:
        yield Table(
            view.titled("Joint scores of baskets held out together"),
            [
                words("Group", (group.group for group in scores)),
                words("Baskets", (listed(group.baskets, 30) for group in scores)),
                estimates("Joint log score", scores, "log_score", score),
            ],
            [
                "A joint score is not the sum of its baskets' scores: they are predicted from the "
                "same uncertain shared parameters. elpd sums the baskets' own scores."
            ],
        )


def _on_axis(view: View, check: BasketCheck, value: float, size: float | None) -> float | None:
    """Counts are plotted as rates, so that baskets of different sizes share one axis. Under looks
    a rate can break the stage-wise order, so an outcome's place in that order is plotted."""
    if outcomes := _outcomes(check):
        return outcomes.index((value, size)) / (len(outcomes) - 1)
    if not view.endpoint.discrete:
        return value
    return value / check.size if check.size else None


def _outcomes(check: BasketCheck) -> list[tuple[float, float | None]]:
    counts = check.distribution
    if not isinstance(counts, CountProbabilities) or not counts.responders:
        return []
    return [*zip(counts.responders, counts.sizes or (), strict=True)]


def series(view: View, name: str, checks: Sequence[Interval]) -> Series:
    pairs = list(zip(view.model.baskets, checks, strict=True))
    ends = (
        [_on_axis(view, own, getattr(c, end), getattr(c, f"{end}_size")) for own, c in pairs]
        for end in ("median", "lower", "upper")
    )
    return Series(name, *ends)


def against_observed(view: View, predictions: Sequence[Series]) -> RowPlot:
    wording, checks = view.endpoint.wording, view.model.baskets
    axis = f"{wording.outcome} / {wording.size}" if view.endpoint.discrete else wording.outcome
    if with_looks := [outcomes for check in checks if (outcomes := _outcomes(check))]:
        axis = f"{wording.outcome} / {wording.size} if not stopped"
        if any(each[-1][0] != len(each) - 1 for each in with_looks):
            axis = "place among the possible outcomes, from the lowest (0) to the highest (1)"
    observed = [_on_axis(view, check, check.observed, check.size) for check in checks]
    return RowPlot([check.basket for check in checks], sentence_case(axis), predictions, observed)


def _position(check: BasketCheck) -> str:
    marks = "#" * bool(check.prior_only) + "†" * (check.followed_design is False)
    return (check.position if check.checked else "no data") + marks


def _marked_intervals(view: View) -> Column:
    checks = view.model.baskets
    column = intervals(view.interval, checks, view.outcome_style(checks))
    cells = [
        cell.replace(" to", "* to" if check.lower_uncertain else " to")
        + "*" * check.upper_uncertain
        for cell, check in zip(column.cells, checks, strict=True)
    ]
    return Column(column.header, cells, error=column.error)


def _notes(view: View) -> Iterator[str]:
    yield from absurd_tau(view)
    checks, wording = view.model.baskets, view.endpoint.wording
    if view.endpoint.discrete:
        yield (
            f"Observed: {wording.outcome}/{wording.size}. Mean and interval: predicted "
            f"{wording.outcome}. Holds: the interval's actual probability."
        )
    if any(check.lower_size for check in checks):
        yield (
            "Under the stopping rules the size is predicted too, so an interval's ends are "
            "responders/patients, and intervals and tails follow the stage-wise order."
        )
    yield from stopping.caveats(view.results)
    yield f"Tail is {TAILS[view.results.tail]}."
    if any(check.lower_uncertain or check.upper_uncertain for check in checks):
        yield "* Numerical error could move this endpoint."
    if any(check.mean is None for check in checks):
        yield f"{rounding.MISSING}: the prediction's tails are so heavy that it has no mean."
    if unchecked := [check.basket for check in checks if not check.checked]:
        yield f"No data, so predicted but not counted as checked: {named(unchecked)}."
    for check in checks:
        if check.prior_only:
            yield (
                f"# {quoted(check.basket)}: no training basket has {listed(check.prior_only)}, "
                "so that effect comes from its prior alone."
            )


def _figure(view: View) -> Figure:
    checks = view.model.baskets
    outside = [check.basket for check in checks if check.checked and check.position != "inside"]
    return Figure(
        view.titled("Held-out intervals and what was observed"),
        f"For each basket, the held-out median and {view.interval}, with a cross at the observed "
        f"value. Outside the interval: {named(outside) or 'none'}.",
        against_observed(view, [series(view, f"Held-out median and {view.interval}", checks)]),
    )


def _variance(view: View) -> Table:
    checks = view.model.baskets
    return Table(
        view.titled("Predictive spread and its three sources"),
        [
            words("Basket", (check.basket for check in checks)),
            estimates("Median", checks, "median", view.outcome_style(checks)),
            estimates("SD", checks, "sd", view.spreads(checks)),
            estimates("Variance: sampling", checks, "variance_sampling", significant),
            estimates("Variance: between baskets", checks, "variance_between", significant),
            estimates("Variance: shared parameters", checks, "variance_shared", significant),
            estimates("Standardised discrepancy", checks, "discrepancy", score),
        ],
        [
            "The three variances are on the outcome's scale and sum to SD². The standardised "
            f"discrepancy is (observed - mean) / SD. {rounding.MISSING}: does not exist."
        ],
    )


def _tails(view: View) -> Table:
    checks = view.model.baskets
    shown = {"P(Y ≤ y)": "p_lower", "P(Y ≥ y)": "p_upper"}
    notes = ["Y is the basket's outcome under its held-out prediction, and y the observed one."]
    if view.endpoint.discrete:
        shown = {"P(Y < y)": "p_below"} | shown
        shown |= {"P(Y < L)": "cdf_below_lower", "P(Y ≤ L)": "cdf_at_lower"}
        shown |= {"P(Y < U)": "cdf_below_upper", "P(Y ≤ U)": "cdf_at_upper"}
        notes[0] += (
            " L and U are the interval's endpoints, and it holds P(Y ≤ U) - P(Y < L). Each "
            "basket's predictive distribution is in results.json."
        )
    return Table(
        view.titled("Tail and cumulative probabilities"),
        [
            words("Basket", (check.basket for check in checks)),
            *(
                estimates(header, checks, field, share if "<" in header else probability)
                for header, field in shown.items()
            ),
        ],
        notes,
    )
