"""Every number that Stan's fits gave, beside the same number from quadrature."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from loboo_stan.numerics.arrays import Floats
from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.diagnostics import Difference
from loboo_stan.records.held_out import (
    ApproachCheck,
    BasketCheck,
    CountProbabilities,
    ExchangeableCheck,
)
from loboo_stan.records.new_baskets import PredictedOutcome
from loboo_stan.records.posterior import FullFit
from loboo_stan.records.sensitivity import Influence

MOST_ERRORS = 6.0
ROUNDING = 1e-9
PROBABILITY_FLOOR = 0.001
TAIL_FLOOR = 0.02
SCORE_FLOOR = 0.01
LOCATION_FLOOR = 0.005
MOMENT_FLOOR = 0.02
SAMPLE_SIZE_FLOOR = 0.1
FLOORS = {
    "a probability": f"{PROBABILITY_FLOOR}",
    "a tail probability": f"{TAIL_FLOOR:.0%} of itself, up to {2 * PROBABILITY_FLOOR}",
    "a log score": f"{SCORE_FLOOR}",
    "a quantile": f"{LOCATION_FLOOR:.1%} of its interval's width, or one count",
    "a mean or standard deviation": f"{MOMENT_FLOOR:.0%} of the standard deviation",
    "an effective sample size": f"{SAMPLE_SIZE_FLOOR:.0%} of itself",
}
"""Differences that are allowed however small the errors are."""

_TAILS = ("p_below", "p_lower", "p_upper", "tail_probability")
_AT_THE_ENDS = ("interval_probability", "cdf_", "expected_outside")

Pair = tuple[str, Any, Any]
"""A subject, with Stan's record of it and quadrature's."""


def differences(
    stan: ModelResults,
    exact: ModelResults,
    influence: tuple[Sequence[Influence], Sequence[Influence]] = ((), ()),
) -> list[Difference]:
    """A value that quadrature gave on both sides, by standing in, is left out."""
    pairs = [*_held_out(stan, exact), *_full_fit(stan.full_fit, exact.full_fit)]
    pairs += _new_baskets(stan, exact)
    for ours, theirs in zip(*influence, strict=True):
        subject = f"{ours.basket} without {ours.dropped}"
        pairs += [(subject, ours, theirs), (subject, ours.decision, theirs.decision)]
    same_ends = all(map(_same_ends, stan.baskets, exact.baskets))
    found = [each for pair in pairs for each in _fields(*pair, same_ends)]
    scores = {each.basket: each for each in exact.baskets} | {g.group: g for g in exact.groups}
    for each in stan.psis:  # the scores that were not refitted are approximate by design
        if each.refit is not None and not stan.baskets:
            other = scores[each.fold]
            values = each.refit, other.log_score, each.mcse["refit"], other.mcse["log_score"]
            found.append(_compared(each.fold, "log_score", *values, SCORE_FLOOR))
    found += _worst_of_lists(stan, exact)
    return [each for each in found if each.stan != each.quadrature]


def _held_out(stan: ModelResults, exact: ModelResults) -> Iterator[Pair]:
    if not stan.baskets:
        return
    yield "the model", stan, exact
    yield "the model", stan.coverage, exact.coverage
    yield from ((a.basket, a, b) for a, b in zip(stan.baskets, exact.baskets, strict=True))
    yield from ((a.group, a, b) for a, b in zip(stan.groups, exact.groups, strict=True))
    parts = zip(stan.exchangeable_part, exact.exchangeable_part, strict=True)
    yield from ((f"{a.basket} as exchangeable", a, b) for a, b in parts)
    for a, b in zip(stan.approaches, exact.approaches, strict=True):
        yield f"{a.basket} in sample", a.in_sample, b.in_sample
        if stan.kfold is not None:
            yield f"{a.basket} held out alone", a.held_out, b.held_out
            yield f"{a.basket} in K-fold", a.kfold, b.kfold
    if stan.kfold is not None and exact.kfold is not None:
        yield "K-fold", stan.kfold, exact.kfold
        both = zip(stan.kfold.partitions, exact.kfold.partitions, strict=True)
        yield from ((f"K-fold partition {k}", *pair) for k, pair in enumerate(both, start=1))


def _full_fit(ours: FullFit | None, theirs: FullFit | None) -> Iterator[Pair]:
    if ours is None or theirs is None:
        return
    for name in ("mu", "tau", "new_theta", "new_effect", "typical"):
        yield name, getattr(ours, name), getattr(theirs, name)
    yield from ((name, each, theirs.coefficients[name]) for name, each in ours.coefficients.items())
    kinds = {"theta": "theta", "effects": "effect", "exchangeable": "exchangeability"}
    for name, kind in (kinds | {"decisions": "decision"}).items():
        both = zip(getattr(ours, name), getattr(theirs, name), strict=True)
        yield from ((f"{kind} of {a.basket}", a, b) for a, b in both)


def _new_baskets(stan: ModelResults, exact: ModelResults) -> Iterator[Pair]:
    for ours, theirs in zip(stan.new_baskets, exact.new_baskets, strict=True):
        name = f"new basket {ours.basket}"
        yield name, ours, theirs
        for part in ("theta", "effect", "outcome"):
            yield f"{part} of {name}", getattr(ours, part), getattr(theirs, part)


def _is_count(record: Any) -> bool:
    of_outcome = BasketCheck | ApproachCheck | ExchangeableCheck | PredictedOutcome
    return isinstance(record, of_outcome) and record.lower % 1 == record.upper % 1 == 0


def _same_ends(ours: BasketCheck, theirs: BasketCheck) -> bool:
    ends = ("lower", "upper", "lower_size", "upper_size")
    return not _is_count(ours) or all(getattr(ours, e) == getattr(theirs, e) for e in ends)


def _fields(subject: str, ours: Any, theirs: Any, same_ends: bool) -> Iterator[Difference]:
    """Each field that has an error. Where a count's end is within its error of another count,
    what is read off at that end differs for a reason that the end's own line shows."""
    if isinstance(ours, BasketCheck):
        same_ends = _same_ends(ours, theirs)
    counts = _is_count(ours)
    if isinstance(ours, PredictedOutcome):
        same_ends = not counts or (ours.lower, ours.upper) == (theirs.lower, theirs.upper)
    for name, error in getattr(ours, "mcse", {}).items():
        values = getattr(ours, name), getattr(theirs, name)
        if None not in values and (same_ends or not name.startswith(_AT_THE_ENDS)):
            yield _compared(
                subject, name, *values, error, theirs.mcse[name], _floor(name, theirs, counts)
            )


