"""Stan's numbers beside those of quadrature, which shares no fitting code with it."""

import math
from collections.abc import Iterator

from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.diagnostics import Difference
from loboo_stan.records.held_out import BasketCheck
from loboo_stan.records.posterior import FullFit, Summary

MOST_ERRORS = 6.0
SCORE_FLOOR = 0.01
TAIL_FLOOR = 0.02
"""As a share of the tail."""
MEDIAN_FLOOR = 0.005
"""As a share of the interval's width."""


def differences(stan: ModelResults, exact: ModelResults) -> list[Difference]:
    found: list[Difference] = []
    for ours, theirs in zip(stan.baskets, exact.baskets, strict=False):
        if ours.checked:
            found += _of_basket(ours, theirs)
    joint = {group.group: group for group in exact.groups}
    for group in stan.groups:
        found.append(_difference(group.group, "log_score", group, joint[group.group], SCORE_FLOOR))
    if not stan.baskets:  # scores from importance sampling are approximate by design
        scores = {each.basket: each for each in exact.baskets} | joint
        for each in stan.psis:
            if each.refit is not None:
                other = scores[each.fold]
                errors = each.mcse["refit"], other.mcse["log_score"]
                found.append(
                    _compared(
                        each.fold, "log_score", each.refit, other.log_score, *errors, SCORE_FLOOR
                    )
                )
    if stan.full_fit is not None and exact.full_fit is not None:
        found += _of_full_fit(stan.full_fit, exact.full_fit)
    return found


def _of_basket(ours: BasketCheck, theirs: BasketCheck) -> Iterator[Difference]:
    yield _difference(ours.basket, "log_score", ours, theirs, SCORE_FLOOR)
    tail = "p_lower" if theirs.p_lower < theirs.p_upper else "p_upper"
    yield _difference(ours.basket, tail, ours, theirs, TAIL_FLOOR * getattr(theirs, tail) + 1e-290)
    # This rests on the fold's own draws alone, where the two above also lean on the full fit.
    if theirs.distribution is None:
        floor = MEDIAN_FLOOR * (theirs.upper - theirs.lower)
        yield _difference(ours.basket, "median", ours, theirs, floor)
    elif ours.mean is not None and ours.sd is not None and theirs.sd is not None:
        yield _difference(ours.basket, "mean", ours, theirs, 4 * MEDIAN_FLOOR * theirs.sd)


def _of_full_fit(ours: FullFit, theirs: FullFit) -> Iterator[Difference]:
    pairs = [("mu", ours.mu, theirs.mu), ("tau", ours.tau, theirs.tau)]
    pairs += [(name, each, theirs.coefficients[name]) for name, each in ours.coefficients.items()]
    pairs += [(f"theta of {a.basket}", a, b) for a, b in zip(ours.theta, theirs.theta, strict=True)]
    for name, first, second in pairs:
        if (
            isinstance(first, Summary)
            and isinstance(second, Summary)
            and second.upper > second.lower
        ):
            floor = MEDIAN_FLOOR * (second.upper - second.lower)
            yield _difference(name, "median", first, second, floor)


def _difference(
    subject: str, quantity: str, ours: object, theirs: object, floor: float
) -> Difference:
    values = [getattr(record, quantity) for record in (ours, theirs)]
    errors = [vars(record)["mcse"][quantity] for record in (ours, theirs)]
    return _compared(subject, quantity, values[0], values[1], errors[0], errors[1], floor)


def _compared(
    subject: str, quantity: str, stan: float, exact: float, error: float, other: float, floor: float
) -> Difference:
    gap = stan - exact
    disagrees = abs(gap) > max(MOST_ERRORS * math.hypot(error, other), floor)
    return Difference(
        subject, quantity, stan, exact, error, gap / error if error else None, disagrees
    )
