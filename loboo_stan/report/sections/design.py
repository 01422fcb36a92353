"""The stopping rules and the final rule, in words and as counts, from the plan alone."""

from collections.abc import Iterator, Sequence

from loboo_stan.plan.columns import data_of
from loboo_stan.plan.design import Efficacy, Futility, Look
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.schema import Plan
from loboo_stan.records.stopping import LookBounds
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Bullets, Column, Paragraph, Table
from loboo_stan.report.document.text import counted, listed, quoted
from loboo_stan.report.rounding import MISSING, given
from loboo_stan.report.scales import Scale
from loboo_stan.report.sections.constants import source

UNCERTAIN_BOUND = "* Numerical error could move this bound by one."


def decision_rule(plan: Plan, model: str | None = None) -> str:
    """Under every model, unless one is named."""
    if not (rule := plan.decision):
        return "No decision rule is specified."
    subject = "A basket that was not stopped" if plan.design else "A basket"
    if rule.responders is not None:
        return (
            f"{subject} meets the decision rule with {_responders(plan, rule.responders, 'least')}."
        )
    cut_offs = rule.probability if isinstance(rule.probability, dict) else {"": rule.probability}
    if model is not None and model in cut_offs:
        cut_offs = {"": cut_offs[model]}
    each = [
        given(cut_off or 0) + (f" under model {quoted(name)}" if name else "")
        for name, cut_off in cut_offs.items()
    ]
    return (
        f"{subject} meets the decision rule if {_chance(plan, rule.threshold)} exceeds "
        f"{listed(each, len(each))}."
    )


def _chance(plan: Plan, threshold: float | str | None) -> str:
    rule = plan.decision
    if threshold is None and rule is not None:
        threshold = rule.threshold
    side = "below" if rule and rule.better == "lower" else "above"
    scale = Scale.of(endpoint_of(plan))
    bound = source(plan, threshold or 0.0, scale.given).replace("the basket's", "its", 1)
    return f"the posterior probability of {_one(scale.name)} {side} {bound}"


