"""The plan's models in formulas, and each prior with its parametrisation."""

from collections.abc import Iterator

from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.control_arm import ALPHA, WithControlArm
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.priors import LocationPrior, SpreadPrior, describe
from loboo_stan.plan.programs import file_of, programs_of
from loboo_stan.plan.schema import Model, Plan
from loboo_stan.report.columns import words
from loboo_stan.report.document import Block, Formulas, Heading, Paragraph, Table
from loboo_stan.report.document.text import named, quoted, sentence_case
from loboo_stan.report.rounding import given
from loboo_stan.report.scales import Scale
from loboo_stan.report.sections import program
from loboo_stan.report.sections.constants import reference_name, source

STRUCTURES = {
    "exchangeable": "The baskets are exchangeable, and borrow strength from each other.",
    "exnex": "Each basket is either exchangeable with the others or stands alone (EXNEX).",
    "pooled": "The baskets are pooled: they do not vary beyond any reference and covariates.",
    "independent": "The baskets are independent, and nothing is borrowed.",
    "program": "The baskets are related as the plan's own Stan program states.",
}
IN_WORDS = {
    "exchangeable": "The baskets' effects are drawn from one distribution, with mean μ and spread "
    "τ. Both are estimated, and the smaller τ is, the more the baskets borrow from each other.",
    "exnex": "With prior weight w, a basket's effect is drawn from a distribution that the baskets "
    "share, with mean μ and spread τ. Otherwise it has a prior of its own, and borrows nothing. "
    "The data update each weight, so a basket that is unlike the others borrows less (EXNEX).",
    "pooled": "All baskets have the same effect μ, apart from any covariates (complete pooling).",
    "independent": "Each basket's effect has a prior of its own, and nothing is borrowed.",
}
KINDS = {
    "exchangeable": "a hierarchical model",
    "exnex": "an EXNEX model",
    "pooled": "a pooled model",
    "independent": "a model without borrowing",
    "program": "a Stan program of the plan's own",
}
PARAMETRISATIONS = {
    "normal": "sd is the standard deviation.",
    "student_t": "location + scale × T, where T is Student's t with df degrees of freedom.",
    "fixed": "held at this value, and not estimated.",
    "half_normal": "scale × |Z|, where Z is standard normal.",
    "half_cauchy": "scale × |C|, where C is standard Cauchy.",
    "half_student_t": "scale × |T|, where T is Student's t with df degrees of freedom.",
    "exponential": "density proportional to exp(-rate × x); the mean is 1 / rate.",
    "uniform": "constant density between the two bounds.",
    "lognormal": "its natural logarithm is normal, with mean meanlog and sd sdlog.",
    "gamma": "density proportional to x^(shape - 1) exp(-rate × x); the mean is shape / rate.",
    "inverse_gamma": "density proportional to x^(-shape - 1) exp(-scale / x).",
}
MU, TAU, TAU_SQUARED = (
    "μ, mean basket effect",
    "τ, sd between baskets",
    "τ², variance between baskets",
)
ALONE = "θ of a basket that stands alone"
CONTROL = f"{ALPHA}, each control arm's value"


def kind_of(model: Model) -> str:
    return KINDS[model.structure]


def overview(plan: Plan) -> Table:
    def priors(model: Model) -> str:
        if model.program is not None:
            return f"In {file_of(model)}. {program.constants(model)}".strip()
        stated = [f"{_symbol(name)} ~ {describe(p)}" for name, p in stated_priors(model).items()]
        if model.exchangeable_weight is not None:
            stated.append(f"weight: {source(plan, model.exchangeable_weight)}")
        if model.reference is not None:
            stated.append(f"reference: {_reference(plan, model.reference)}")
        return "; ".join(stated)

    endpoint = endpoint_of(plan)
    scale = f"the {endpoint.wording.link} scale"
    if isinstance(endpoint, WithControlArm):
        scale += f", and a control arm's is on the {endpoint.arm.wording.link} scale"
    return Table(
        "The models and their priors" if len(plan.models) > 1 else "The model and its priors",
        [
            words("Model", plan.models),
            words("Assumption", (STRUCTURES[model.structure] for model in plan.models.values())),
            words("Priors", map(priors, plan.models.values())),
        ],
        [f"Priors are on {scale}. The appendix on methods has the formulas."],
    )


