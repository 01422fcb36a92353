"""The calibrated cut-offs, and how far their control of errors reaches."""

from collections.abc import Iterator

from loboo_stan.plan.simulation import Calibration
from loboo_stan.records.simulation import BasketRates, Characteristics
from loboo_stan.report import rounding
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Bullets, Paragraph, Table
from loboo_stan.report.document.text import listed, named, quoted
from loboo_stan.report.simulation.design import calibrated_in
from loboo_stan.report.simulation.printing import Number, rate, rate_with_error
from loboo_stan.report.simulation.view import Simulated

BEYOND_CHANCE = 2.0
"""A rate is said to exceed the wanted one if it does so by this many errors."""


def blocks(view: Simulated) -> Iterator[Block]:
    """`view` is under the calibrated rule."""
    if (wanted := view.simulation.calibrate) is None:
        return
    rules, names = view.results.calibration, calibrated_in(view)
    exact = set(names) <= set(view.exact)
    error = "the family-wise error"
    if wanted.control == "per_basket":
        error = "the type I error of every null basket"
    where = f"scenario {named(names)}" if len(names) == 1 else f"each of scenarios {named(names)}"
    fresh = " It was sought in trials of its own, and every other rate comes from fresh ones."
    yield Paragraph(
        f"The cut-off is the lowest posterior probability that held {error} in {where} to "
        f"{rounding.percent(wanted.error_rate)}, raised halfway to where a decision next changes."
        + fresh
        * (not exact)
    )
    rates = {"searched_rate": "Error in the search", "confirmed_rate": "Error in fresh trials"}
    columns = [
        words("Model", view.models),
        numbers("Cut-off", (cut_off(r.probability) for r in rules)),
    ]
    for field, header in ({"confirmed_rate": "Error"} if exact else rates).items():
        found = (Number.of(rule, field, exact) for rule in rules)
        columns.append(numbers(header, (each and rate_with_error(each) for each in found)))
    if any(failed := [rule.failed for rule in rules]):
        columns.append(numbers("Failed trials", failed))
    notes = ["Each error is the highest in those scenarios."] * (len(names) > 1)
    if not exact:
        most = rounding.error(max(rule.mcse.get("probability", 0.0) for rule in rules))
        notes.append(f"Standard errors are in brackets. That of a cut-off is at most {most}.")
    yield Table("The calibrated cut-off", columns, [" ".join(notes)] * bool(notes))
    yield from _reach(view, wanted, names)


def cut_off(value: float | None) -> str:
    return rounding.MISSING if value is None else rounding.fixed(value, 4)


def _exceeds(wanted: Calibration, number: Number | None) -> bool:
    return bool(number and number.value - BEYOND_CHANCE * number.error > wanted.error_rate)


def family_wise_exceeds(view: Simulated, found: Characteristics) -> bool:
    if (wanted := view.simulation.calibrate) is None or wanted.control != "family_wise":
        return False
    return _exceeds(wanted, Number.of(found, "family_wise_error", found.exact))


def _reach(view: Simulated, wanted: Calibration, names: list[str]) -> Iterator[Block]:
    held = [found for name in names for found in view.results.simulation[name].values()]
    if all(rates.null == 1 for found in held for rates in found.baskets):
        yield Paragraph(
            "This control is only weak: the error was held only with every basket null. When some "
            "are active, borrowing can raise the error of the others.",
            warning=True,
        )
    else:
        yield Paragraph("The error was held for these true values, and may be higher for others.")
    if above := [text for model in view.adopted for text in _above(view, wanted, model, names)]:
        yield Paragraph("Under the calibrated rule, the error is above its target here:")
        yield Bullets(above)


def _above(view: Simulated, wanted: Calibration, model: str, held: list[str]) -> Iterator[str]:
    found = []
    for name, each in view.under(model):
        records: list[Characteristics | BasketRates] = [each]
        field = "family_wise_error"
        if wanted.control == "per_basket":
            records, field = list(each.baskets), "type_i_error"
        errors = filter(None, (Number.of(record, field, each.exact) for record in records))
        worst = max(errors, key=lambda number: number.value, default=None)
        if worst and name not in held and _exceeds(wanted, worst):
            found.append(f"{rate(worst)} in {quoted(name)}")
    if found:
        yield f"Model {quoted(model)}: {listed(found)}."


def how_to_adopt(planned: Simulated) -> str | None:
    """For the terminal, if the plan has not."""
    rules = planned.results.calibration
    if len(planned.adopted) == len(rules) or any(rule.probability is None for rule in rules):
        return None
    stated = ", ".join(f"{quoted(rule.model)}: {cut_off(rule.probability)}" for rule in rules)
    stated = f"{{{stated}}}" if planned.several_models else cut_off(rules[0].probability)
    return (
        "The plan's decision rule is not the calibrated one. To adopt that, set "
        f"decision.probability to {stated}."
    )
