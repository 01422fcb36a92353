"""A simulation's rates that are sums or bounds of others, and what it repeats from its plan."""

import math
from collections.abc import Iterator, Sequence

from loboo_stan.baskets import Baskets
from loboo_stan.plan import Plan
from loboo_stan.plan.scenarios import calibration_scenarios, scenarios
from loboo_stan.plan.simulation import Calibration
from loboo_stan.records.simulation import (
    RULES,
    BasketRates,
    CalibratedRule,
    Characteristics,
    LookRates,
    SimulationResults,
)
from loboo_stan.workflows.derived.rules import between, each_of, equal, follow

_STOPS = ("stopped_futility", "stopped_efficacy")
_SHARES = ["null", "success", "calibrated_success", "coverage", "below_interval", "above_interval"]
_SHARES += [*_STOPS, "closed_early", "could_fall_below", "could_fall_above"]


def of_simulation(plan: Plan, baskets: Baskets, results: SimulationResults) -> Iterator[str]:
    if (design := plan.simulation) is None:
        raise ValueError("the plan has no simulation")
    stated = scenarios(plan, len(baskets.labels))
    yield from equal("the list of scenarios", list(results.simulation), list(stated))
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
            if not found.exact:
                yield from follow(where, found, trials=design.trials - found.failed)
            yield from each_of(f"{where}.baskets", found.baskets, "basket", baskets.labels)
            yield from _characteristics(where, found)
    for name, truths in stated.items():
        for model, found in results.simulation[name].items() if isinstance(truths, list) else ():
            yield from each_of(f"simulation.{name}.{model}.baskets", found.baskets, "truth", truths)
    wanted = design.calibrate
    yield from each_of("calibration", results.calibration, "model", plan.models if wanted else ())
    searched = calibration_scenarios(plan, len(baskets.labels))
    for rule in results.calibration if wanted else ():
        assert wanted is not None
        yield from _calibration(wanted, rule, [results.simulation[s][rule.model] for s in searched])
    failed = [each.failed for models in cases.values() for each in models.values()]
    failed += [rule.failed or rule.probability is None for rule in results.calibration]
    failed += [each.failed or each.disagreements for each in results.audit]
    yield from equal("whether there are failures", bool(results.failures), any(failed))


def _characteristics(place: str, found: Characteristics) -> Iterator[str]:
    trials = None if found.exact else found.trials
    for rates in found.baskets:
        yield from _basket(f"{place}.baskets[{rates.basket}]", rates, trials)
    for rule in RULES:
        yield from _decisions(place, found, rule)
    outside = [rates.outside_interval or 0.0 for rates in found.baskets]
    yield from _in_any_basket(place, found, "any_outside", outside)
    if found.mean_size is not None:
        yield from follow(place, found, mean_size=sum(r.mean_size or 0.0 for r in found.baskets))


def _decisions(place: str, found: Characteristics, rule: str) -> Iterator[str]:
    nulls = [rates.null or 0.0 for rates in found.baskets]
    errors, powers = (
        [getattr(rates, f"{rule}{key}") for rates in found.baskets]
        for key in ("type_i_error", "power")
    )
    wrong = [null * (rate or 0) for null, rate in zip(nulls, errors, strict=True)]
    right = [(1 - null) * (rate or 0) for null, rate in zip(nulls, powers, strict=True)]
    family_wise = getattr(found, key := f"{rule}family_wise_error")
    if all(rate is None for rate in errors):
        yield from follow(place, found, **{key: None})
    yield from _in_any_basket(place, found, key, wrong)
    # Format 1 has none of the rest.
    if getattr(found, key := f"{rule}any_true_success") is not None:
        yield from _in_any_basket(place, found, key, right)
    if getattr(found, key := f"{rule}correct_decisions") is not None:
        yield from follow(place, found, **{key: sum(nulls) - sum(wrong) + sum(right)})
    if (rate := getattr(found, key := f"{rule}false_discovery_rate")) is not None:
        yield from between(f"{place}.{key}", rate, sum(wrong) / len(wrong), family_wise)


