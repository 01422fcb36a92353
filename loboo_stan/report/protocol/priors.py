"""What the priors imply at the trial's own null values, so that they can be judged in advance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scipy.special import ndtri, stdtrit

from loboo_stan import results
from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.control_arm import WithControlArm
from loboo_stan.plan.constants import typed_baskets
from loboo_stan.plan.endpoint import conjugate_for, endpoint_of
from loboo_stan.plan.priors import LocationPrior, Normal
from loboo_stan.plan.schema import Model, Plan
from loboo_stan.records.posterior import PriorPrediction, Summary
from loboo_stan.report import digits, rounding
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Table
from loboo_stan.report.document.text import named, quoted, sentence_case
from loboo_stan.report.scales import Scale, exactly
from loboo_stan.report.sections import borrowing
from loboo_stan.report.sections.constants import null_name

MOST_COLUMNS = 8
Rows = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class _Example:
    """A basket, and each model as it applies to it, with numbers in place of constants."""

    label: str
    null: float | None
    models: dict[str, Model]


def blocks(plan: Plan) -> Iterator[Block]:
    if not (built_in := {n: m for n, m in plan.models.items() if m.program is None}):
        return
    distinct = _examples(plan, built_in)
    step = max((len(distinct) - 1) / (MOST_COLUMNS - 1), 1)
    shown = [distinct[round(k * step)] for k in range(min(len(distinct), MOST_COLUMNS))]
    labels, headings, cells = list[str](), list[int](), [list[str]() for _ in shown]
    for name in built_in:
        found = [dict(_rows(plan, each.models[name], each.null)) for each in shown]
        rows = list(dict.fromkeys(row for each in found for row in each))
        heading = [f"Model {quoted(name)}"] * (len(plan.models) > 1)
        headings += [len(labels)] * len(heading)
        labels += heading + rows
        for column, each in zip(cells, found, strict=True):
            column += [""] * len(heading) + [each.get(row, rounding.MISSING) for row in rows]
    mean, level = endpoint_of(plan).wording.mean, rounding.percent(plan.checks.interval)
    yield Table(
        f"The {mean} under the priors alone: median ({level} interval)",
        [words("Quantity", labels), *map(numbers, _headers(plan, shown), cells)],
        [" ".join(_notes(plan, built_in, len(distinct) > len(shown)))],
        headings=headings,
    )
    yield from borrowing.planned(plan)
    yield from borrowing.planned_check(plan)


def _examples(plan: Plan, models: Mapping[str, Model]) -> list[_Example]:
    """One for each kind of basket, by null value."""
    found: dict[object, _Example] = {}
    for label, stated in (typed_baskets(plan) or {"": {}}).items():
        null = _number(plan.decision and plan.decision.threshold, label, stated)
        own = {
            name: _for_basket(plan, model, label, stated, null) for name, model in models.items()
        }
        kind = [
            (m.reference, m.exchangeable_weight, m.priors.nonexchangeable) for m in own.values()
        ]
        found.setdefault((null, *kind), _Example(label, null, own))
    return sorted(found.values(), key=lambda each: each.null or 0.0)


def _number(value: object, label: str, stated: Mapping[str, float | str]) -> float | None:
    """None for what will come with the data."""
    if isinstance(value, Mapping):
        value = value.get(label, sum(value.values()) / len(value))
    elif isinstance(value, str):
        value = stated.get(value)
    return value if isinstance(value, float) else None


def _for_basket(
    plan: Plan, model: Model, label: str, stated: Mapping[str, float | str], null: float | None
) -> Model:
    numbers: dict[str, object] = {}
    if model.reference is not None:
        choices = _number(model.reference, label, stated), null, _usual(endpoint_of(plan))
        numbers["reference"] = next(each for each in choices if each is not None)
    if model.exchangeable_weight is not None:
        weight = _number(model.exchangeable_weight, label, stated)
        numbers["exchangeable_weight"] = 1.0 if weight is None else weight
    if alone := model.priors.nonexchangeable:
        own = {key: _number(value, label, stated) for key, value in alone.parameters.items()}
        alone = alone.model_copy(update=own)
        numbers["priors"] = model.priors.model_copy(update={"nonexchangeable": alone})
    return model.model_copy(update=numbers)


def _usual(endpoint: Endpoint) -> float:
    """A reference by way of example."""
    low, high = endpoint.mean_range
    return 0.2 if high == 1 else float(low == 0)


def _headers(plan: Plan, shown: list[_Example]) -> list[str]:
    scale, null = Scale.of(endpoint_of(plan)), null_name(plan)
    at = ["" if each.null is None else f"{null} {scale.given(each.null)}" for each in shown]
    if len(set(at)) == len(shown):
        return [sentence_case(each) or "Any basket" for each in at]
    return [each.label + f", {own}" * bool(own) for each, own in zip(shown, at, strict=True)]


def _rows(plan: Plan, model: Model, null: float | None) -> Rows:
    endpoint, level, priors = endpoint_of(plan), plan.checks.interval, model.priors
    offset = float(endpoint.link(model.reference)) if isinstance(model.reference, float) else 0.0
    prediction, centre = results.prior_prediction(plan, model), offset
    if prediction and prediction.effect:
        yield "One basket, under all priors", Scale.of(endpoint).cells([prediction.effect])[0]
        if unit := conjugate_for(plan).unit:
            for measure, size in borrowing.sizes(prediction):
                yield f"Effective sample size in {unit} ({measure})", size
    else:
        yield "One basket, under all priors", "too vague to compute"
    if priors.mu:
        centre += _shape(priors.mu)[0]
        yield "The typical basket (μ)", _cell(endpoint, level, offset, *_shape(priors.mu))
    centre, about = (centre, "typical") if null is None else (float(endpoint.link(null)), "null")
    about = null_name(plan).replace("null", about)
    for case, tau in _spreads(prediction, level):
        cell = _cell(endpoint, level, centre, 0.0, float(tau), model.effects.df)
        yield f"Baskets around the {about}, if τ is {tau} ({case})", cell
    for name, covariate in model.covariates.items():
        step = (
            "another level" if covariate.levels else f"a rise of {rounding.given(covariate.scale)}"
        )
        cell = _cell(endpoint, level, centre, *_shape(covariate.prior))
        yield f"From the {about}, after {step} in {quoted(name)} (β)", cell
    if priors.nonexchangeable and model.structure == "exnex":
        cell = _cell(endpoint, level, offset, *_shape(priors.nonexchangeable))
        yield "A basket that stands alone", cell
    if priors.control and isinstance(endpoint, WithControlArm):
        cell = _cell(endpoint.arm, level, 0.0, *_shape(priors.control))
        yield f"A control arm's {endpoint.arm.wording.mean}", cell


def _shape(prior: LocationPrior) -> tuple[float, float, float | None]:
    if isinstance(prior, Normal):
        return prior.mean, prior.sd, None
    return prior.location, prior.scale, prior.df


def _cell(
    endpoint: Endpoint, level: float, offset: float, centre: float, scale: float, df: float | None
) -> str:
    """Of a Student-t value on the link scale, or a normal one if `df` is None."""
    top = (1 + level) / 2
    reach = scale * float(ndtri(top) if df is None else stdtrit(df, top))
    ends = (float(endpoint.inverse_link(offset + centre + side * reach)) for side in (-1, 0, 1))
    lower, median, upper = sorted(ends)
    return Scale.of(endpoint).cells([exactly(median, lower, upper)])[0]


def _spreads(prediction: PriorPrediction | None, level: float) -> Rows:
    """Values of tau as they are printed, so that what follows from them has no error."""
    tau: Summary | None = prediction.tau if prediction else None
    if tau is None or not tau.upper:
        return
    if tau.lower == tau.upper:
        yield "fixed", rounding.significant(tau.median)
        return
    cases = {"median": "prior median", "upper": f"prior {rounding.percent((1 + level) / 2)} point"}
    for field, case in cases.items():
        if (text := digits.of(tau, field, digits.significant))[0].isdigit():
            yield case, text


def _notes(plan: Plan, models: Mapping[str, Model], more: bool) -> Iterator[str]:
    endpoint = endpoint_of(plan)
    yield "No data enter these values."
    if any(model.priors.tau or model.priors.tau_squared for model in models.values()):
        yield "A row for τ shows how far apart the baskets' true values would lie."
    if any(model.covariates for model in models.values()):
        yield "Covariates are at their centres and baseline levels."
    if more:
        yield f"The columns span the baskets, from the lowest {null_name(plan)} to the highest."
    fixed = next(iter(typed_baskets(plan).values()), {})

    def with_the_data(key: str) -> list[str]:
        stated = {name: getattr(model, key) for name, model in models.items()}
        return [name for name, v in stated.items() if isinstance(v, str) and v not in fixed]

    if names := with_the_data("reference"):
        example = f"its {null_name(plan)}"
        if _number(plan.decision and plan.decision.threshold, "", fixed) is None:
            example = Scale.of(endpoint).given(_usual(endpoint))
        yield f"Under {named(names)}, a basket's reference is taken to be {example}, as an example."
    if names := with_the_data("exchangeable_weight"):
        yield f"Under {named(names)} the weights come with the data, and are taken here to be 1."
