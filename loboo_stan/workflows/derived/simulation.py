"""A simulation's rates that are sums or bounds of others, and what it repeats from its plan."""

import math
from collections.abc import Iterator

from loboo_stan.baskets import Baskets
from loboo_stan.plan import Plan
from loboo_stan.plan.simulation import Calibration
from loboo_stan.records.simulation import (
    BasketRates,
    CalibratedRule,
    Characteristics,
    SimulationResults,
)
from loboo_stan.workflows.derived.rules import between, each_of, equal, follow

_RULES = ("", "calibrated_")
_SHARES = ("null", "success", "calibrated_success", "coverage", "below_interval", "above_interval")


def of_simulation(plan: Plan, baskets: Baskets, results: SimulationResults) -> Iterator[str]:
    if (design := plan.simulation) is None:
        raise ValueError("the plan has no simulation")
    yield from equal("the list of scenarios", list(results.simulation), list(design.scenarios))
    values = dict.fromkeys(design.curve.values if design.curve else ())
    yield from each_of("curve", results.curve, "value", values)
    cases = {f"simulation.{name}": models for name, models in results.simulation.items()}
    cases |= {f"curve[{point.value}].models": point.models for point in results.curve}
    for place, models in cases.items():
        yield from equal(f"the list of models in {place}", list(models), list(plan.models))
        best = [each.best_elpd for each in models.values() if each.best_elpd is not None]
        yield from equal(f"the sum of best_elpd in {place}", sum(best), float(bool(best)))
        for name, found in models.items():
            where = f"{place}.{name}"
            yield from follow(where, found, trials=design.trials - found.failed)
            yield from each_of(f"{where}.baskets", found.baskets, "basket", baskets.labels)
            yield from _characteristics(where, found)
    for name, truths in design.scenarios.items():
        for model, found in results.simulation[name].items() if isinstance(truths, list) else ():
            yield from each_of(f"simulation.{name}.{model}.baskets", found.baskets, "truth", truths)
    wanted = design.calibrate
    yield from each_of("calibration", results.calibration, "model", plan.models if wanted else ())
    for rule in results.calibration if wanted else ():
        assert wanted is not None
        yield from _calibration(wanted, rule, results.simulation[wanted.scenario][rule.model])
    failed = [each.failed for models in cases.values() for each in models.values()]
    failed += [rule.failed or rule.probability is None for rule in results.calibration]
    failed += [each.failed or each.disagreements for each in results.audit]
    yield from equal("whether there are failures", bool(results.failures), any(failed))


def _characteristics(place: str, found: Characteristics) -> Iterator[str]:
    for rates in found.baskets:
        yield from _basket(f"{place}.baskets[{rates.basket}]", rates, found.trials)
    for rule in _RULES:
        wrong = [(r.null or 0) * (getattr(r, f"{rule}type_i_error") or 0) for r in found.baskets]
        yield from _in_any_basket(place, found, f"{rule}family_wise_error", wrong)
    outside = [rates.outside_interval or 0.0 for rates in found.baskets]
    yield from _in_any_basket(place, found, "any_outside", outside)


def _in_any_basket(
    place: str, found: Characteristics, key: str, shares: list[float]
) -> Iterator[str]:
    yield from between(f"{place}.{key}", getattr(found, key) or 0.0, max(shares), sum(shares))
    yield from _share(place, found, key, found.trials)


def _basket(place: str, rates: BasketRates, trials: int) -> Iterator[str]:
    for key in _SHARES if rates.truth is None else _SHARES[1:]:  # a fixed truth is null or is not
        yield from _share(place, rates, key, trials)
    if rates.below_interval is not None and rates.above_interval is not None:
        yield from follow(
            place, rates, outside_interval=rates.below_interval + rates.above_interval
        )
    null = rates.null or 0.0
    for rule in _RULES:
        wrong, right = (getattr(rates, f"{rule}{key}") for key in ("type_i_error", "power"))
        met = None if wrong is right is None else null * (wrong or 0) + (1 - null) * (right or 0)
        yield from follow(place, rates, **{f"{rule}success": met})
    if rates.bias is not None and rates.rmse is not None:
        yield from between(f"{place}.bias", rates.bias, -rates.rmse, rates.rmse)


def _share(
    place: str, record: Characteristics | BasketRates, key: str, trials: int
) -> Iterator[str]:
    """A whole number of trials, with the binomial error. At 0 or 1, that of one trial more."""
    if (share := getattr(record, key)) is not None:
        yield from follow(place, record, **{key: round(share * trials) / trials})
        rarer = max(min(share, 1 - share), 1 / (trials + 1))
        error = math.sqrt(rarer * (1 - rarer) / trials)
        yield from equal(f"{place}.mcse.{key}", record.mcse[key], error)


def _calibration(wanted: Calibration, rule: CalibratedRule, own: Characteristics) -> Iterator[str]:
    place, rates = f"calibration[{rule.model}]", [own.calibrated_family_wise_error]
    if wanted.control == "per_basket":
        rates = [each.calibrated_type_i_error for each in own.baskets]
    confirmed = max((rate for rate in rates if rate is not None), default=None)
    yield from follow(place, rule, confirmed_rate=confirmed)
    yield from between(f"{place}.searched_rate", rule.searched_rate or 0.0, 0, wanted.error_rate)