def _floor(name: str, record: Any, counts: bool) -> float:
    value = getattr(record, name)
    if name in _TAILS:
        return min(TAIL_FLOOR * value, 2 * PROBABILITY_FLOOR) + 1e-290
    if name == "probability" or name.startswith(_AT_THE_ENDS):
        return PROBABILITY_FLOOR
    if name.startswith(("ess", "borrowed")):
        return SAMPLE_SIZE_FLOOR * value + 0.01
    if name == "discrepancy":
        return MOMENT_FLOOR * (1 + abs(value))
    if isinstance(record, Influence):
        return LOCATION_FLOOR * (abs(record.median) + abs(record.change))
    if name in ("lower", "median", "upper"):
        # A count changes by a whole one, however narrowly its probability passes the level.
        return max(LOCATION_FLOOR * (record.upper - record.lower), float(counts))
    if name.startswith("variance_") and record.sd is not None:
        return 2 * MOMENT_FLOOR * record.sd**2
    if name.startswith("variance_"):
        return 2 * MOMENT_FLOOR * value
    if name in ("mean", "sd") and hasattr(record, "upper"):
        return MOMENT_FLOOR * (record.sd or max(record.upper - record.lower, abs(value)))
    return SCORE_FLOOR


def largest_gap(gaps: Floats, rounding: float) -> int:
    """Or the first, if all are within `rounding`: every system then chooses the same one."""
    return int(np.where(np.abs(gaps) <= rounding, 0, np.abs(gaps)).argmax())


def _worst_of_lists(stan: ModelResults, exact: ModelResults) -> Iterator[Difference]:
    """Of each count's probabilities, the one that differs most."""
    for a, b in zip(stan.baskets, exact.baskets, strict=False):
        ours, theirs = a.distribution, b.distribution
        if isinstance(ours, CountProbabilities) and isinstance(theirs, CountProbabilities):
            rows = list(
                zip(ours.probabilities, theirs.probabilities, ours.mcse, theirs.mcse, strict=False)
            )
            worst = rows[largest_gap(np.array([row[0] - row[1] for row in rows]), ROUNDING)]
            yield _compared(a.basket, "count_probability", *worst, PROBABILITY_FLOOR)


def _compared(
    subject: str, quantity: str, stan: float, exact: float, error: float, other: float, floor: float
) -> Difference:
    gap, both = stan - exact, math.hypot(error, other)
    disagrees = not abs(gap) <= max(MOST_ERRORS * both, floor)
    return Difference(
        subject, quantity, stan, exact, error, gap / both if both else None, disagrees
    )
