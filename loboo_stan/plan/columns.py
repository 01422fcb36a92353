"""Which columns a plan reads, and for what."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from loboo_stan.plan.data import Data
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import KeyPath
from loboo_stan.plan.schema import Plan

PATIENT_ROLES = {
    "responders": ("response",),
    "mean": ("value",),
    "events": ("events", "exposure"),
    "times": ("time", "event"),
}
"""The columns that hold one patient's outcome, by the way in which an endpoint sums them up."""

_NO_DATA = Data.model_construct()


@dataclass(frozen=True)
class Use:
    """One place where the plan names a constant, or a column that is not in `data.columns`."""

    column: str
    purpose: Literal["covariate", "reference", "weight", "threshold", "group"]
    path: KeyPath
    levels: list[str] | None = None

    @property
    def is_text(self) -> bool:
        return self.purpose == "group" or self.levels is not None


def data_of(plan: Plan) -> Data:
    return _NO_DATA if plan.data is None else plan.data


def role_sets(plan: Plan) -> list[tuple[str, ...]]:
    """Each complete set of roles that `data.columns` may name; the usual one is first."""
    endpoint = endpoint_of(plan)
    if data_of(plan).patients is not None:
        return [("basket", "patient", *PATIENT_ROLES[endpoint.patient_summary])]
    sizes = [(endpoint.size_role,), *endpoint.size_alternatives]
    return [("basket", endpoint.outcome_role, *size) for size in sizes]


def headers_by_role(plan: Plan) -> dict[str, str]:
    """`data.columns`, with each role that it leaves out under the role's own name."""
    named = data_of(plan).columns
    roles = max(role_sets(plan), key=lambda roles: len(named.keys() & roles))
    return {role: named.get(role, role) for role in roles}


def analysed_names(plan: Plan) -> tuple[str, str, str]:
    """The names of label, outcome and size. One that is worked out takes its role's name."""
    endpoint, headers = endpoint_of(plan), headers_by_role(plan)
    outcome, size = endpoint.outcome_role, endpoint.size_role
    return headers["basket"], headers.get(outcome, outcome), headers.get(size, size)


def masked_names(plan: Plan) -> set[str]:
    """Columns that hold the outcome, give it away, or identify a patient."""
    revealing = ("response", "value", "lower", "upper", "patient")
    headers = headers_by_role(plan)
    return {analysed_names(plan)[1], *(headers[role] for role in revealing if role in headers)}


def model_uses(plan: Plan, name: str) -> Iterator[Use]:
    model, path = plan.models[name], ("models", name)
    if isinstance(model.reference, str):
        yield Use(model.reference, "reference", (*path, "reference"))
    if isinstance(model.exchangeable_weight, str):
        yield Use(model.exchangeable_weight, "weight", (*path, "exchangeable_weight"))
    for column, covariate in model.covariates.items():
        yield Use(column, "covariate", (*path, "covariates", column), covariate.levels)


def uses_outside_models(plan: Plan) -> Iterator[Use]:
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
