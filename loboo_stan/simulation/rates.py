"""From a tally's sums to shares and means, each with its simulation error."""

import math
from typing import Any

from loboo_stan.numerics.estimates import Estimate, errors, value_of
from loboo_stan.plan.simulation import Hierarchy
from loboo_stan.records.simulation import BasketRates, Characteristics, TrialDiagnostics
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.tally import Tally
from loboo_stan.simulation.trials import Case


def share(count: float | None, trials: float) -> Estimate | None:
    """A share of 0 or 1 is not certain, so it gets the error that one trial more would give it."""
    if count is None or not trials:
        return None
    rarer = max(min(count, trials - count) / trials, 1 / (trials + 1))
    return Estimate(count / trials, bound=math.sqrt(rarer * (1 - rarer) / trials))


def mean(total: float, squares: float, trials: float) -> Estimate | None:
    """None too where there is no error to go with it: from one trial, or beyond a double."""
    if trials < 2 or not math.isfinite(squares):
        return None
    average = total / trials
    return Estimate(average, bound=math.sqrt(max(squares / trials - average**2, 0) / (trials - 1)))


def characteristics(design: Design, case: Case, tally: Tally) -> Characteristics:
    sums, trials = {name: values[0] for name, values in tally.sums.items()}, tally.count("fitted")
    found = {
        "family_wise_error": share(sums.get("any_wrong"), trials),
        "calibrated_family_wise_error": share(sums.get("calibrated_any_wrong"), trials),
        "any_outside": share(sums["any_outside"], trials),
        "elpd": mean(sums["elpd"], sums["elpd_squared"], trials),
        "best_elpd": mean(sums["best"], sums["best_squared"], sums["compared"]),
    }
    return Characteristics(
        trials=trials,
        failed=tally.count("failed"),
        baskets=[_basket(design, case, tally, j) for j in range(len(design.baskets.labels))],
        diagnostics=TrialDiagnostics(
            tally.count("alone"), tally.count("borderline"), float(tally.largest_error)
        ),
        **fields(found),
    )


def fields(estimates: dict[str, Estimate | None]) -> dict[str, Any]:
    """A record's values and their `mcse`."""
    return {name: value_of(each) for name, each in estimates.items()} | {
        "mcse": errors(**estimates)
    }


def _basket(design: Design, case: Case, tally: Tally, j: int) -> BasketRates:
    sums = {name: values[j] for name, values in tally.sums.items() if len(values) > 1}
    trials, truth = tally.count("fitted"), _truth(design, case, j)
    found = {"null": share(sums.get("null"), trials)}
    if truth is not None and found["null"] is not None:
        found["null"] = Estimate(found["null"].value)
    for rule in ("", "calibrated_"):
        met, wrong, null = sums.get(f"{rule}met"), sums.get(f"{rule}wrong"), sums.get("null", 0)
        right = None if met is None or wrong is None else met - wrong
        found[f"{rule}success"] = share(met, trials)
        found[f"{rule}type_i_error"] = share(wrong, null)
        found[f"{rule}power"] = share(right, trials - null)
    with_patients = trials if design.baskets.size[j] else 0
    square = mean(sums["miss_squared"], sums["miss_fourth"], with_patients)
    found |= {
        "bias": mean(sums["miss"], sums["miss_squared"], with_patients),
        "rmse": None if square is None else square.sqrt(),
        "coverage": share(sums["covered"], trials),
        "outside_interval": share(sums["below"] + sums["above"], trials),
        "below_interval": share(sums["below"], trials),
        "above_interval": share(sums["above"], trials),
    }
    return BasketRates(basket=design.baskets.labels[j], truth=truth, **fields(found))


def _truth(design: Design, case: Case, j: int) -> float | None:
    curve, stated = design.simulation.curve, design.simulation.scenarios[case.scenario]
    if case.value is not None and curve and curve.basket == design.baskets.labels[j]:
        return case.value
    if isinstance(stated, Hierarchy) and stated.tau == 0:
        return stated.center
    return stated[j] if isinstance(stated, list) else None
