"""What each structure needs and cannot use, and values on the outcome's scale."""

import math
from collections.abc import Iterator

from loboo_stan import limits
from loboo_stan.plan.columns import model_uses
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import KeyPath, Mistake, listed, repeated
from loboo_stan.plan.priors import Priors, Uniform
from loboo_stan.plan.rules.holdout import unkept
from loboo_stan.plan.schema import Plan

_NEEDED = {
    "exchangeable": ("mu", "tau"),
    "exnex": ("mu", "tau", "nonexchangeable"),
    "pooled": ("mu",),
    "independent": ("nonexchangeable",),
}
_EXAMPLES = {
    "mu": "mu: {dist: normal, mean: ..., sd: ...}",
    "tau": "tau: {dist: half_normal, scale: ...}",
    "nonexchangeable": "nonexchangeable: {dist: normal, mean: ..., sd: ...}",
}


def range_problem(plan: Plan, value: float) -> tuple[str, str] | None:
    """The problem and remedy if `value` cannot be a mean outcome."""
    endpoint = endpoint_of(plan)
    low, high = endpoint.mean_range
    if low < value < high:
        return None
    allowed = f"above {low:g}" + (f" and below {high:g}" if math.isfinite(high) else "")
    hint = f": for {value:g}%, write {value / 100:g}" if high < value < 100 * high else ""
    return f"{value:.15g} cannot be the {endpoint.wording.mean}.", f"It must be {allowed}{hint}."


def out_of_range(plan: Plan, value: object, path: KeyPath) -> Iterator[Mistake]:
    if isinstance(value, float) and (problem := range_problem(plan, value)):
        yield Mistake(path, *problem)


def unusable_prior(
    structure: str, parameter: str, prior: object, path: KeyPath
) -> Iterator[Mistake]:
    if parameter.removesuffix("_squared") not in (*_NEEDED[structure], "control"):
        problem = f"the {structure} structure has no {parameter}."
        yield Mistake(path, problem, "Remove this prior, or choose another structure.")
    elif isinstance(prior, Uniform) and prior.lower >= prior.upper:
        yield Mistake(path, "lower is not below upper.", "Widen it, or use dist: fixed.")


def unusable_priors(structure: str, priors: Priors, path: KeyPath) -> Iterator[Mistake]:
    if priors.tau is not None and priors.tau_squared is not None:
        yield Mistake((*path, "tau_squared"), "tau has a prior too.", "Keep one of the two.")
    for parameter, prior in priors:
        if prior is not None:
            yield from unusable_prior(structure, parameter, prior, (*path, parameter))


def _priors(plan: Plan, name: str) -> Iterator[Mistake]:
    model, path = plan.models[name], ("models", name, "priors")
    given = {key.removesuffix("_squared") for key, prior in model.priors if prior is not None}
    for parameter in _NEEDED[model.structure]:
        if parameter not in given:
            problem = f"the {model.structure} structure needs a prior for {parameter}."
            yield Mistake(path, problem, f"Priors have no defaults: add `{_EXAMPLES[parameter]}`.")
    yield from unusable_priors(model.structure, model.priors, path)


def _weight(plan: Plan, name: str) -> Iterator[Mistake]:
    model, path = plan.models[name], ("models", name, "exchangeable_weight")
    if model.structure == "exnex" and model.exchangeable_weight is None:
        remedy = "Give the prior probability that a basket is exchangeable, such as 0.5."
        yield Mistake(path, "is missing, and exnex needs it.", remedy)
    if model.structure != "exnex" and model.exchangeable_weight is not None:
        yield Mistake(path, "only exnex has a weight.", "Remove it, or use structure: exnex.")


def _effects(plan: Plan, name: str) -> Iterator[Mistake]:
    model, path = plan.models[name], ("models", name, "effects")
    if model.effects.dist == "normal":
        if model.effects.df is not None:
            yield Mistake((*path, "df"), "normal effects have no df.", "Add dist: student_t.")
    elif "tau" not in _NEEDED[model.structure]:
        problem = f"the {model.structure} structure has no exchangeable effects."
        yield Mistake(path, problem, "Remove this key, or use exchangeable or exnex.")
    elif model.effects.df is None:
        yield Mistake(path, "student_t effects need df.", "Add it, as in df: 4.")


def _covariates(plan: Plan, name: str) -> Iterator[Mistake]:
    model, path = plan.models[name], ("models", name, "covariates")
    if model.covariates and model.structure == "independent":
        problem = "the independent structure shares no coefficients between baskets."
        yield Mistake(path, problem, "Remove the covariates, or choose another structure.")
    coefficients = 0
    for column, covariate in model.covariates.items():
        coefficients += len(covariate.levels) - 1 if covariate.levels else 1
        if covariate.levels and (covariate.center, covariate.scale) != (0, 1):
            problem = "a covariate with levels has no center or scale."
            yield Mistake((*path, column), problem, "Remove them.")
        if twice := repeated(covariate.levels or ()):
            yield Mistake((*path, column, "levels"), f"repeats {listed(twice)}.", "List each once.")
    if coefficients > limits.COEFFICIENTS:
        problem = f"{coefficients} coefficients are above the limit of {limits.COEFFICIENTS}."
        yield Mistake(path, problem, "Use fewer covariates or levels.")


def _reference(plan: Plan, name: str) -> Iterator[Mistake]:
    yield from out_of_range(plan, plan.models[name].reference, ("models", name, "reference"))


def _kept_columns(plan: Plan, name: str) -> Iterator[Mistake]:
    for use in model_uses(plan, name):
        yield from unkept(plan, use)


def threshold(plan: Plan) -> Iterator[Mistake]:
    if plan.decision is not None:
        yield from out_of_range(plan, plan.decision.threshold, ("decision", "threshold"))


RULES = (_priors, _weight, _effects, _covariates, _reference, _kept_columns)
