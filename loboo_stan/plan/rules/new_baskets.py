"""A new basket must give every value that the models use, each fit for its use."""

from collections.abc import Iterator, Mapping, Sequence

from loboo_stan.endpoints.conjugate_priors import conjugate_of
from loboo_stan.plan.columns import analysed_names
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import KeyPath, Mistake, listed, quoted, suggestion
from loboo_stan.plan.new_baskets import (
    ROBUST_WEIGHT,
    SIZE,
    allowed_keys,
    key_for,
    needed_uses,
    numeric_keys,
    threshold_key,
)
from loboo_stan.plan.rules.models import out_of_range
from loboo_stan.plan.rules.values import category_problems, number_problem
from loboo_stan.plan.scalars import Unquoted, WrongValueError, as_seen, to_float
from loboo_stan.plan.schema import Plan

_KEY = "new_baskets"


def studied(plan: Plan, labels: Sequence[str]) -> Iterator[Mistake]:
    seen = {as_seen(label).casefold() for label in labels}
    for label in plan.new_baskets:
        if as_seen(label).casefold() in seen:
            remedy = "Give it another label. It is predicted as a basket that has no data."
            yield Mistake((_KEY, label), "is one of the trial's own baskets.", remedy)


def _patient_sd(plan: Plan) -> Iterator[Mistake]:
    stated = plan.endpoint.patient_sd
    if stated is not None and (own := conjugate_of(endpoint_of(plan), stated)).family != "normal":
        problem = f"the {plan.endpoint.type} endpoint counts its {own.unit} without it."
        yield Mistake(("endpoint", "patient_sd"), problem, "Remove it.")


def _each_basket(plan: Plan) -> Iterator[Mistake]:
    if not plan.new_baskets:
        return
    uses = needed_uses(plan)
    for use in uses:
        if use.column in (SIZE, ROBUST_WEIGHT) and use.column != analysed_names(plan)[2]:
            problem = f"{quoted(use.column)} has another meaning in `{_KEY}`."
            yield Mistake(use.path, problem, "Give the constant or column another name.")
            return
    allowed, numeric = allowed_keys(plan), numeric_keys(plan)
    needed = [key_for(plan, use.column) for use in uses]
    if plan.decision is not None and isinstance(plan.decision.threshold, str):
        needed.append(plan.decision.threshold)
    for label, stated in plan.new_baskets.items():
        given, path, numbers = stated or {}, (_KEY, label), {}
        for key, value in given.items():
            if key not in allowed:
                yield Mistake((*path, key), "is not a key here.", suggestion(key, allowed))
            elif key in numeric and (value != "" or key not in needed):
                try:
                    numbers[key] = to_float(Unquoted(value))
                except WrongValueError as error:
                    yield Mistake((*path, key), *error.args)
        if lacking := [key for key in dict.fromkeys(needed) if given.get(key, "") == ""]:
            remedy = f"Give it what the plan uses of each basket, as in `{lacking[0]}: ...`."
            yield Mistake(path, f"has no value for {listed(lacking)}.", remedy)
        found = [*_fit_for_use(plan, given, numbers, path), *_own_keys(plan, numbers, path)]
        found += _control_arm(plan, given, numbers, path)
        yield from dict.fromkeys(found)


def _fit_for_use(
    plan: Plan, given: Mapping[str, float | str], numbers: Mapping[str, float], path: KeyPath
) -> Iterator[Mistake]:
    for use in needed_uses(plan):
        key = key_for(plan, use.column)
        if use.is_text and key in given:
            for _, *complaint in category_problems(use, [str(given[key])]):
                yield Mistake((*path, key), *complaint)
        elif key in numbers and (problem := number_problem(plan, use, numbers[key])):
            yield Mistake((*path, key), *problem)


def _own_keys(plan: Plan, numbers: Mapping[str, float], path: KeyPath) -> Iterator[Mistake]:
    endpoint, threshold = endpoint_of(plan), threshold_key(plan)
    yield from out_of_range(plan, numbers.get(threshold), (*path, threshold))
    if (size := numbers.get(SIZE)) is not None:
        faults = [f[1:] for f in endpoint.row_faults(1.0, size) if f[0] == endpoint.size_role]
        if size <= 0:
            remedy = f"Give its {endpoint.wording.size}, or leave it out to predict no outcome."
            faults = [(f"{size:g} is not above 0.", remedy)]
        yield from (Mistake((*path, SIZE), *fault) for fault in faults[:1])
    if (weight := numbers.get(ROBUST_WEIGHT)) is not None:
        if not 0.001 <= weight <= 0.999:
            remedy = "Give the vague component's probability, from 0.001 to 0.999, such as 0.2."
            yield Mistake((*path, ROBUST_WEIGHT), f"{weight:g} is out of range.", remedy)
        if conjugate_of(endpoint, plan.endpoint.patient_sd).unit is None:
            problem = "the vague component is worth one patient, and nothing says how much that is."
            remedy = (
                "Add `endpoint.patient_sd`: the standard error that n patients give on the "
                f"{endpoint.wording.link} scale, times √n."
            )
            yield Mistake((*path, ROBUST_WEIGHT), problem, remedy)


def _control_arm(
    plan: Plan, given: Mapping[str, float | str], numbers: Mapping[str, float], path: KeyPath
) -> Iterator[Mistake]:
    endpoint = endpoint_of(plan)
    roles = endpoint.control_roles
    if given.keys() & {SIZE, *roles} and (lacking := [r for r in roles if r not in given]):
        remedy = (
            "The treated arm is predicted given its control arm: give that arm's result, known or "
            "supposed, or leave out `size`."
        )
        yield Mistake(path, f"has no value for {listed(lacking)}.", remedy)
    elif roles and numbers.keys() >= set(roles):
        for role, *fault in endpoint.row_faults(*(numbers[role] for role in roles)):
            yield Mistake((*path, roles[role == endpoint.size_role]), *fault)


RULES = (_patient_sd, _each_basket)
