"""A simulation's findings in plain sentences. Unless a model is named, they are the primary's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from loboo_stan.report.document import Paragraph
from loboo_stan.report.document.text import named, quoted, sentence_case
from loboo_stan.report.rounding import given, percent
from loboo_stan.report.sections.constants import true_name
from loboo_stan.report.sections.design import decision_rule
from loboo_stan.report.simulation import curves, design, rates
from loboo_stan.report.simulation.printing import Number, amount, rate
from loboo_stan.report.simulation.view import Simulated

MOST_NAMED = 3
SELDOM = 0.1
"""A side is as good as closed to the check if no basket could fall there more often than this."""


@dataclass(frozen=True)
class _Case:
    number: Number
    scenario: str
    basket: str = ""

    @property
    def where(self) -> str:
        return f"basket {quoted(self.basket)} in " * bool(self.basket) + (
            f"scenario {quoted(self.scenario)}"
        )


def _cases(view: Simulated, model: str, field: str, by_basket: bool = True) -> list[_Case]:
    """The lowest first."""
    found = [
        _Case(number, scenario, getattr(record, "basket", ""))
        for scenario, each in view.under(model)
        for record in (each.baskets if by_basket else [each])
        if (number := Number.of(record, field, each.exact))
    ]
    return sorted(found, key=lambda case: case.number.value)


def _range(cases: Sequence[_Case]) -> str:
    low, high = (rate(cases[k].number) for k in (0, -1))
    if low == high or low.startswith(">"):
        return low
    return high if high.startswith("<") else f"{low} to {high}"


def headline(view: Simulated) -> Iterator[Paragraph]:
    if not view.results.failures:
        said = " ".join([*_decided(view, view.models[0]), _power_of_the_check(view)])
        yield Paragraph(said, style="finding")


def paragraphs(view: Simulated, *, with_rule: bool = True) -> Iterator[Paragraph]:
    rule = [decision_rule(view.plan), *_target(view)] if view.plan.decision and with_rule else []
    parts = {
        "Simulation.": [design.overview(view)],
        f"{sentence_case(view.rule.removeprefix('the '))}.": rule,
        "Other models.": _other_models(view),
        "Sample size.": _size(view),
        "Estimates.": _estimates(view),
        "Held-out check.": _check(view),
    }
    for lead, sentences in list(parts.items())[: 2 if view.results.failures else None]:
        if text := " ".join(sentences):
            yield Paragraph(text, lead=lead)


def _decided(view: Simulated, model: str) -> Iterator[str]:
    met = _cases(view, model, "success")
    errors, power = _cases(view, model, "family_wise_error", False), _cases(view, model, "power")
    whose = f" with model {quoted(model)}" * view.several_models
    if met and not met[-1].number.value:
        yield f"No basket met {view.rule}{whose} in any trial."
        return
    under = f"Under {view.rule}{whose}, "
    if errors:
        worst, null = errors[-1], _global_null(view, model)
        base = next((case for case in errors if case.scenario in null), None)
        text = f"the family-wise type I error is {rate(worst.number)} in {worst.where}"
        if base and rate(base.number) == rate(worst.number):
            text = f"the family-wise type I error is {rate(base.number)} when every basket is null"
            text += ", and no higher in any other scenario tried" * (len(errors) > 1)
        elif base:
            text = (
                f"the family-wise type I error is {rate(base.number)} when every basket is null, "
                f"and reaches {rate(worst.number)} in {worst.where}"
            )
        elif len(errors) > 1:
            text = text.replace(" is ", " reaches ", 1)
        yield f"{under}{text}."
    wanted, single = view.simulation.calibrate, _cases(view, model, "type_i_error")
    fixed = [case for case in single if isinstance(view.scenarios[case.scenario], list)]
    if wanted and wanted.control == "per_basket" and fixed:
        yield f"A null basket's own type I error is {_range(fixed)}."
    if power:
        yield sentence_case(f"{under * (not errors)}an active basket's power is {_range(power)}.")
    if met and not (errors or power):
        yield f"A basket meets {view.rule}{whose} in {_range(met)} of trials."


def _global_null(view: Simulated, model: str) -> list[str]:
    return [name for name, found in view.under(model) if all(b.null == 1 for b in found.baskets)]


def _target(view: Simulated) -> Iterator[str]:
    if view.adopted and (wanted := view.simulation.calibrate):
        error = (
            "family-wise error"
            if wanted.control == "family_wise"
            else "type I error of each basket"
        )
        which = f"scenario{'s' * (len(names := design.calibrated_in(view)) > 1)} {named(names, 6)}"
        yield f"This was chosen to hold the {error} to {percent(wanted.error_rate)} in {which}."


def _other_models(view: Simulated) -> Iterator[str]:
    for model in view.models[1 : 1 + MOST_NAMED]:
        errors = _cases(view, model, "family_wise_error", False)
        parts = [f"the family-wise error is at most {rate(e.number)}" for e in errors[-1:]]
        parts += [f"power is {_range(power)}"] if (power := _cases(view, model, "power")) else []
        if parts:
            yield f"Under {quoted(model)}, {' and '.join(parts)}."
        if _closed_sides(view, model) == {"below": 0, "above": 0}:
            yield f"Under {quoted(model)}, the held-out check has no power."


def _size(view: Simulated) -> Iterator[str]:
    if not view.ends_early:
        return
    if sizes := _cases(view, view.models[0], "mean_size", False):
        ends = " to ".join(dict.fromkeys(amount(sizes[k].number) for k in (0, -1)))
        planned = given(float(view.baskets.size.sum()))
        yield f"The mean total of {rates.size_name(view)} is {ends}, of {planned} planned."
    if times := _cases(view, view.models[0], "mean_duration", False):
        ends = " to ".join(dict.fromkeys(amount(times[k].number) for k in (0, -1)))
        yield f"The mean duration is {ends}, in the time unit of accrual."


def _estimates(view: Simulated) -> Iterator[str]:
    if covered := _cases(view, view.models[0], "coverage"):
        yield (
            (
                f"The {percent(view.results.interval)} credible interval holds the "
                f"{true_name(view.plan)} in {_range(covered)} of trials"
            )
            + f", least often for {covered[0].where}" * (" to " in _range(covered))
            + "."
        )


def _closed_sides(view: Simulated, model: str) -> dict[str, float]:
    """The sides on which baskets could seldom have fallen, with how often at most."""
    sides = {side: _cases(view, model, f"could_fall_{side}") for side in ("below", "above")}
    most = {side: cases[-1].number.value for side, cases in sides.items() if cases}
    return {side: value for side, value in most.items() if value < SELDOM}


def _power_of_the_check(view: Simulated) -> str:
    model = view.models[0]
    closed, outside = _closed_sides(view, model), _cases(view, model, "outside_interval")[-1]
    if closed == {"below": 0, "above": 0}:
        return (
            "The held-out check has no power in these scenarios: in no trial could any basket have "
            "fallen outside its prediction interval."
        )
    if len(closed) == 2:
        return (
            "The held-out check has almost no power in these scenarios: a basket could seldom have "
            "fallen outside its prediction interval, whatever its outcome."
        )
    text = "The held-out check flagged no basket in any trial of these scenarios"
    if outside.number.value:
        text = (
            "In these scenarios the held-out check flags any one basket in at most "
            f"{rate(outside.number)} of trials"
        )
    for side, most in closed.items():
        extreme = {"below": "few", "above": "many"}[side]
        text += (
            f", and has {'almost ' * bool(most)}no power against a basket with too {extreme} "
            f"{view.endpoint.wording.outcome}"
        )
    return f"{text}."


def _check(view: Simulated) -> Iterator[str]:
    model = view.models[0]
    outside = _cases(view, model, "outside_interval")[-1]
    yield f"Each basket was hidden, and flagged if it fell outside its {view.interval}."
    if _closed_sides(view, model) == {"below": 0, "above": 0}:
        yield (
            "Every interval covered all the outcomes that were possible, so falling inside it "
            "would be no evidence for the model."
        )
    elif outside.number.value:
        yield f"That happened most often to {outside.where} ({rate(outside.number)})."
    below, above = (_cases(view, model, f"could_fall_{side}") for side in ("below", "above"))
    shares = [case.number.value for case in below + above]
    if any(shares) and min(shares) < rates.ALWAYS:
        yield (
            f"A basket could have fallen below its interval in {_range(below)} of trials, and "
            f"above it in {_range(above)}."
        )
    yield from curves.best_detection(view)
