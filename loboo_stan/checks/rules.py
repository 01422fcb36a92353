"""How probabilities become decisions and positions, for one trial or for arrays of many."""

from typing import Literal

import numpy as np

from loboo_stan.model.design import FinalRule
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.numerics.estimates import ERRORS_THAT_COULD_MOVE, Estimate
from loboo_stan.numerics.marginals import equal_tail_levels
from loboo_stan.predictions.predictive import Cumulative
from loboo_stan.records.stopping import Stop

Values = Floats | float


def chance_of_beating(below_threshold: Floats, better: str) -> Floats:
    below = np.clip(below_threshold, 0, 1)
    return 1 - below if better == "higher" else below


def could_cross(value: Values, bound: Values, error: Values) -> Bools:
    """Whether numerical error could put the value on the bound's other side."""
    return np.abs(np.subtract(value, bound)) < ERRORS_THAT_COULD_MOVE * error


def decision(
    rule: FinalRule,
    row: int,
    outcome: float,
    stopped: Stop | None,
    chance: float | None,
    error: float,
) -> tuple[bool, bool]:
    """Whether one basket meets the final rule, and whether numerical error could reverse that."""
    if stopped in ("futility", "efficacy"):
        return stopped == "efficacy", False
    met = rule.is_met(outcome, chance)
    if chance is None or rule.cut_off is None:  # by count, with a bound for each basket
        return bool(met[row]), False
    return bool(met), bool(could_cross(chance, rule.cut_off, error))


def position(observed: float, lower: float, upper: float) -> Literal["below", "inside", "above"]:
    return "below" if observed < lower else "above" if observed > upper else "inside"


def side(p_below: Floats, p_lower: Floats, interval: float, error: Floats) -> tuple[Ints, Bools]:
    """`position` as -1, 0 or 1 without the ends, and whether the error could change it. An end is
    the smallest value whose cumulative probability reaches its level."""
    low, _, high = equal_tail_levels(interval)
    uncertain = could_cross(p_lower, low, error) | could_cross(p_below, high, error)
    return (p_below >= high).astype(int) - (p_lower < low), uncertain


def tail_probability(tails: Cumulative, tail: str) -> Estimate:
    if tail != "two_sided":
        return tails.lower if tail == "lower" else tails.upper
    smaller = tails.smaller
    if 2 * (smaller.value - 3 * smaller.error) > 1:
        return Estimate(1.0)
    return smaller.mapped(min(1.0, 2 * smaller.value), 2.0)
