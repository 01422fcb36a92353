"""The calibrated cut-offs, and how far their control of errors reaches."""

from collections.abc import Iterator

from loboo_stan.plan.scenarios import calibration_scenarios
from loboo_stan.plan.simulation import Calibration
from loboo_stan.records.simulation import BasketRates, Characteristics
from loboo_stan.report import rounding
from loboo_stan.report.columns import estimates, numbers, words
from loboo_stan.report.document import Block, Bullets, Paragraph
from loboo_stan.report.document.text import listed, named, quoted
from loboo_stan.report.simulation.view import Simulated

BEYOND_CHANCE = 2.0
"""A rate is said to exceed the wanted one if it does so by this many errors."""


def blocks(view: Simulated) -> Iterator[Block]:
    if (wanted := view.simulation.calibrate) is None:
        return
    rules = view.results.calibration
    names = calibration_scenarios(view.plan, len(view.baskets.labels))
    exact = all(found.exact for name in names for found in view.results.simulation[name].values())
    rates = {
        "searched_rate": "Error rate in the search",
        "confirmed_rate": "Error rate in fresh trials",
    }
    yield view.table(
        "The calibrated decision probability",
        [
            words("Model", (rule.model for rule in rules)),
            estimates("Probability", rules, "probability", cut_off),
            *(
                estimates(header, rules, field, rounding.share)
                for field, header in ({"confirmed_rate": "Error rate"} if exact else rates).items()
            ),
            numbers("Failed trials", (rule.failed for rule in rules)),
        ],
    )
    rate = "the family-wise error"
    if wanted.control == "per_basket":
        rate = "the highest type I error of any null basket"
    where = f"scenario {named(names)}" if len(names) == 1 else f"each of scenarios {named(names)}"
    fresh = (
        " The search had trials of its own, and every other calibrated rate comes from fresh ones."
    )
    yield Paragraph(
        f"This is the lowest probability that held {rate} in {where} to "
        f"{rounding.given(wanted.error_rate)}, raised halfway to where a decision next changes."
        + ("" if exact else fresh)
    )
    yield from _reach(view, wanted, names)
    yield from _adoption(view)


def cut_off(value: float | None) -> str:
    return rounding.MISSING if value is None else rounding.fixed(value, 4)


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
    if above := [
        text for model in view.results.engines for text in _above(view, wanted, model, names)
    ]:
        yield Paragraph("Under the calibrated rule, the error is above the wanted rate here:")
        yield Bullets(above)


def _above(view: Simulated, wanted: Calibration, model: str, held: list[str]) -> Iterator[str]:
    field = "family_wise_error" if wanted.control == "family_wise" else "type_i_error"
    field = field if model in view.adopted else f"calibrated_{field}"
    found = []
    for name, models in view.results.simulation.items():
        records: list[Characteristics | BasketRates] = [models[model]]
        if wanted.control == "per_basket":
            records = list(models[model].baskets)
        rates = [
            (r, each.mcse[field]) for each in records if (r := getattr(each, field)) is not None
        ]
        rate, error = max(rates, default=(0.0, 0.0))
        if name not in held and rate - BEYOND_CHANCE * error > wanted.error_rate:
            found.append(f"{rounding.share(rate)} in {quoted(name)}")
    if found:
        yield f"Model {quoted(model)}: {listed(found)}."


def _adoption(view: Simulated) -> Iterator[Paragraph]:
    rules = [rule for rule in view.results.calibration if rule.probability is not None]
    if view.adopted:
        yield Paragraph(
            f"The plan's decision rule uses the calibrated probability of {named(view.adopted)}, "
            "and the rates given for the rule are under it."
        )
    elif len(rules) == len(view.results.calibration):
        stated = ", ".join(f"{quoted(rule.model)}: {cut_off(rule.probability)}" for rule in rules)
        stated = f"{{{stated}}}" if view.several_models else cut_off(rules[0].probability)
        yield Paragraph(
            "The plan's decision rule does not use the calibrated probability. To adopt it, set "
            f"decision.probability to {stated}."
        )
