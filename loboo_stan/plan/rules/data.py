"""The `data` section must fit the endpoint, and say one thing only."""

from collections.abc import Iterator
from itertools import combinations

from loboo_stan.endpoints import WITH_CONTROL_ARM
from loboo_stan.plan.columns import (
    analysed_names,
    control_names,
    data_of,
    descriptive_names,
    headers_by_role,
    patient_summary,
    role_sets,
)
from loboo_stan.plan.data import Source
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import KeyPath, Mistake, listed, quoted, repeated, suggestion
from loboo_stan.plan.rules.arms import ADD_CONTROL_PRIOR, one_arm_remedy
from loboo_stan.plan.schema import Plan


def _encoding(source: Source, path: KeyPath) -> Iterator[Mistake]:
    try:
        "a".encode(str(source.encoding or "utf-8"))
    except (LookupError, ValueError):
        problem = f"{quoted(source.encoding)} is not a text encoding."
        yield Mistake((*path, "encoding"), problem, "Name one such as cp1252, shift_jis or utf-16.")


def _sources(plan: Plan) -> Iterator[Mistake]:
    data = data_of(plan)
    if data.path is not None and data.rows is not None:
        yield Mistake(("data", "rows"), "the table has a path too.", "Keep one of the two.")
    if data.patients is not None and data.rows is not None:
        problem = "patients cannot be listed in the plan, which is copied into the bundle."
        yield Mistake(("data", "rows"), problem, "Put them in a file, and give its path.")
    yield from _encoding(data, ("data",))
    if data.patients is not None and data.patients.records is not None:
        yield from _encoding(data.patients.records, ("data", "patients", "records"))


def _needs_a_key(plan: Plan, role: str) -> tuple[str, str] | None:
    """The problem and remedy for a role that another key of the plan would make usable."""
    endpoint, two_arms = endpoint_of(plan), WITH_CONTROL_ARM.get(plan.endpoint.type)
    if two_arms and not endpoint.control_roles and role in two_arms.control_roles:
        return "no model has a prior for the control arm.", ADD_CONTROL_PRIOR
    if data_of(plan).patients is None:
        if role in ("arm", "patient", "event", "censored"):
            return "is a role in a table of patients.", "Add data.patients if each row is one."
    elif role == "arm":
        return "the analysis has one arm.", one_arm_remedy(plan)
    elif role in ("time", "event", "censored") and patient_summary(plan) == "responders":
        return "a rate needs a time to be counted at.", "Add data.patients.landmark."
    elif role in ("time", "event", "censored") and patient_summary(plan) == "mean":
        return "a mean takes no account of censoring.", "For hazard ratios, add `scale: ratio`."
    return None


def _roles(plan: Plan) -> Iterator[Mistake]:
    data, headers = data_of(plan), headers_by_role(plan)
    known = dict.fromkeys(role for roles in role_sets(plan) for role in roles)
    for role in data.columns:
        path = ("data", "columns", role)
        if role not in known:
            level = "basket" if data.patients is None else "patient"
            problem = f"is not a role in {level}-level data for the {plan.endpoint.type} endpoint."
            yield Mistake(path, *(_needs_a_key(plan, role) or (problem, suggestion(role, known))))
        elif role not in headers and data.patients is not None:
            yield Mistake(path, "`event` says the same the other way round.", "Keep one of them.")
        elif role not in headers:
            remedy = f"Keep one way: {listed(list(headers)[2:])} is enough."
            yield Mistake(path, "gives each basket's size in a second way.", remedy)
    stored = (*analysed_names(plan), *control_names(plan), *descriptive_names(plan))
    if twice := repeated(headers.values()) or repeated(stored):
        problem = f"{listed(twice)} has two roles."
        yield Mistake(("data", "columns"), problem, "Name another column for each role.")
    if "lower" in headers and data.confidence is None:
        problem = "is missing, and lower and upper need it."
        yield Mistake(("data", "confidence"), problem, "Give the intervals' level, such as 0.95.")
    if "lower" not in headers and data.confidence is not None:
        remedy = "Name lower and upper in data.columns, or remove it."
        yield Mistake(("data", "confidence"), "there is no interval to apply it to.", remedy)


def _patients(plan: Plan) -> Iterator[Mistake]:
    data, path = data_of(plan), ("data", "patients")
    if (patients := data.patients) is None:
        return
    if data.skip is not None:
        remedy = "Choose patients with data.patients.population."
        yield Mistake(("data", "skip"), "belongs to tables of one row a basket.", remedy)
    if patients.records is not None and patients.population is None:
        remedy = "Name its flag, as in {SAFFL: Y}, or write {} to count every subject."
        yield Mistake(
            (*path, "population"), "is missing, so the denominator is not defined.", remedy
        )
    counts_responders = patient_summary(plan) == "responders"
    if counts_responders and not patients.responders:
        remedy = "List the values that count as a response, as in [CR, PR]."
        yield Mistake((*path, "responders"), "is missing.", remedy)
    for key in ("responders", "non_responders"):
        if getattr(patients, key) and not counts_responders:
            problem = f"the {plan.endpoint.type} endpoint has no responders."
            if patient_summary(plan) == "landmark":
                problem = "`landmark` decides who is a responder."
            yield Mistake((*path, key), problem, "Remove it.")
    for first, second in combinations(("responders", "non_responders", "not_evaluable"), 2):
        if both := sorted(set(getattr(patients, first)) & set(getattr(patients, second))):
            problem = f"{listed(both)} is in `{first}` too."
            yield Mistake((*path, second), problem, "List each value once.")


def _identifiers(plan: Plan) -> Iterator[Mistake]:
    if (patients := data_of(plan).patients) is None:
        return
    filters = [*(patients.population or ()), *(patients.records.where if patients.records else ())]
    if headers_by_role(plan)["patient"] in filters:
        problem = "patients cannot be named in the plan, which is copied into the bundle."
        yield Mistake(("data", "patients"), problem, "Select them by a flag in the table.")


RULES = (_sources, _roles, _patients, _identifiers)
