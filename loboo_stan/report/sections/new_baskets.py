"""The plan's new baskets: what to expect of each, and its effect as another trial's prior."""

from collections.abc import Iterator, Sequence
from functools import partial

from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import conjugate_for, endpoint_of
from loboo_stan.plan.new_baskets import ROBUST_WEIGHT, SIZE, typed_new_baskets
from loboo_stan.predictions.mixture_prior import LARGEST_DISTANCE
from loboo_stan.records.new_baskets import Mixture, NewBasket
from loboo_stan.records.posterior import Summary
from loboo_stan.report import digits, rounding
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Column, Paragraph, Table
from loboo_stan.report.document.text import counted, listed, quoted, sentence_case
from loboo_stan.report.scales import ENDS, transformed
from loboo_stan.report.sections import borrowing, outcomes
from loboo_stan.report.sections.constants import constant_column
from loboo_stan.report.sections.view import View, subsection

MOST_IN_BODY = 3
"""Further mixtures, and those of other models, are in an appendix."""
_NO_MIXTURE = (
    f"No small mixture comes within {LARGEST_DISTANCE} of so wide a distribution in cumulative "
    "probability, so none is given."
)


def blocks(view: View) -> Iterator[Block]:
    if found := list(table(view)):
        yield Paragraph(
            "These baskets were not studied, and change no other result. Each is taken to be as "
            "like the trial's baskets as they are like each other."
        )
        yield from found
        yield from subsection("A prior for the next trial", priors(view))


def table(view: View) -> Iterator[Table]:
    rows = [(each.name, basket) for each in view.every for basket in each.model.new_baskets]
    if not rows:
        return
    baskets, wording = [basket for _, basket in rows], view.endpoint.wording
    columns = [words("Basket", (each.basket for each in baskets))]
    columns += [words("Model", (name for name, _ in rows))] * view.several_models
    effects = view.scale.cells([each.effect for each in baskets])
    columns.append(numbers(f"True {view.scale.name} ({view.interval('credible')})", effects))
    columns += _chances(view, baskets)
    notes = [
        f"No basket of the trial has {listed(each.prior_only)}, so for {quoted(each.basket)} its "
        "effect comes from the prior alone."
        for each in baskets
        if each.prior_only
    ]
    if any(each.outcome for each in baskets):
        sizes = (each.size and rounding.given(each.size) for each in baskets)
        predicted = [_outcome(view, each) for each in baskets]
        name = outcomes.name(view) if view.endpoint.discrete else "estimate from its own data"
        header = f"Predicted {name} ({view.level} interval)"
        columns += [numbers(sentence_case(wording.size), sizes), numbers(header, predicted)]
        notes += _control_arms(view)
        notes += [outcomes.UNCERTAIN_END] * any("*" in cell for cell in predicted)
        notes += ["The outcome is that of a basket which does not stop."] * bool(view.plan.design)
    yield Table("Predictions for new baskets", columns, list(dict.fromkeys(notes)))


def _control_arms(view: View) -> Iterator[str]:
    roles = view.endpoint.control_roles
    for label, given in typed_new_baskets(view.plan).items():
        if roles and SIZE in given:
            counts = outcomes.fractions(*([float(given[role])] for role in roles))[0]
            yield f"The treated arm of {quoted(label)} is predicted given controls of {counts}."


def _chances(view: View, baskets: Sequence[NewBasket]) -> list[Column]:
    thresholds = [None if b.threshold is None else view.scale.given(b.threshold) for b in baskets]
    if not any(thresholds):
        return []
    sign = "<" if view.plan.decision and view.plan.decision.better == "lower" else ">"
    chances = [digits.of(each, "probability", digits.probability) for each in baskets]
    if len(set(thresholds)) == 1:
        return [numbers(f"P({sign} {thresholds[0]})", chances)]
    return [numbers("Threshold", thresholds), numbers(f"P({sign} threshold)", chances)]


