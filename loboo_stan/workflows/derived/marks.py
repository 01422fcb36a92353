"""The marks of one held-out check and of one decision, from the numbers beside them."""

import math
from collections.abc import Iterator
from itertools import accumulate

from loboo_stan.baskets import Baskets
from loboo_stan.checks import rules
from loboo_stan.checks.testable import outcomes_under_looks, place_of, with_sides
from loboo_stan.endpoints import Endpoint
from loboo_stan.model.design import FinalRule
from loboo_stan.numerics.estimates import ERRORS_THAT_COULD_MOVE
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.predictions.distribution import CONTINUOUS_LEVELS, FIXED_LEVELS
from loboo_stan.records.held_out import END_SIZES, BasketCheck, CountProbabilities, Quantiles
from loboo_stan.records.posterior import BasketDecision
from loboo_stan.records.sensitivity import BasketUnderPrior
from loboo_stan.records.stopping import Stop
from loboo_stan.workflows.derived.rules import between, equal, follow, follow_within_error


def of_decision(
    place: str,
    rule: FinalRule | None,
    decision: BasketDecision | None,
    data: Baskets,
    row: int,
    stopped: Stop | None,
) -> Iterator[str]:
    if rule is None or decision is None:
        yield from equal(f"whether {place} exists", decision is not None, rule is not None)
        return
    chance, error = decision.probability, decision.mcse["probability"]
    threshold = None if rule.threshold is None else float(rule.threshold[row])
    yield from follow(
        place, decision, basket=data.labels[row], threshold=threshold, stopped=stopped
    )
    yield from equal(f"whether {place}.probability exists", chance is None, threshold is None)
    if chance is not None or threshold is None:
        met, uncertain = rules.decision(rule, row, data.outcome[row], stopped, chance, error)
        yield from follow(place, decision, met=met, uncertain=uncertain)


def of_tail(place: str, plan: Plan, check: BasketCheck | BasketUnderPrior) -> Iterator[str]:
    two_sided = min(1.0, 2 * min(check.p_lower, check.p_upper))
    tails = {"lower": check.p_lower, "upper": check.p_upper, "two_sided": two_sided}
    return follow(place, check, tail_probability=tails[plan.checks.tail])


def of_check(place: str, plan: Plan, check: BasketCheck, discrete: bool) -> Iterator[str]:
    observed, interval = check.observed, plan.checks.interval
    yield from follow(
        place,
        check,
        checked=check.size > 0 or observed > 0,
        position=rules.position(*(place_of(check, end) for end in ("observed", "lower", "upper"))),
        interval_probability=check.cdf_at_upper - check.cdf_below_lower,
        p_below=1 - check.p_upper if check.p_below > 1e-6 else check.p_below,
        discrepancy=(observed - check.mean) / check.sd
        if check.mean is not None and check.sd
        else None,
    )
    yield from of_tail(place, plan, check)
    if check.sd is not None and check.variance_shared is not None:
        parts = check.variance_sampling, check.variance_between, check.variance_shared
        yield from follow_within_error(place, check, sd=math.sqrt(sum(p or 0 for p in parts)))
    for end, level in (("lower", (1 - interval) / 2), ("upper", (1 + interval) / 2)):
        open_ended = end == "lower" and endpoint_of(plan).censored(check.size)
        yield from _of_end(place, check, end, 0.0 if open_ended else level, discrete)
    if isinstance(check.distribution, CountProbabilities):
        yield from _of_distribution(place, check, check.distribution)
    elif isinstance(check.distribution, Quantiles):
        levels = FIXED_LEVELS if discrete else CONTINUOUS_LEVELS
        yield from follow(f"{place}.distribution", check.distribution, levels=list(levels))


def of_sides(place: str, check: BasketCheck, endpoint: Endpoint) -> Iterator[str]:
    found = with_sides(check, endpoint)
    sides = {side: getattr(found, side) for side in ("testable_below", "testable_above")}
    return follow(place, check, **sides)


def of_exchangeable_part(
    place: str, plan: Plan, check: BasketCheck, endpoint: Endpoint
) -> Iterator[str]:
    """`check` has the part's values in place of its own."""
    position = rules.position(*(place_of(check, end) for end in ("observed", "lower", "upper")))
    yield from follow(place, check, position=position)
    yield from of_tail(place, plan, check)
    yield from of_sides(place, check, endpoint)
    if not outcomes_under_looks(check):
        yield from follow(place, check, **dict.fromkeys(END_SIZES))
    for end in ("lower", "upper"):
        error = check.mcse[end]
        crossing = bool(rules.could_cross(check.observed, getattr(check, end), error))
        uncertain = error > 0 if endpoint.discrete else crossing
        yield from follow(place, check, **{f"{end}_uncertain": uncertain})


def _of_end(
    place: str, check: BasketCheck, end: str, level: float, discrete: bool
) -> Iterator[str]:
    keys = f"cdf_below_{end}", f"cdf_at_{end}"
    below, at = (getattr(check, key) for key in keys)
    if discrete:
        error = max(check.mcse[key] for key in keys)
        uncertain = min(level - below, at - level) <= ERRORS_THAT_COULD_MOVE * error
    else:
        uncertain = bool(rules.could_cross(check.observed, getattr(check, end), check.mcse[end]))
    yield from follow(place, check, **{f"{end}_uncertain": uncertain})
    yield from between(f"{place}.{keys[0]}", below, 0, level)
    yield from between(f"{place}.{keys[1]}", at, level, 1)


def _of_distribution(place: str, check: BasketCheck, counts: CountProbabilities) -> Iterator[str]:
    below = [0.0, *accumulate(counts.probabilities)]
    yield from equal(f"{place}.distribution.beyond", counts.beyond, 1 - below[-1], allowance=1e-5)
    for end in ("lower", "upper"):
        count = int(place_of(check, end))
        cumulative = {f"cdf_below_{end}": below[count], f"cdf_at_{end}": below[count + 1]}
        for key, value in cumulative.items():
            yield from equal(
                f"{place}.{key}", getattr(check, key), value, "", 1e-5 + check.mcse[key]
            )
    median = next(count for count, reached in enumerate(below[1:]) if reached >= 0.5)
    if counts.responders is not None:
        allowance = 5 * check.mcse["median"]
        yield from equal(
            f"the rank of {place}.median", place_of(check, "median"), median, "", allowance
        )
    else:
        yield from follow_within_error(place, check, median=median)
