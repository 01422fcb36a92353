"""The endpoint's type, scale and name, and whether it has a control arm."""

from collections.abc import Iterator

from loboo_stan import limits
from loboo_stan.endpoints import ENDPOINTS, WITH_CONTROL_ARM
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import UNPRINTABLE, Mistake, quoted, suggestion
from loboo_stan.plan.schema import Plan

SCALES = ("difference", "ratio")
_LONGEST_NAME = 60
_WRITTEN_AS = {
    "binomial_arms": "Write `binomial`, and give each model `priors.control`.",
    "poisson_arms": "Write `poisson`, and give each model `priors.control`.",
    "ratio": "Write {type: normal, scale: ratio}.",
    "cox": "Write {type: normal, scale: ratio}, with a table of patients.",
}
"""Names that `init --endpoint` takes, and a plan does not."""


def known_type(plan: Plan) -> Iterator[Mistake]:
    if (name := plan.endpoint.type) not in ENDPOINTS:
        problem = f"{quoted(name)} is not an endpoint."
        remedy = _WRITTEN_AS.get(name) or suggestion(name, ENDPOINTS)
        yield Mistake(("endpoint", "type"), problem, remedy)


def _scale(plan: Plan) -> Iterator[Mistake]:
    if (name := plan.endpoint.scale) is None:
        return
    path = ("endpoint", "scale")
    if plan.endpoint.type != "normal":
        remedy = "Remove it."
        if plan.endpoint.type in WITH_CONTROL_ARM:
            remedy += " With `priors.control`, counts in two arms give ratios."
        elif name == "ratio":
            remedy += " Hazard ratios are `{type: normal, scale: ratio}`."
        yield Mistake(path, f"the {plan.endpoint.type} endpoint has no scale.", remedy)
    elif name not in SCALES:
        yield Mistake(path, f"{quoted(name)} is not one of the choices.", suggestion(name, SCALES))


def _name(plan: Plan) -> Iterator[Mistake]:
    if (name := plan.endpoint.name) is None:
        return
    path = ("endpoint", "name")
    if not endpoint_of(plan).log_axis:
        problem = "only a ratio or a median time can be named."
        yield Mistake(path, problem, "Remove it, or add `scale: ratio`.")
    elif len(name) > _LONGEST_NAME or not name.strip() or UNPRINTABLE.search(name):
        remedy = f"Give one line of at most {_LONGEST_NAME} characters, such as hazard ratio."
        yield Mistake(path, "cannot label an axis.", remedy)


def _control_priors(plan: Plan) -> Iterator[Mistake]:
    stating = [name for name, model in plan.models.items() if model.priors.control is not None]
    if plan.endpoint.type not in WITH_CONTROL_ARM:
        problem = f"the {plan.endpoint.type} endpoint has no control counts."
        remedy = "Remove it. Two arms go into the normal endpoint as their difference or ratio."
        for name in stating:
            yield Mistake(("models", name, "priors", "control"), problem, remedy)
        return
    for name, model in plan.models.items() if stating else ():
        if name not in stating:
            problem = f"has no `control`, and model {quoted(stating[0])} has."
            remedy = "All models analyse the same arms: give it in each, or in none."
            yield Mistake(("models", name, "priors"), problem, remedy)
        elif model.reference is not None:
            problem = "each effect is measured from the basket's control arm."
            yield Mistake(("models", name, "reference"), problem, "Remove it, or `priors.control`.")
        if (prior := model.priors.control) and max(
            prior.sd, abs(prior.mean)
        ) > limits.CONTROL_PRIOR:
            problem = f"has a mean or sd above the limit of {limits.CONTROL_PRIOR:,}."
            remedy = "It is on the link scale, where an sd of 10 is already vague."
            yield Mistake(("models", name, "priors", "control"), problem, remedy)


def _alternative_control_priors(plan: Plan) -> Iterator[Mistake]:
    for label, priors in plan.sensitivity.priors.items() if plan.sensitivity else ():
        if priors.control is not None and not endpoint_of(plan).control_roles:
            path = ("sensitivity", "priors", label, "control")
            yield Mistake(path, "the models have no control arm.", "Remove it.")


RULES = (_scale, _name, _control_priors, _alternative_control_priors)
