"""Each basket's held-out prediction against what was observed, with the models side by side."""

from collections.abc import Iterator
from dataclasses import replace

from loboo_stan.records.held_out import BasketCheck
from loboo_stan.report import digits, figures
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Column, Paragraph, Table
from loboo_stan.report.document.text import listed, named, quoted
from loboo_stan.report.findings.check import Tally, absurd_tau, expected
from loboo_stan.report.rounding import MISSING
from loboo_stan.report.sections import outcomes, stopping
from loboo_stan.report.sections.view import TAILS, Checks, View, is_outside

TOTALS = ("Fell outside", "Could have fallen below", "Could have fallen above")
_SIDES = {(True, True): "either", (True, False): "below", (False, True): "above"}


def blocks(view: View) -> Iterator[Block]:
    if not any(each.model.baskets for each in view.every):
        return
    yield Paragraph(
        "Each basket is predicted without its own outcome. One that falls outside its prediction "
        "interval differs from the others by more than the model allows for, which is a finding to "
        "explain and no reason to drop it. One that falls inside is reassuring only if it could "
        "have fallen outside."
    )
    yield from filter(None, [figures.predictive(view)])
    yield from tables(view)
    yield from filter(None, [figures.mid_p(view)])


def tables(view: View) -> Iterator[Block]:
    for each in view.every:
        if each.model.failures:
            yield Paragraph(
                f"Model {quoted(each.name)} has no totals, because a result cannot be trusted. "
                "A basket whose fit failed is left out.",
                warning=True,
            )
    if shown := [each for each in view.every if each.model.baskets]:
        yield _side_by_side(view, shown) if view.several_models else _one_model(view)
    if exnex := [each for each in view.every if each.model.exchangeable_part]:
        yield _exchangeable_part(view, exnex)


def _stub(view: View, totals: tuple[str, ...] = ()) -> list[Column]:
    marks = ["†" * bool(check and check.followed_design is False) for check in view.checks]
    labels = [
        f"{label} {mark}" if mark else label for label, mark in zip(view.labels, marks, strict=True)
    ]
    seen = outcomes.observed_columns(view).items()
    observed = (numbers(header, [*cells, *[""] * len(totals)]) for header, cells in seen)
    return [words("Basket", [*labels, *totals]), *observed]


def _p_value(check: BasketCheck | None) -> str:
    return digits.of(check if check and check.checked else None, "tail_probability", digits.p_value)


def _result(check: BasketCheck | None) -> str:
    if check is None or not check.checked:
        return "no data" if check else MISSING
    return check.position + "#" * bool(check.prior_only)


def _side(check: BasketCheck | None) -> str:
    if check is None:
        return MISSING
    return _SIDES.get((bool(check.testable_below), bool(check.testable_above)), "no")


def _one_model(view: View) -> Table:
    checks, marked = view.checks, [is_outside(check) for check in view.checks]
    medians, ends = zip(*outcomes.predicted(view, checks), strict=True)
    columns = [
        Column("Median", medians, group="Predicted"),
        Column(f"{view.level} interval", ends, group="Predicted"),
        replace(numbers("Predictive p-value", map(_p_value, checks)), marked=marked),
        words("Could fall outside", map(_side, checks)),
        replace(words("Fell", map(_result, checks)), marked=marked),
    ]
    first, *notes = _notes(view, [view])
    first += f" Expected outside by chance: {expected(view)}." * bool(view.model.coverage)
    return Table("Held-out predictions", _stub(view) + columns, [first, *notes])


def _pair(view: View, group: str, checks: Checks, *more_totals: str) -> list[Column]:
    tally, marked = Tally.of(checks), [is_outside(check) for check in checks]
    counts = len(tally.fell()), tally.could_fall("below"), tally.could_fall("above")
    totals = [f"{n} of {len(tally.checked)}" if view.model.coverage else MISSING for n in counts]
    totals += more_totals
    ends = [each for _, each in outcomes.predicted(view, checks)]
    p_values = [
        f"{check.position}, " * outside + _p_value(check) + "#" * bool(check.prior_only)
        if check
        else MISSING
        for check, outside in zip(checks, marked, strict=True)
    ]
    return [
        Column(f"{view.level} interval", ends + totals, group=group),
        Column("p-value", p_values + [""] * len(totals), group=group, marked=marked),
    ]


def _side_by_side(view: View, shown: list[View]) -> Table:
    totals = (*TOTALS, "Expected outside")
    columns = [c for each in shown for c in _pair(each, each.name, each.checks, expected(each))]
    notes = list(_notes(view, shown))
    title = "Held-out predictions under each model"
    return Table(title, _stub(view, totals) + columns, notes, totals=len(totals))


def _exchangeable_part(view: View, shown: list[View]) -> Table:
    columns = _stub(view, TOTALS)
    for each in shown:
        group = each.name if len(shown) > 1 else ""
        found = each.model.full_fit.exchangeable if each.model.full_fit else []
        chances = [digits.of(row, "probability", digits.p_value) for row in found]
        columns += _pair(each, group, each.exchangeable_checks)
        columns.append(
            Column("Probability exchangeable", chances + [""] * len(TOTALS), group=group)
        )
    title = "Each basket against the exchangeable part of EXNEX alone"
    note = (
        "EXNEX lets a basket stand apart, and so foresees nearly any outcome. Here the held-out "
        "basket is taken to be exchangeable. Its posterior probability of being so is from the fit "
        "to all baskets."
    )
    return Table(
        shown[0].titled(title) if len(shown) == 1 else title,
        columns,
        [note, *outcomes.uncertain_ends(*(each.exchangeable_checks for each in shown))],
        totals=len(TOTALS),
    )


def _notes(view: View, shown: list[View]) -> Iterator[str]:
    checks = [check for each in shown for check in each.model.baskets]
    what = f"Predictions are of the {outcomes.name(view)} that would be observed."
    if any(check.lower_size for check in checks):
        what = (
            "Under the stopping rules the size is predicted too, so predictions are "
            f"{view.endpoint.wording.outcome}/patients, in stage-wise order."
        )
    yield f"{what} The predictive p-value is {TAILS[view.results.tail]}."
    for each in shown:
        whose = f"Model {quoted(each.name)}. " * view.several_models
        yield from (whose + text for text in absurd_tau(each))
    yield from stopping.caveats(view.results)
    yield from outcomes.uncertain_ends(*(each.checks for each in shown))
    if any(check.checked and not check.size for check in checks):
        yield (
            "A basket with no event has no interval. Its upper tail is the predicted probability "
            "of no event in its time at risk."
        )
    if unchecked := dict.fromkeys(check.basket for check in checks if not check.checked):
        yield f"No data, so not counted as checked: {named(list(unchecked))}."
    yield from dict.fromkeys(
        f"# {quoted(check.basket)}: no other basket has {listed(check.prior_only)}, so that "
        "effect comes from its prior alone."
        for check in checks
        if check.prior_only
    )