def _one(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def _responders(plan: Plan, count: int | str, extreme: str) -> str:
    if isinstance(count, str):
        return f"at {extreme} as many responders as {source(plan, count)}"
    if count == 0 and extreme == "most":
        return "no responder"
    return f"at {extreme} {counted(count, 'responder')}"


def size_of(plan: Plan, size: float | str) -> str:
    if isinstance(size, str):
        return source(plan, size)
    endpoint = endpoint_of(plan)
    unit, treated = endpoint.wording.size, "treated " * bool(endpoint.control_roles)
    if endpoint.whole_size:
        return counted(int(size), treated + unit.removesuffix("s"))
    return f"{_one(treated + unit)} of {given(size)}"


def stopping_rules(plan: Plan) -> Iterator[Block]:
    if (design := plan.design) is None:
        return
    size = size_of(plan, design.size).replace("the basket's", "its", 1)
    looks = "one interim look" if len(design.looks) == 1 else f"{len(design.looks)} interim looks"
    yield Paragraph(f"A basket runs to {size}, unless it is stopped. It has {looks}:")
    yield Bullets([_look(plan, number, look) for number, look in enumerate(design.looks, 1)])
    text = (
        "A stopped basket stays in later fits. One stopped for futility never meets the decision "
        "rule."
    )
    if any(look.efficacy for look in design.looks):
        text += " One stopped for efficacy meets it. Where both rules apply, futility prevails."
    if any(_by_probability(look) for look in design.looks):
        text += (
            f" In the analysis, probabilities at a look are those of the primary model, "
            f"{quoted(next(iter(plan.models)))}, given all baskets' data at that look."
        )
    yield Paragraph(text)
    if plan.decision is not None:
        yield Paragraph(
            "An interim analysis gives what the rule says of each open basket, and its predictive "
            "probability of meeting the decision rule. That is found under the primary model, by "
            "carrying all open baskets together through their remaining looks."
        )


def _by_probability(look: Look) -> list[Futility | Efficacy]:
    return [r for r in (look.futility, look.efficacy) if r and r.probability is not None]


def _borrowing_looks(plan: Plan) -> dict[int, Look]:
    borrows = next(iter(plan.models.values())).structure != "independent"
    looks = plan.design.looks if plan.design and borrows else []
    return {number: look for number, look in enumerate(looks, 1) if _by_probability(look)}


def unrecorded_looks(plan: Plan) -> str | None:
    """To be said while the plan can still be changed."""
    lacking = [str(number) for number, look in _borrowing_looks(plan).items() if not look.observed]
    if not lacking or plan.data is None or not endpoint_of(plan).counts_responders:
        return None
    column = "flags the patients in" if plan.data.patients else "will hold the responders at"
    return (
        f"The rule at look {listed(lacking)} borrows, so the final held-out check can allow for it "
        "only given each basket's count at that look. Otherwise it takes the sizes as fixed. Add "
        f"`observed` to the look, naming the column that {column} it."
    )


def _look(plan: Plan, number: int, look: Look) -> str:
    size = size_of(plan, look.size).replace(f"size at look {number}", "planned size for that look")
    parts = [f"Look {number}, at {size}."]
    if look.futility and (count := look.futility.responders) is not None:
        parts.append(f"The basket stops for futility with {_responders(plan, count, 'most')}.")
    for rule in _by_probability(look):
        cause, side = (
            ("futility", "is less than") if rule is look.futility else ("efficacy", "exceeds")
        )
        parts.append(
            f"The basket stops for {cause} if {_chance(plan, rule.threshold)} {side} "
            f"{given(rule.probability or 0)}."
        )
    if look.observed and data_of(plan).patients:
        parts.append(f"The patients in this look are flagged by {quoted(look.observed)}.")
    elif look.observed:
        parts.append(f"Its responders at this look are recorded as {quoted(look.observed)}.")
    return " ".join(parts)


def held_out_method(plan: Plan) -> Iterator[Block]:
    if plan.design is None:
        return
    if not endpoint_of(plan).counts_responders:
        yield Paragraph(
            "Under the stopping rules a basket's size depends on its outcome. The check can "
            "allow for that only with responders in a single arm, so here each basket is predicted "
            "at its actual size, as if that had been fixed. Tails then overstate or understate how "
            "surprising it was. A basket that ends near a look's size is taken to have been "
            "stopped there."
        )
        return
    items = [
        "A basket's actual size is hidden with its outcome. Its prediction runs over the outcomes "
        "that the design allows, in stage-wise order: stops with few responders from the first "
        "look to the last, the counts of a complete basket, then stops with many from the last "
        "look to the first. Intervals and tails follow that order.",
        "A basket whose outcome the design cannot have given is marked. If it passed the looks "
        "that it reached, it keeps them, with its actual final size. Any other is predicted at "
        "its actual size, with no looks.",
    ]
    if _borrowing_looks(plan):
        items.append(
            "A probability rule borrows from the other baskets. It becomes a bound on a basket's "
            "count given the counts of all others at that look, whether or not they are held out "
            "with it. This takes their data and stops as given, which is approximate. Without "
            "those counts, the basket is predicted at its actual size."
        )
    yield Bullets(items)


def as_counts(plan: Plan) -> Iterator[Block]:
    """Each rule that reduces to counts before there are data."""
    from loboo_stan.results.planned_counts import PlannedCounts  # it loads the engines

    if (counts := PlannedCounts.of(plan)) is None:
        return
    columns = bound_columns(plan, counts.looks())
    columns = [column for column in columns if set(column.cells) != {MISSING}]
    by_count = plan.decision is not None and plan.decision.responders is not None
    for name in list(plan.models)[: 1 if by_count else None]:
        if (final := counts.final(name)) is not None:
            whose = f", model {quoted(name)}" * (len(plan.models) > 1 and not by_count)
            header = f"Meets the decision rule{whose}"
            columns.append(numbers(header, [_cell(plan, each, "efficacy") for each in final]))
    cells = [cell for column in columns for cell in column.cells]
    if set(cells) <= {MISSING}:
        return
    wording = endpoint_of(plan).wording
    notes = [f"Each cell is {wording.outcome} / {wording.size}."]
    looks = plan.design.looks if plan.design else []
    stated = sum(rule is not None for look in looks for rule in (look.futility, look.efficacy))
    stated += 0 if plan.decision is None else 1 if by_count else len(plan.models)
    if MISSING in cells or len(columns) < stated:
        notes[0] += " A rule that is not shown depends on other data, and has no fixed count."
    notes += [UNCERTAIN_BOUND] * any("*" in cell for cell in cells)
    yield Table("The rules as counts", [words("Basket", counts.baskets.labels), *columns], notes)


def bound_columns(plan: Plan, bounds: Sequence[Sequence[LookBounds]]) -> list[Column]:
    """One for each rule of each look, from bounds by basket and look."""
    return [
        numbers(f"Look {k + 1}: {cause}", [_cell(plan, own[k], cause) for own in bounds])
        for k, look in enumerate(plan.design.looks[: len(bounds[0])] if plan.design else ())
        for cause, rule in (("futility", look.futility), ("efficacy", look.efficacy))
        if rule is not None
    ]


def _cell(plan: Plan, bound: LookBounds, cause: str) -> str:
    higher = plan.decision is None or plan.decision.better == "higher"
    sign, count = ("≤", bound.at_most) if higher == (cause == "futility") else ("≥", bound.at_least)
    if count is None:
        return MISSING
    beyond = plan.endpoint.type == "binomial" and count > bound.size
    text = "never" if count < 0 or beyond else f"{sign} {count}/{given(bound.size)}"
    return text + "*" * bound.borderline
