"""The plan's models in formulas, and each prior with its parametrisation."""

from collections.abc import Iterator, Mapping

from loboo_stan.endpoints import Endpoint
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.priors import LocationPrior, SpreadPrior, describe
from loboo_stan.plan.programs import file_of, programs_of
from loboo_stan.plan.schema import Model, Plan
from loboo_stan.report.columns import words
from loboo_stan.report.document import Block, Formulas, Heading, Paragraph, Table
from loboo_stan.report.document.text import listed, named, quoted
from loboo_stan.report.rounding import given
from loboo_stan.report.sections import program

STRUCTURES = {
    "exchangeable": "The baskets are exchangeable, and borrow strength from each other.",
    "exnex": "Each basket is either exchangeable with the others or stands alone (EXNEX).",
    "pooled": "The baskets are pooled: they do not vary beyond any reference and covariates.",
    "independent": "The baskets are independent, and nothing is borrowed.",
    "program": "The baskets are related as the plan's own Stan program states.",
}
KINDS = {
    "exchangeable": "a hierarchical model",
    "exnex": "an EXNEX model",
    "pooled": "a pooled model",
    "independent": "a model without borrowing",
    "program": "a Stan program of the plan's own",
}
PARAMETRISATIONS = {
    "normal": "Given by its mean and standard deviation, not its variance or precision.",
    "student_t": "location + scale × T, where T is Student's t with df degrees of freedom.",
    "fixed": "Held at this value, and not estimated.",
    "half_normal": "scale × |Z|, where Z is standard normal.",
    "half_cauchy": "scale × |C|, where C is standard Cauchy.",
    "half_student_t": "scale × |T|, where T is Student's t with df degrees of freedom.",
    "exponential": "Density proportional to exp(-rate × x); the mean is 1 / rate.",
    "uniform": "Constant density between the two bounds.",
    "lognormal": "Its natural logarithm is normal, with mean meanlog and sd sdlog.",
    "gamma": "Density proportional to x^(shape - 1) exp(-rate × x); the mean is shape / rate.",
    "inverse_gamma": "Density proportional to x^(-shape - 1) exp(-scale / x).",
}
MU, TAU, TAU_SQUARED = (
    "μ, mean basket effect",
    "τ, sd between baskets",
    "τ², variance between baskets",
)
ALONE = "θ of a basket that stands alone"
CONTROL = "alpha, each control arm's value"


def kind_of(model: Model) -> str:
    return KINDS[model.structure]


def overview(plan: Plan) -> Table:
    def priors(model: Model) -> str:
        if model.program is not None:
            return f"In {file_of(model)}. {program.constants(model)}".strip()
        stated = [f"{_symbol(name)} ~ {describe(p)}" for name, p in stated_priors(model).items()]
        for name, value in (("weight", model.exchangeable_weight), ("reference", model.reference)):
            stated += [] if value is None else [f"{name}: {source(value)}"]
        return "; ".join(stated)

    link = endpoint_of(plan).wording.link
    return Table(
        "The models and their priors" if len(plan.models) > 1 else "The model and its priors",
        [
            words("Model", plan.models),
            words("Assumption", (STRUCTURES[model.structure] for model in plan.models.values())),
            words("Priors", map(priors, plan.models.values())),
        ],
        [f"Priors are on the {link} scale. The appendix on methods has the formulas."],
    )


def _symbol(parameter: str) -> str:
    short = {MU: "μ", TAU: "τ", TAU_SQUARED: "τ²", CONTROL: "each control arm"}
    return short.get(parameter, parameter)


def notation(plan: Plan) -> Paragraph:
    wording = endpoint_of(plan).wording
    return Paragraph(
        f"For basket j, y is its outcome ({wording.outcome}), m its "
        f"{wording.mean} and θ its effect on the {wording.link} scale. A normal distribution in "
        "a formula is given by its mean and variance."
        + " No prior depends on the data."
        * (not programs_of(plan))
    )


