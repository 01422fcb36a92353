"""Simulated rates and means in print: with the digits that the trials support, or with errors."""

import math
from dataclasses import dataclass

from loboo_stan.report import digits, rounding
from loboo_stan.report.columns import Estimated

FINEST_RATE = 0.001
TRIALS_FOR_DECIMALS = 9_900
LARGEST_UNSAID = 0.0025
"""A larger numerical error would leave an exact rate without its units."""
ROUNDING_ALONE = 1e-6
"""A relative standard error this small comes of trials that all gave the same value."""


@dataclass(frozen=True)
class Number:
    value: float
    error: float
    exact: bool
    """The error is numerical, and not that of a simulation."""

    @classmethod
    def of(cls, record: Estimated, field: str, exact: bool) -> "Number | None":
        value = getattr(record, field)
        return None if value is None else cls(value, record.mcse.get(field, 0.0), exact)


def rate(number: Number) -> str:
    """A whole percentage, with a decimal if the standard error is no more than that decimal."""
    if number.exact and number.error > LARGEST_UNSAID:
        return f"{rounding.whole(100 * number.value)}% ± {math.ceil(100 * number.error)}"
    if number.exact:
        return digits.percent(number.value, number.error, 1) + "%"
    # Decimals for the very smallest rates alone would set 0.2% beside <1%.
    variance = number.value * (1 - number.value)
    fine = number.error <= FINEST_RATE and variance >= TRIALS_FOR_DECIMALS * number.error**2
    return digits.percent(number.value, 0.0, int(fine)) + "%"


def amount(number: Number) -> str:
    """A simulated mean is a whole number, unless that would leave it one digit."""
    if number.exact or not number.value:
        return digits.significant(number.value, number.error, 3)
    return digits.to_power(number.value, 0.0, min(math.floor(math.log10(abs(number.value))) - 1, 0))


def rate_with_error(number: Number) -> str:
    if number.exact or number.value in (0, 1):
        return rate(number)
    error = max(100 * number.error, 0.01)
    decimals = 1 if error >= 0.05 else 2
    return f"{rounding.fixed(100 * number.value, decimals)}% ({rounding.fixed(error, decimals)})"


def with_error(number: Number, times: float = 1.0) -> str:
    """Down to the first digit of the standard error."""
    value, error = times * number.value, times * number.error
    if number.exact or error <= ROUNDING_ALONE * abs(value):
        return digits.by_spread(value, error, max(abs(value), 0.01 * times))
    printed = rounding.significant(error, 1)
    return f"{digits.to_power(value, 0.0, math.floor(math.log10(float(printed))))} ({printed})"