def _in_any_basket(
    place: str, found: Characteristics, key: str, shares: list[float]
) -> Iterator[str]:
    yield from between(f"{place}.{key}", getattr(found, key) or 0.0, max(shares), sum(shares))
    yield from _share(place, found, key, None if found.exact else found.trials)


def _basket(place: str, rates: BasketRates, trials: int | None) -> Iterator[str]:
    for key in _SHARES if rates.truth is None else _SHARES[1:]:  # a fixed truth is null or is not
        yield from _share(place, rates, key, trials)
    if rates.below_interval is not None and rates.above_interval is not None:
        yield from follow(
            place, rates, outside_interval=rates.below_interval + rates.above_interval
        )
    for side in ("below", "above"):
        if (testable := getattr(rates, f"could_fall_{side}")) is not None:
            key = f"{side}_interval"
            yield from between(f"{place}.{key}", getattr(rates, key), 0.0, testable)
    for rule in RULES if rates.null is not None else ():
        null = rates.null or 0.0
        wrong, right = (getattr(rates, f"{rule}{key}") for key in ("type_i_error", "power"))
        met = None if wrong is right is None else null * (wrong or 0) + (1 - null) * (right or 0)
        yield from follow(place, rates, **{f"{rule}success": met})
    if rates.bias is not None and rates.rmse is not None:
        yield from between(f"{place}.bias", rates.bias, -rates.rmse, rates.rmse)
    if rates.stopped_futility is not None and rates.stopped_efficacy is not None:
        yield from _stops(place, rates, rates.stopped_futility, rates.stopped_efficacy, trials)


def _stops(
    place: str, rates: BasketRates, futility: float, efficacy: float, trials: int | None
) -> Iterator[str]:
    yield from each_of(f"{place}.looks", rates.looks, "look", range(1, len(rates.looks) + 1))
    for key in _STOPS:
        yield from follow(place, rates, **{key: sum(getattr(look, key) for look in rates.looks)})
        for look in rates.looks:
            yield from _share(f"{place}.looks[{look.look}]", look, key, trials)
    for rule in RULES:
        if (success := getattr(rates, f"{rule}success")) is not None:
            yield from between(f"{place}.{rule}success", success, efficacy, 1 - futility)
    stopped = futility + efficacy
    # A basket that closed with no patients has no bias, so the two parts would not add up to it.
    for key in ("coverage", "bias") if rates.closed_early is None else ("coverage",):
        early, late = (getattr(rates, f"{key}_if_{group}") for group in ("stopped", "not_stopped"))
        if early is not None and late is not None:
            yield from follow(place, rates, **{key: stopped * early + (1 - stopped) * late})


def _share(
    place: str, record: Characteristics | BasketRates | LookRates, key: str, trials: int | None
) -> Iterator[str]:
    """A whole number of trials, with the binomial error. At 0 or 1, that of one trial more.

    An exact rate has no `trials`.
    """
    if (share := getattr(record, key)) is not None and trials is not None:
        yield from follow(place, record, **{key: round(share * trials) / trials})
        rarer = max(min(share, 1 - share), 1 / (trials + 1))
        error = math.sqrt(rarer * (1 - rarer) / trials)
        yield from equal(f"{place}.mcse.{key}", record.mcse[key], error)


def _calibration(
    wanted: Calibration, rule: CalibratedRule, own: Sequence[Characteristics]
) -> Iterator[str]:
    place, rates = f"calibration[{rule.model}]", [e.calibrated_family_wise_error for e in own]
    if wanted.control == "per_basket":
        rates = [basket.calibrated_type_i_error for each in own for basket in each.baskets]
    confirmed = max((rate for rate in rates if rate is not None), default=None)
    yield from follow(place, rule, confirmed_rate=confirmed)
    yield from between(f"{place}.searched_rate", rule.searched_rate or 0.0, 0, wanted.error_rate)
