"""Observed and predicted outcomes, in words and on an axis.

A count is printed as itself, and plotted as a rate so that baskets of any size share one axis. Any
other outcome is shown as the basket's own estimate that it amounts to: a log ratio as the ratio,
and a time at risk as the median survival.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from loboo_stan.checks.testable import outcomes_under_looks, place_of
from loboo_stan.plan.columns import ARMS
from loboo_stan.records.held_out import BasketCheck
from loboo_stan.records.posterior import Summary, Unborrowed
from loboo_stan.report import digits, rounding
from loboo_stan.report.columns import numbers, out_of
from loboo_stan.report.document import Column, Series
from loboo_stan.report.scales import ENDS, Scale, exactly, transformed
from loboo_stan.report.sections.view import Checks, View

UNCERTAIN_END = "* The error of the computation could move this end of the interval."


def is_binomial(view: View) -> bool:
    return view.plan.endpoint.type == "binomial"


def name(view: View) -> str:
    wording = view.endpoint.wording
    if view.endpoint.discrete:
        return wording.outcome + " on treatment" * (view.baskets.control is not None)
    return wording.mean if view.endpoint.log_axis else wording.outcome


def event(view: View) -> str:
    return "response" if view.endpoint.wording.outcome == "responders" else "event"


def as_estimate(view: View, outcome: float, size: float) -> float:
    return float(view.endpoint.unborrowed(outcome, size, view.results.interval)[0])


def own_estimates(view: View) -> list[Summary | None]:
    """Each basket's estimate from its own data alone, with its confidence interval."""
    fit = view.model.full_fit
    return [_own_estimate(own) for own in (fit.unborrowed if fit else ())]


def _own_estimate(own: Unborrowed) -> Summary | None:
    """results.json has None for what is unbounded, and for a ratio of nothing to nothing."""
    if own.lower is None or (own.estimate is None and not own.lower):
        return None
    estimate, upper = (math.inf if each is None else each for each in (own.estimate, own.upper))
    return exactly(estimate, own.lower, upper)


def size_text(size: float) -> str:
    return rounding.given(size) if size % 1 else rounding.whole(size)


def fractions(outcomes: Sequence[float], sizes: Sequence[float]) -> list[str]:
    return [f"{rounding.whole(y)}/{size_text(n)}" for y, n in zip(outcomes, sizes, strict=True)]


def observed(view: View) -> list[str]:
    """As the predictions are printed."""
    data = view.baskets
    if view.endpoint.discrete:
        return fractions(data.outcome.tolist(), data.size.tolist())
    rows = [
        exactly(*view.endpoint.unborrowed(outcome, size, view.results.interval)) if size else None
        for outcome, size in zip(data.outcome.tolist(), data.size.tolist(), strict=True)
    ]
    pairs = zip(view.scale.parts(rows), data.outcome, strict=True)
    return [parts[0] if parts else "no event" if time else "no data" for parts, time in pairs]


def observed_columns(view: View) -> dict[str, list[str]]:
    """A prediction is of the treated arm, given the control arm."""
    if (control := view.baskets.control) is None:
        return {"Observed": observed(view)}
    beside = fractions(control.outcome.tolist(), control.size.tolist())
    return {"Control": beside, "Treated": observed(view)}


def data_columns(view: View, total: bool = False) -> list[Column]:
    """What each basket's data amount to, and if asked a last row for all of them."""
    data, wording, known = view.baskets, view.endpoint.wording, view.baskets.descriptives

    def both(outcome: Sequence[float], size: Sequence[float]) -> tuple[list[float], list[float]]:
        return [*outcome, *[sum(outcome)] * total], [*size, *[sum(size)] * total]

    treated = both(data.outcome.tolist(), data.size.tolist())
    if data.control is not None:
        control = both(data.control.outcome.tolist(), data.control.size.tolist())
        arms = {"Treated": treated, "Control": control}
        return [numbers(arm, _with_rates(view, *counts)) for arm, counts in arms.items()]
    if view.endpoint.discrete:
        header = "r/n" if is_binomial(view) else f"{wording.outcome}/{wording.size}".capitalize()
        return [numbers(header, fractions(*treated)), *kaplan_meier(view)]
    if view.plan.endpoint.type == "time_to_event" and "patients" not in known:
        return [numbers("Events", map(rounding.whole, treated[1]))]
    if view.plan.endpoint.type == "time_to_event":
        counts = fractions(*both(data.size.tolist(), known["patients"].tolist()))
        return [numbers("Events/patients", counts), *kaplan_meier(view)]
    if "treated_events" in known:
        return [
            numbers(
                arm.title(),
                fractions(*both(*(known[f"{arm}_{n}"].tolist() for n in ("events", "patients")))),
            )
            for arm in ARMS
        ]
    if "treated_mean" in known:
        return [
            numbers(f"{arm.title()} mean", map(rounding.significant, known[f"{arm}_mean"]))
            for arm in ARMS
        ]
    return []


def kaplan_meier(view: View) -> list[Column]:
    """A column for each such value that was worked out from patients' times."""
    columns = []
    for field, values in view.baskets.descriptives.items():
        arm, found, kind = field.partition("km_")
        if found:
            cells = (_kaplan_meier(value, kind) for value in values.tolist())
            columns.append(numbers(f"KM {kind}" + f", {arm[:-1]}" * bool(arm), cells))
    return columns


