"""A simulation as it bears on a plan that has taken up its calibrated cut-offs."""

from dataclasses import replace
from typing import TypeVar

from loboo_stan.plan import Plan
from loboo_stan.plan.fingerprint import changes
from loboo_stan.records.simulation import (
    BASKET_OF_A_RULE,
    TRIAL_OF_A_RULE,
    BasketRates,
    Characteristics,
)
from loboo_stan.report.simulation.view import Simulated

Record = TypeVar("Record", BasketRates, Characteristics)
_NO_PART = ("title", "estimand", "sensitivity", "new_baskets", "order of the new baskets")
_NO_PART_WITHIN = {
    "models": ("reason",),
    "design": ("observed",),
    "endpoint": ("name", "patient_sd"),
}
"""The keys that play no part in a simulation. Nor does `data`, once its baskets are the same."""


def for_plan(view: Simulated, plan: Plan) -> Simulated:
    """Where the plan's cut-off is the calibrated one, the calibrated rates are those of its rule.

    That is exact: a cut-off changes no trial, and no fit.
    """
    then, now = view.plan.decision, plan.decision
    if then is None or now is None:
        return view
    wanted = {name: now.cut_off(name) for name in plan.models}
    adopted = {
        rule.model: rule.probability
        for rule in view.results.calibration
        if rule.probability is not None and rule.probability == wanted.get(rule.model)
    }
    if not adopted:
        return view
    cut_offs = {name: then.cut_off(name) for name in view.plan.models} | adopted
    rule = then.model_copy(
        update={"probability": now.probability if cut_offs == wanted else cut_offs}
    )

    def moved(found: Characteristics) -> Characteristics:
        baskets = [_moved(each, BASKET_OF_A_RULE) for each in found.baskets]
        return replace(_moved(found, TRIAL_OF_A_RULE), baskets=baskets)

    def each(models: dict[str, Characteristics]) -> dict[str, Characteristics]:
        return {name: moved(found) if name in adopted else found for name, found in models.items()}

    results = replace(
        view.results,
        simulation={name: each(models) for name, models in view.results.simulation.items()},
        curve=[replace(point, models=each(point.models)) for point in view.results.curve],
    )
    stated = view.plan.model_copy(update={"decision": rule})
    return replace(view, plan=stated, results=results, adopted=tuple(adopted))


def calibrated(view: Simulated, plan: Plan) -> Simulated:
    """Under each model's calibrated cut-off, whether or not the plan has taken it up."""
    found = {r.model: r.probability for r in view.results.calibration if r.probability is not None}
    if not found or (rule := view.plan.decision) is None:
        return for_plan(view, plan)
    cut_offs = {name: rule.cut_off(name) for name in view.plan.models} | found
    stated = cut_offs if len(set(cut_offs.values())) > 1 else next(iter(found.values()))
    rule = rule.model_copy(update={"probability": stated})
    return for_plan(view, view.plan.model_copy(update={"decision": rule}))


def differences(view: Simulated, plan: Plan) -> list[str]:
    """The keys in which a plan differs from the one that its view of the simulation holds for."""
    keys = [
        change.key
        for path, change in changes(view.plan, plan)
        if path[0] not in (*_NO_PART, "data")
        and path[-1] not in _NO_PART_WITHIN.get(str(path[0]), ())
    ]
    return [key for key in keys if not (view.adopted and key == "simulation.calibrate")]


def _moved(record: Record, names: tuple[str, ...]) -> Record:
    """An older format lacks some of the rates, and their errors."""
    values = {name: getattr(record, f"calibrated_{name}") for name in names}
    mcse = record.mcse | {name: record.mcse.get(f"calibrated_{name}", 0.0) for name in names}
    return replace(record, mcse=mcse, **values)
