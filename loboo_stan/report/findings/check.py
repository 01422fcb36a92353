"""Which baskets the others would not have foreseen, and which they could have missed."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_DOWN

from loboo_stan.records.held_out import BasketCheck
from loboo_stan.report import digits
from loboo_stan.report.document.text import counted, named, quoted, sentence_case
from loboo_stan.report.rounding import significant
from loboo_stan.report.sections import outcomes, stopping
from loboo_stan.report.sections.view import Checks, View, is_outside

MOST_NAMED = 3
HIDDEN = {
    "leave_one_basket_out": "Each basket was hidden in turn",
    "groups": "Each group of baskets was hidden in turn",
    "kfold": "The baskets were split into folds. Each fold was hidden in turn",
}


@dataclass(frozen=True)
class Tally:
    checked: list[BasketCheck]

    @classmethod
    def of(cls, checks: Checks) -> "Tally":
        return cls([check for check in checks if check and check.checked])

    def fell(self, *sides: str) -> list[BasketCheck]:
        """The most surprising first."""
        outside = [check for check in self.checked if is_outside(check)]
        found = [check for check in outside if check.position in (sides or ("below", "above"))]
        return sorted(found, key=lambda check: min(check.p_lower, check.p_upper))

    def could_fall(self, *sides: str) -> int:
        fields = [f"testable_{side}" for side in sides or ("below", "above")]
        return sum(any(getattr(check, field) for field in fields) for check in self.checked)


def _source(view: View) -> str:
    return "the other baskets" if view.borrows else "the priors alone"


def expected(view: View) -> str:
    return digits.of(view.model.coverage, "expected_outside", digits.significant)


def headline(view: View) -> Iterator[str]:
    tally, part = Tally.of(view.checks), Tally.of(view.exchangeable_checks)
    count, testable = len(tally.checked), tally.could_fall()
    predicted = f"the interval that {_source(view)} predicted for it"
    if not tally.checked:
        yield "No basket was held against a predicted interval."
    elif tally.fell():
        yield f"{sentence_case(_differed(view, tally))} than {_source(view)} predicted."
        if view.model.coverage and view.model.coverage.expected_outside >= len(tally.fell()) / 2:
            yield f"Chance alone would put {expected(view)} of the {count} outside their intervals."
    elif not testable:
        yield f"The check had no power: no basket could have fallen outside {predicted}."
    else:
        sides = {side: tally.could_fall(side) for side in ("below", "above")}
        limits = [f"only {testable} of {count} could have"] * (testable < count)
        limits += [
            f"{f'only {could}' if could else 'none'} could have fallen {side} it"
            for side, could in sides.items()
            if could < testable / 2
        ]
        yield f"No basket fell outside {predicted}{', but ' * bool(limits)}{', and '.join(limits)}."
    if part.fell() and part.fell() != tally.fell():
        yield f"Held against the exchangeable part alone, {_differed(view, part)} than predicted."


def _differed(view: View, tally: Tally) -> str:
    words = ("more", "fewer") if view.endpoint.discrete else ("a higher", "a lower")
    clauses = [
        f"{_some(found)} had {word} {outcomes.name(view)}"
        for side, word in zip(("above", "below"), words, strict=True)
        if (found := tally.fell(side))
    ]
    return ", and ".join(clauses) + "," * (len(clauses) > 1)


def _some(checks: list[BasketCheck]) -> str:
    if len(checks) > MOST_NAMED:
        return counted(len(checks), "basket")
    return named([check.basket for check in checks])


def sentences(view: View) -> Iterator[str]:
    if view.results.method == "psis":
        yield _scores_only(view)
    if not (tally := Tally.of(view.checks)).checked:
        return
    kept = ", given its control results" * (view.baskets.control is not None)
    yield f"{HIDDEN[view.results.scheme]} and predicted from {_source(view)}{kept}."
    interval = view.interval("prediction")
    if outside := tally.fell():
        stories = "; ".join(_story(view, view.checks, check) for check in outside[:MOST_NAMED])
        count = "One" if len(outside) == 1 else f"In all, {len(outside)}"
        such = ", most notably" * (len(outside) > MOST_NAMED)
        yield f"{count} fell outside the {interval}{such}: {stories}."
        yield f"The number expected by chance was {expected(view)}."
    else:
        least = min(tally.checked, key=lambda check: check.tail_probability)
        story = _story(view, view.checks, least)
        yield f"None fell outside its {interval}. The least expected was {story}."
        if view.model.coverage and view.model.coverage.expected_outside >= 1:
            yield f"The number expected outside by chance was {expected(view)}."
    yield from _exchangeable_parts(view)
    yield from _other_models(view)
    yield from _other_priors(view)
    yield from absurd_tau(view)
    yield from (text.removeprefix("† ") for text in stopping.caveats(view.results))


def _story(view: View, checks: Checks, check: BasketCheck) -> str:
    row = view.labels.index(check.basket)
    _, ends = outcomes.predicted(view, checks)[row]
    p_value = digits.stated_p(check)
    seen = outcomes.observed(view)[row]
    if not check.size:
        return f"{quoted(check.basket)}, with {seen} (predictive {p_value})"
    if view.endpoint.discrete and not check.lower_size:
        noun, *rest = outcomes.name(view).split()
        seen = " ".join([counted(int(check.observed), noun.removesuffix("s")), *rest])
    predicted = f"{ends.replace('*', '')} {'were' if view.endpoint.discrete else 'was'} predicted"
    return f"{quoted(check.basket)}, with {seen} where {predicted} (predictive {p_value})"


def _exchangeable_parts(view: View) -> Iterator[str]:
    for each in view.every:
        if (tally := Tally.of(each.exchangeable_checks)).checked:
            whose = f" of {quoted(each.name)}" * view.several_models
            yield (
                f"Against the exchangeable part{whose} alone, {_fell(tally)}; "
                f"{tally.could_fall()} could have."
            )


def _fell(tally: Tally) -> str:
    clauses = [
        f"{_some(found)} fell {side}" for side in ("above", "below") if (found := tally.fell(side))
    ]
    return " and ".join(clauses) or "none fell outside"


def _other_models(view: View) -> Iterator[str]:
    """Only those that differ from the primary one."""

    def places(each: View) -> set[tuple[str, str]]:
        return {(check.basket, check.position) for check in Tally.of(each.checks).fell()}

    differing = [each for each in view.every[1:] if places(each) != places(view)]
    for each in differing[:MOST_NAMED]:
        yield f"Under model {quoted(each.name)}, {_fell(Tally.of(each.checks))}."
    if rest := differing[MOST_NAMED:]:
        yield f"{counted(len(rest), 'more model')} also differed."


def _other_priors(view: View) -> Iterator[str]:
    """The smallest p-value of a basket that is surprising only under other priors."""
    if (found := view.results.sensitivity) is None or not found.alternatives:
        return
    level, (planned, *others) = 1 - view.results.interval, found.alternatives
    cases = [
        (row, other.name)
        for other in others
        for row, own in zip(other.baskets, planned.baskets, strict=True)
        if row.tail_probability < level <= own.tail_probability
    ]
    if cases:
        row, name = min(cases, key=lambda case: case[0].tail_probability)
        yield f"Under prior {quoted(name)}, {quoted(row.basket)} has {digits.stated_p(row)}."


def power(view: View) -> Iterator[str]:
    if not (tally := Tally.of(view.checks)).checked:
        return
    count, testable = len(tally.checked), tally.could_fall()
    below, above = tally.could_fall("below"), tally.could_fall("above")
    some = "Every basket" if testable == count else f"{testable} of the {count} baskets"
    if not testable:
        yield (
            "None. Every interval covered all the outcomes that were possible, so falling inside "
            "it is no evidence for the model."
        )
    elif below == above == testable:
        yield f"{some} could have fallen outside, on either side."
    elif below and above:
        yield f"{some} could have fallen outside: {below} on the low side, {above} on the high."
    else:
        side, other, word = ("above", "below", "few") if above else ("below", "above", "many")
        yield (
            f"{some} could have fallen {side}, but none {other}: however {word} "
            f"{outcomes.name(view)} a basket had, it would not have been detected."
        )
    if any(not check.size for check in tally.checked):
        yield "A basket with no event can only surprise by how long it has gone without one."
    elif 0 < testable < count:
        yield f"For the other {count - testable}, the interval covered every possible outcome."
    blind = [each.name for each in view.every[1:] if not Tally.of(each.checks).could_fall()]
    if blind:
        either = " either" * (not testable)
        yield f"Under {named(blind, MOST_NAMED)} the check had no power{either}."


def absurd_tau(view: View) -> Iterator[str]:
    if ruled := [check for check in view.model.baskets if check.absurd_tau is not None]:
        least = significant(min(check.absurd_tau or 0.0 for check in ruled), 2, ROUND_DOWN)
        yield (
            f"The prediction for {named([check.basket for check in ruled], MOST_NAMED)} is ruled "
            f"by an absurd tau: values above {least}, on the link scale, set the ends of the "
            "interval. The other baskets do not bound tau, so this reflects the tail of its prior."
        )


def _scores_only(view: View) -> str:
    refitted = sum(fold.source == "refitted" for fold in view.model.psis)
    return (
        "The plan asks for log scores only, so there are no held-out intervals. "
        f"{sentence_case(counted(len(view.model.psis) - refitted, 'score'))} came from an "
        f"approximation that uses the full fit, and {refitted} from exact refits. They sum to "
        f"{digits.of(view.model, 'elpd', digits.score)}."
    )
