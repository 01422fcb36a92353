"""Which columns a plan reads, and for what."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from loboo_stan.plan.data import Data
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import KeyPath
from loboo_stan.plan.priors import BasketNormal
from loboo_stan.plan.programs import NEW, names_in
from loboo_stan.plan.schema import Plan

Summary = Literal["responders", "landmark", "mean", "events", "times", "cox"]
"""A way of summing up a basket's patients."""

_TIMES: list[tuple[str, ...]] = [("time", "event"), ("time", "censored")]
_PATIENT_ROLES: dict[Summary, list[tuple[str, ...]]] = {
    "responders": [("response",)],
    "mean": [("value",)],
    "events": [("events", "exposure")],
    "landmark": _TIMES,
    "times": _TIMES,
    "cox": _TIMES,
}
"""The columns that may hold one patient's outcome."""
OUTCOME_ROLES = ("response", "value", "events", "exposure", "time", "event", "censored")
ARMS = ("treated", "control")
_DESCRIPTIVES: dict[Summary, tuple[str, ...]] = {
    "landmark": ("km_rate", "censored_early"),
    "mean": ("patients", "mean", "sd"),
    "times": ("patients", "km_median"),
    "cox": ("patients", "events", "km_median"),
}

_NO_DATA = Data.model_construct()


@dataclass(frozen=True)
class Use:
    """One place where the plan names a constant, or a column that is not in `data.columns`."""

    column: str
    purpose: Literal[
        "covariate", "reference", "weight", "threshold", "group", "mean", "sd", "program"
    ]
    path: KeyPath
    levels: list[str] | None = None

    @property
    def is_text(self) -> bool:
        return self.purpose == "group" or self.levels is not None

    @property
    def is_number(self) -> bool:
        """A program takes either, so only the values can tell."""
        return not self.is_text and self.purpose != "program"


def data_of(plan: Plan) -> Data:
    return _NO_DATA if plan.data is None else plan.data


def is_constant(plan: Plan, name: str) -> bool:
    baskets = plan.baskets.values() if isinstance(plan.baskets, dict) else ()
    return any(name in (given or ()) for given in baskets)


def patient_summary(plan: Plan) -> Summary:
    endpoint, patients = endpoint_of(plan), data_of(plan).patients
    if endpoint.logged_outcome:
        return "cox"
    if endpoint.patient_summary == "responders" and patients and patients.landmark is not None:
        return "landmark"
    return endpoint.patient_summary


def splits_arms(plan: Plan) -> bool:
    """Whether the table has one row a patient, and a column that tells each one's arm."""
    endpoint, data = endpoint_of(plan), data_of(plan)
    if (patients := data.patients) is None:
        return False
    stated = "arm" in data.columns or bool(patients.treated or patients.control)
    if roles := endpoint.control_roles:
        return stated or not any(is_constant(plan, data.columns.get(r, r)) for r in roles)
    return endpoint.logged_outcome or (stated and endpoint.patient_summary == "mean")


def role_sets(plan: Plan) -> list[tuple[str, ...]]:
    """Each complete set of roles that `data.columns` may name; the usual one is first."""
    endpoint = endpoint_of(plan)
    if data_of(plan).patients is not None:
        arms = ("arm",) if splits_arms(plan) else endpoint.control_roles
        outcomes = _PATIENT_ROLES[patient_summary(plan)]
        return [("basket", "patient", *outcome, *arms) for outcome in outcomes]
    sizes = [(endpoint.size_role,), *endpoint.size_alternatives]
    return [("basket", endpoint.outcome_role, *size, *endpoint.control_roles) for size in sizes]


def headers_by_role(plan: Plan) -> dict[str, str]:
    """`data.columns`, with each role that it leaves out under the role's own name."""
    data = data_of(plan)
    named, has_level = data.columns, data.confidence is not None
    roles = max(role_sets(plan), key=lambda r: (len(named.keys() & r), has_level and "lower" in r))
    return {role: named.get(role, role) for role in roles}


def analysed_names(plan: Plan) -> tuple[str, str, str]:
    """The names of label, outcome and size. One that is worked out takes its role's name."""
    endpoint, headers = endpoint_of(plan), headers_by_role(plan)
    outcome, size = endpoint.outcome_role, endpoint.size_role
    return headers["basket"], headers.get(outcome, outcome), headers.get(size, size)