def _outcome(view: View, basket: NewBasket) -> str:
    if (found := basket.outcome) is None or basket.size is None:
        return rounding.MISSING
    ends = Summary(None, None, found.median, found.lower, found.upper, found.mcse)
    if not view.endpoint.discrete:
        as_estimate = partial(outcomes.as_estimate, view, size=basket.size)
        return view.scale.cells([transformed(ends, as_estimate)])[0]
    median, lower, upper = (digits.of(ends, end, _count) for end in ENDS)
    return f"{median.rstrip('*')} ({lower} to {upper})"


def _count(value: float, error: float) -> str:
    return digits.to_power(value, error * (error > 1), 0) + "*" * (0 < error <= 1)


def priors(view: View) -> Iterator[Block]:
    for basket in view.model.new_baskets[:MOST_IN_BODY]:
        yield from _prior(view, basket)
    if len(view.model.new_baskets) > MOST_IN_BODY:
        yield Paragraph("Those of the other new baskets are in the report's appendix.")


def other_priors(view: View) -> Iterator[Block]:
    for each in view.every:
        for basket in each.model.new_baskets[MOST_IN_BODY * (each is view) :]:
            yield from _prior(each, basket)


def _prior(view: View, basket: NewBasket) -> Iterator[Block]:
    lead = (
        f"Prior from {quoted(basket.basket)}" + f", model {quoted(view.name)}" * view.several_models
    )
    said = []
    if worth := borrowing.worth(basket, basket.ess_unit):
        source = "What the trial says of this basket" if view.borrows else "The prior alone"
        said.append(f"{source} is worth {worth}.")
    if (mixture := basket.mixture) is None:
        yield Paragraph(" ".join([*said, _NO_MIXTURE]), lead=f"{lead}.")
        return
    distance = rounding.error(max(mixture.distance + mixture.mcse["distance"], 0.001))
    said.append(
        f"As a prior for its {_variable(view, mixture)}, "
        f"{counted(len(mixture.components), f'{mixture.family} distribution')} can stand for it, "
        f"to within {distance} in any cumulative probability. In R:"
    )
    yield Paragraph(" ".join(said), lead=f"{lead}.")
    yield Paragraph(mixture.rbest())
    if (robust := mixture.robust) is not None:
        size = robust.ess and (
            f" It is worth {digits.significant(robust.ess, 0.0)} {basket.ess_unit} "
            f"({borrowing.ELIR})."
        )
        yield Paragraph(
            f"The robust version gives {rounding.percent(robust.components[-1].weight)} of the "
            f"weight to a vague part, in case the next trial is unlike this one.{size or ''} In R:"
        )
        yield Paragraph(mixture.rbest(robust=True))


def _variable(view: View, mixture: Mixture) -> str:
    if mixture.likelihood == "exp":
        return "hazard"
    return "log " * (mixture.family == "normal" and view.scale.positive) + view.scale.name


def planned(plan: Plan) -> Iterator[Block]:
    """For the analysis plan."""
    if not (stated := typed_new_baskets(plan)):
        return
    wording = endpoint_of(plan).wording
    headers = {SIZE: sentence_case(wording.size), ROBUST_WEIGHT: "Weight of the vague component"}
    keys = dict.fromkeys(key for given in stated.values() for key in given)
    yield Paragraph(
        "The baskets below are not studied, and change no fit. Each is taken to be one more draw "
        f"from the model's distribution of baskets. Its {wording.mean} will be predicted, with the "
        "probability of beating any threshold, and the outcome at any size that is given. That "
        f"prediction will be approximated by a mixture of {conjugate_for(plan).family} "
        "distributions, as a prior for a later trial."
    )
    columns = [words("Basket", stated)]
    for key in keys:
        values = [given.get(key) for given in stated.values()]
        numeric = [value for value in values if isinstance(value, float)]
        if key not in headers and len(numeric) == len(values):
            columns.append(constant_column(plan, key, numeric))
        else:
            cells = (rounding.given(v) if isinstance(v, float) else v for v in values)
            columns.append(numbers(headers.get(key, key), cells))
    yield Table("The new baskets", columns)