def blocks(plan: Plan, name: str) -> Iterator[Block]:
    model, endpoint = plan.models[name], endpoint_of(plan)
    primary = (
        " (primary analysis)"
        if name == next(iter(plan.models)) and plan.models.keys() != {name}
        else ""
    )
    yield Heading(f"Model {quoted(name)}{primary}", level=2)
    if model.program is not None:
        yield from program.statement(plan, name)
        return
    yield Paragraph(STRUCTURES[model.structure])
    yield Formulas([endpoint.wording.likelihood, _link(model, endpoint), _effects(model)])
    if terms := " ".join(_terms(model, endpoint)):
        yield Paragraph(terms)
    priors = stated_priors(model)
    yield Table(
        f"Priors of model {quoted(name)}",
        [
            words("Parameter", priors),
            words("Prior", map(describe, priors.values())),
            words("Parametrisation", (PARAMETRISATIONS[prior.dist] for prior in priors.values())),
        ],
    )


def stated_priors(model: Model) -> dict[str, LocationPrior | SpreadPrior]:
    priors = model.priors
    slots = {MU: priors.mu, TAU: priors.tau, TAU_SQUARED: priors.tau_squared}
    slots |= {f"β, {name}": covariate.prior for name, covariate in model.covariates.items()}
    slots[ALONE] = priors.nonexchangeable
    slots[CONTROL] = priors.control
    return {name: prior for name, prior in slots.items() if prior is not None}


def _link(model: Model, endpoint: Endpoint) -> str:
    link = endpoint.wording.link
    form = {"identity": "{}", "log hazard": "log(ln 2 / {})"}.get(link, link + "({})")
    mean, reference = map(form.format, ("m_j", "r_j"))
    return f"{mean} = θ_j" if model.reference is None else f"{mean} = {reference} + θ_j"


def _effects(model: Model) -> str:
    centre = "μ + x_j·β" if model.covariates else "μ"
    shared = f"Normal({centre}, τ²)"
    if model.effects.df is not None:
        shared = f"Student-t(df {given(model.effects.df)}, location {centre}, scale τ)"
    own = model.priors.nonexchangeable
    alone = ""
    if own:
        mean = "a_j" if isinstance(own.mean, str) else given(own.mean)
        alone = f"Normal({mean}, {'s_j' if isinstance(own.sd, str) else given(own.sd)}²)"
    return {
        "exchangeable": f"θ_j ~ {shared}",
        "exnex": f"θ_j ~ w_j · {shared} + (1 - w_j) · {alone}",
        "pooled": f"θ_j = {centre}",
        "independent": f"θ_j ~ {alone}",
    }[model.structure]


def source(value: float | str | Mapping[str, float]) -> str:
    """A number of the plan, a column of the data, or a number for each basket."""
    if isinstance(value, str):
        return f"the basket's value in column {quoted(value)}"
    if isinstance(value, Mapping):
        return listed([f"{given(v)} for {quoted(label)}" for label, v in value.items()], len(value))
    return given(value)


def _terms(model: Model, endpoint: Endpoint) -> Iterator[str]:
    if model.reference is not None:
        yield f"The reference {endpoint.wording.mean} r is {source(model.reference)}."
    if model.exchangeable_weight is not None:
        yield f"The prior weight w on being exchangeable is {source(model.exchangeable_weight)}."
        yield "A new basket is given the mean of the baskets' weights."
    if own := model.priors.nonexchangeable:
        for symbol, value in (("mean a", own.mean), ("sd s", own.sd)):
            if isinstance(value, str):
                yield f"Standing alone, a basket's prior {symbol} is {source(value)}."
    if model.effects.df is not None:
        yield "Here τ is the scale of the Student-t distribution, not its standard deviation."
    for name, covariate in model.covariates.items():
        if covariate.levels:
            baseline, *others = covariate.levels
            yield (
                f"x holds column {quoted(name)} as indicators of {named(others, len(others))}, "
                f"each with its own coefficient, against the baseline {quoted(baseline)}."
            )
        else:
            yield (
                f"x holds column {quoted(name)}, less {given(covariate.center)} and divided by "
                f"{given(covariate.scale)}."
            )