def stored_outcome_name(plan: Plan) -> str:
    """In a bundle's data.csv, which holds a ratio as its log."""
    return "log_" * endpoint_of(plan).logged_outcome + analysed_names(plan)[1]


def has_fixed_controls(plan: Plan) -> bool:
    """The control arms' sizes are constants, and so the same at every look."""
    return any(is_constant(plan, name) for name in control_names(plan)[1:])


def control_names(plan: Plan) -> tuple[str, ...]:
    """The names of the control arm's outcome and size, if the endpoint has one."""
    headers = headers_by_role(plan)
    return tuple(headers.get(role, role) for role in endpoint_of(plan).control_roles)


def descriptive_names(plan: Plan) -> tuple[str, ...]:
    """What is worked out from patients only to be shown beside the analysis."""
    if data_of(plan).patients is None:
        return ()
    summary = patient_summary(plan)
    names = _DESCRIPTIVES.get(summary, ())
    if splits_arms(plan):
        return tuple(f"{arm}_{name}" for arm in ARMS for name in names)
    return () if summary == "mean" else names


def masked_names(plan: Plan) -> set[str]:
    """Columns that hold the outcome, give it away, or identify a patient."""
    revealing = ("response", "value", "lower", "upper", "time", "event", "censored", "patient")
    headers = headers_by_role(plan)
    return {
        analysed_names(plan)[1],
        stored_outcome_name(plan),
        *(headers[role] for role in revealing if role in headers),
        *descriptive_names(plan),
        *(control_names(plan) if splits_arms(plan) else ()),
    }


def model_uses(plan: Plan, name: str) -> Iterator[Use]:
    model, path = plan.models[name], ("models", name)
    if isinstance(model.reference, str):
        yield Use(model.reference, "reference", (*path, "reference"))
    if isinstance(model.exchangeable_weight, str):
        yield Use(model.exchangeable_weight, "weight", (*path, "exchangeable_weight"))
    yield from _prior_uses(model.priors.nonexchangeable, (*path, "priors", "nonexchangeable"))
    for column, covariate in model.covariates.items():
        yield Use(column, "covariate", (*path, "covariates", column), covariate.levels)
    if model.program is not None:
        given = plan.baskets.values() if isinstance(plan.baskets, dict) else ()
        known = {*plan.holdout.keep, *(name for each in given for name in each or ())}
        named = names_in(model)
        for column in sorted(known - {analysed_names(plan)[2], *control_names(plan)}):
            if named & {column, column + NEW}:
                yield Use(column, "program", (*path, "program"))


def _prior_uses(prior: BasketNormal | None, path: KeyPath) -> Iterator[Use]:
    for key in ("mean", "sd") if prior is not None else ():
        if isinstance(name := getattr(prior, key), str):
            yield Use(name, key, (*path, key))


def _alternative_uses(plan: Plan) -> Iterator[Use]:
    if (varied := plan.sensitivity) is not None:
        for name, priors in varied.priors.items():
            path = ("sensitivity", "priors", name, "nonexchangeable")
            yield from _prior_uses(priors.nonexchangeable, path)
        for index, prior in enumerate(varied.grid.nonexchangeable if varied.grid else ()):
            yield from _prior_uses(prior, ("sensitivity", "grid", "nonexchangeable", index))


def uses_outside_models(plan: Plan) -> Iterator[Use]:
    yield from _alternative_uses(plan)
    if isinstance(plan.holdout.by, str):
        yield Use(plan.holdout.by, "group", ("holdout", "by"))
    if plan.decision is not None and isinstance(plan.decision.threshold, str):
        yield Use(plan.decision.threshold, "threshold", ("decision", "threshold"))
    for index, look in enumerate(plan.design.looks if plan.design else ()):
        for key, rule in (("futility", look.futility), ("efficacy", look.efficacy)):
            if rule is not None and isinstance(rule.threshold, str):
                yield Use(rule.threshold, "threshold", ("design", "looks", index, key, "threshold"))


def column_uses(plan: Plan) -> list[Use]:
    in_models = (use for name in plan.models for use in model_uses(plan, name))
    return [*in_models, *uses_outside_models(plan)]
