"""Where the control arm comes from: a column of arms, or constants of `baskets`."""

from collections.abc import Iterator

from loboo_stan.plan.columns import control_names, data_of, splits_arms
from loboo_stan.plan.constants import constants, listed_baskets
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import Mistake, listed, quoted
from loboo_stan.plan.scalars import Unquoted, WrongValueError, to_float
from loboo_stan.plan.schema import Plan

ADD_CONTROL_PRIOR = (
    "To compare the arms, add `control: {dist: normal, mean: ..., sd: ...}` to each model's priors."
)


def one_arm_remedy(plan: Plan) -> str:
    """For a plan that speaks of two arms, and whose endpoint has one."""
    if endpoint_of(plan).discrete:
        return ADD_CONTROL_PRIOR
    return (
        "For hazard ratios, use `endpoint: {type: normal, scale: ratio}`. "
        "For one arm, choose it with data.patients.population."
    )


def _values_of_arms(plan: Plan) -> Iterator[Mistake]:
    if (patients := data_of(plan).patients) is None:
        return
    path, arms = ("data", "patients"), patients.arms
    if not splits_arms(plan):
        if stated := [arm for arm, values in arms.items() if values]:
            yield Mistake((*path, stated[0]), "the analysis has one arm.", one_arm_remedy(plan))
        return
    for arm in (arm for arm, values in arms.items() if not values):
        remedy = f"Give the value that the column of arms has for the {arm} patients."
        yield Mistake((*path, arm), "is missing.", remedy)
    if both := sorted(set(arms["treated"]) & set(arms["control"])):
        problem = f"{listed(both)} is in `treated` too."
        yield Mistake((*path, "control"), problem, "List each value once.")


def _external_controls(plan: Plan) -> Iterator[Mistake]:
    endpoint, names = endpoint_of(plan), control_names(plan)
    stated = [name for name in names if name in constants(plan)]
    if not stated or splits_arms(plan):
        return
    if data_of(plan).patients is not None and len(stated) < len(names):
        problem = f"has {quoted(stated[0])} alone, which is half of a control arm."
        yield Mistake(("baskets",), problem, f"Give {listed(names)}.")
    for label, given in listed_baskets(plan).items():
        values: dict[str, float] = {}
        for name in (name for name in stated if given.get(name, "") != ""):
            try:
                values[name] = to_float(Unquoted(given[name]))
            except WrongValueError as error:
                yield Mistake(("baskets", label, name), *error.args)
        if len(values) == len(names):
            for role, *fault in endpoint.row_faults(*values.values()):
                yield Mistake(("baskets", label, names[role == endpoint.size_role]), *fault)


RULES = (_values_of_arms, _external_controls)