def _symbol(parameter: str) -> str:
    short = {MU: "μ", TAU: "τ", TAU_SQUARED: "τ²", CONTROL: "each control arm"}
    return short.get(parameter, parameter)


def notation(plan: Plan) -> Paragraph:
    endpoint = endpoint_of(plan)
    wording, arms = endpoint.wording, bool(endpoint.control_roles)
    true = wording.mean if wording.mean.startswith("true") else f"true {wording.mean}"
    scale = f" on the {wording.link} scale" * (wording.link != "identity")
    whose = "its treated arm's" if arms else "its"
    size = ", n the number of patients" * ("n_j" in wording.likelihood)
    size += f", se the {wording.size}" * ("se_j" in wording.likelihood)
    said = [
        f"For basket j, y is {whose} outcome ({wording.outcome}){size}, m its {true} and θ its "
        f"effect{scale}."
    ]
    said += ["Its control arm has the outcome c and the size k."] * arms
    said += ["The two arms' true rates are p and q."] * ("q_j" in wording.likelihood)
    said += [
        "The hazard is constant over time, and a gamma distribution has a shape and a rate."
    ] * (not endpoint.rising)
    said.append("In a formula, a normal distribution is given by its mean and variance.")
    return Paragraph(" ".join(said + ["No prior depends on the data."] * (not programs_of(plan))))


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
    yield Paragraph(" ".join([IN_WORDS[model.structure], *_terms(plan, model)]))
    yield Formulas(
        [*endpoint.wording.likelihood.splitlines(), _link(model, endpoint), _effects(model)]
    )
    priors = stated_priors(model)
    reasons = [prior.reason or "" for prior in priors.values()]
    kinds = {describe(prior).partition("(")[0]: prior.dist for prior in priors.values()}
    yield Table(
        f"Priors of model {quoted(name)}",
        [
            words("Parameter", priors),
            words("Prior", map(describe, priors.values())),
            *[words("Reason", reasons)] * any(reasons),
        ],
        [" ".join(f"{sentence_case(k)}: {PARAMETRISATIONS[dist]}" for k, dist in kinds.items())],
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


def _reference(plan: Plan, value: float | str) -> str:
    return source(plan, value, Scale.of(endpoint_of(plan)).given)


def _terms(plan: Plan, model: Model) -> Iterator[str]:
    if model.reference is not None:
        stated = _reference(plan, model.reference)
        if isinstance(model.reference, str):
            yield f"An effect is measured from {stated}, r."
        else:
            yield f"An effect is measured from the {reference_name(plan)} r = {stated}."
    if model.exchangeable_weight is not None:
        yield f"Here w is {source(plan, model.exchangeable_weight)}."
    if isinstance(model.exchangeable_weight, str | dict):
        yield "A typical new basket is given the mean of the baskets' weights."
    if own := model.priors.nonexchangeable:
        for symbol, value in (("mean a", own.mean), ("sd s", own.sd)):
            if isinstance(value, str):
                yield f"Standing alone, the {symbol} is {source(plan, value)}."
    if model.effects.df is not None:
        yield "Here τ is the scale of the Student-t distribution, not its standard deviation."
    for name, covariate in model.covariates.items():
        if covariate.levels:
            baseline, *others = covariate.levels
            yield (
                f"x holds {quoted(name)} as indicators of {named(others, len(others))}, "
                f"each with its own coefficient, against the baseline {quoted(baseline)}."
            )
        else:
            yield (
                f"x holds {quoted(name)}, less {given(covariate.center)} and divided by "
                f"{given(covariate.scale)}."
            )