def _kaplan_meier(value: float, kind: str) -> str:
    if math.isnan(value):
        return "not reached" if kind == "median" else rounding.MISSING
    return rounding.significant(value) if kind == "median" else digits.percent(value, 0.0) + "%"


def data_note(view: View) -> str:
    """The key to `data_columns`."""
    wording, known = view.endpoint.wording, view.baskets.descriptives
    said = [f"r/n: {wording.outcome}/patients."] * (
        is_binomial(view) and view.baskets.control is None
    )
    said += [f"Arms: {wording.outcome}/{wording.size}."] * (view.baskets.control is not None)
    said += ["Arms: events/patients."] * ("treated_events" in known)
    said += ["KM: Kaplan-Meier."] * any(
        name.endswith("km_rate") or name == "km_median" for name in known
    )
    if view.plan.endpoint.type == "time_to_event":
        said.append(
            "Observed and estimated medians assume a constant hazard. Times are as in the data."
        )
    return " ".join(said)


def _with_rates(view: View, outcomes: list[float], sizes: list[float]) -> list[str]:
    rates = (rate(view, y, n) if n else "" for y, n in zip(outcomes, sizes, strict=True))
    pairs = zip(fractions(outcomes, sizes), rates, strict=True)
    return [f"{counts} ({each})" if each else counts for counts, each in pairs]


def rate(view: View, count: float, size: float) -> str:
    if is_binomial(view):
        rare = size >= 1000 and count < size / 10
        return (
            digits.significant(100 * count / size, 0.0)
            if rare
            else digits.percent(count / size, 0.0)
        ) + "%"
    return digits.significant(count / size, 0.0)


def predicted(view: View, checks: Checks) -> list[tuple[str, str]]:
    """Each basket's median, and its interval."""
    known = [check if check and check.size else None for check in checks]
    if view.endpoint.discrete:
        parts = [[_count(check, end) for end in ENDS] if check else None for check in known]
    else:
        parts = view.scale.parts([_as_estimates(view, c) if c else None for c in known])
    return [
        (own[0], f"{own[1]}{'*' * c.lower_uncertain} to {own[2]}{'*' * c.upper_uncertain}")
        if own and c
        else (rounding.MISSING, rounding.MISSING)
        for own, c in zip(parts, known, strict=True)
    ]


def _count(check: BasketCheck, end: str) -> str:
    """A count that could be the next one is marked, and a vaguer one loses digits."""
    error = check.mcse.get(end, 0.0)
    vague = error > 1 and not outcomes_under_looks(check)
    return digits.to_power(getattr(check, end), error * vague, 0) + out_of(check, end)


def _as_estimates(view: View, check: BasketCheck) -> Summary:
    return transformed(check, lambda outcome: as_estimate(view, outcome, check.size))


def uncertain_ends(*groups: Checks) -> list[str]:
    found = any(c and (c.lower_uncertain or c.upper_uncertain) for each in groups for c in each)
    return [UNCERTAIN_END] * found


def scale(view: View) -> Scale:
    """Of the axis on which `on_axis` places outcomes."""
    if not view.endpoint.discrete:
        return replace(view.scale, name=name(view))
    wording, treated = view.endpoint.wording, view.baskets.control is not None
    text = f"{wording.outcome} per unit of {wording.size}" if treated else wording.mean
    if treated:
        text = f"{event(view) + ' rate' if is_binomial(view) else text} on treatment"
    if with_looks := [listed for c in view.checks if c and (listed := outcomes_under_looks(c))]:
        text = f"{name(view)}, as a share of the planned patients"
        if any(each[-1][0] != len(each) - 1 for each in with_looks):
            text = "rank among the outcomes that the design allows, from lowest to highest"
    return Scale(text, percent=is_binomial(view), positive=True)


def on_axis(view: View, check: BasketCheck, place: float) -> float | None:
    """Under looks a rate can break the stage-wise order, so a place in that order is plotted."""
    if not check.size:
        return None
    if not view.endpoint.discrete:
        return view.scale.plotted(as_estimate(view, place, check.size))
    share = place / (len(outcomes_under_looks(check)) - 1 if check.lower_size else check.size)
    return 100 * share if is_binomial(view) else share


def _placed(view: View, checks: Checks, field: str) -> list[float | None]:
    return [on_axis(view, c, place_of(c, field)) if c else None for c in checks]


def interval_series(view: View, title: str, checks: Checks) -> Series:
    middle, lower, upper = (_placed(view, checks, end) for end in ENDS)
    return Series(title, middle, lower, upper)


def observed_series(view: View) -> Series:
    return Series("Observed", _placed(view, view.checks, "observed"), role="observed")


def limits(view: View) -> tuple[float | None, float | None]:
    if not view.endpoint.discrete:
        return None, None
    ends = [*_placed(view, view.checks, "upper"), *_placed(view, view.checks, "observed")]
    return 0.0, 100.0 if is_binomial(view) and any(end and end > 60 for end in ends) else None
