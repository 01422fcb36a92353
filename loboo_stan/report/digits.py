"""Numbers for the body of a report, where a digit is printed only if it is right."""

import math
from collections.abc import Callable
from functools import lru_cache

from loboo_stan.numerics.arrays import UNBOUNDED
from loboo_stan.numerics.estimates import ERRORS_THAT_COULD_MOVE, UNKNOWN_ERROR
from loboo_stan.report import rounding
from loboo_stan.report.columns import Estimated

PROMISE = (
    "Every number is right to within one in its last digit: digits that the error of the "
    "computation could change by more are left out, or else the number is marked ~."
)
INFINITY = "∞"
UNSUPPORTED = "?"
"""The draws are too few where it matters for any digit to be trusted."""
_PLAIN = range(-5, 4)
"""The powers of ten of a last digit that need no exponent."""
Printer = Callable[[float, float], str]
"""From a value and its numerical error."""


def of(record: Estimated | None, field: str, printer: Printer) -> str:
    value = None if record is None else getattr(record, field)
    if record is None or value is None:
        return rounding.MISSING
    error = record.mcse.get(field, 0.0)
    return UNSUPPORTED if error >= UNKNOWN_ERROR else printer(value, error)


def _last_power(wanted: int, error: float) -> int:
    """Of the last digit that is kept. Rounding takes half of that digit, and the error the rest."""
    if not error:
        return wanted
    return max(wanted, math.ceil(math.log10(2 * ERRORS_THAT_COULD_MOVE * error)))


def _power(value: float) -> int:
    return math.floor(math.log10(abs(value)) + 1e-12) if value else 0


def to_power(value: float, error: float, power: int) -> str:
    """Down to the digit worth 10^`power`, or as near to it as the error allows."""
    if abs(value) >= UNBOUNDED:
        return "-" * (value < 0) + INFINITY
    last = _last_power(power if power > 3 else min(power, 0), error)
    rounded = round(value, -last) if last > 0 else value
    if last in _PLAIN and _power(value) - last < 12:
        return rounding.fixed(rounded, max(0, -last))
    kept = _power(value) - last + 1
    return rounding.significant(value, min(kept, 12)) if kept > 0 else _roughly(value)


def _roughly(value: float) -> str:
    """Where not even the first digit is sure."""
    return "~" * bool(value) + rounding.significant(value, 1)


@lru_cache(maxsize=2**15)  # a figure, a table and a sentence print the same values
def by_spread(value: float, error: float, spread: float) -> str:
    """Down to the third digit of the value's statistical spread, and with that one's exponent."""
    last = _last_power(_power(spread or value) - 2, error)
    if last in _PLAIN or abs(value) >= UNBOUNDED:
        return to_power(value, error, _power(spread or value) - 2)
    return rounding.measure(value, float(f"1e{last + 2}"))


def significant(value: float, error: float, count: int = 2) -> str:
    if not 0 < abs(value) < UNBOUNDED:
        return to_power(value, 0.0, 0)
    kept = _power(value) - _last_power(_power(value) - count + 1, error) + 1
    return rounding.significant(value, kept) if kept > 0 else _roughly(value)


def amount(value: float, error: float, more: int = 0) -> str:
    """Two digits below 1 and three above it, so that ratios near 1 have like decimals."""
    if not value or _last_power(_power(value), error) > _power(value):
        return _roughly(value)
    return to_power(value, error, _power(value) - 1 - (value >= 1) - more)


def percent(value: float, error: float, decimals: int = 0) -> str:
    """Without the sign. Only a true 0 or 1 is printed as 0 or 100."""
    if value in (0, 1) and not error:
        return f"{100 * value:.0f}"
    last = _last_power(-decimals, 100 * error)
    if last > 0:  # 34 to the nearest ten would be read as 30
        return "~" + rounding.fixed(100 * value, 0)
    step = 10.0**last
    if 100 * value < step / 2:
        return "<" + to_power(step, 0.0, last)
    if 100 * value >= 100 - step / 2:
        return ">" + to_power(100 - step, 0.0, last)
    return to_power(100 * value, 100 * error, -decimals)


def probability(value: float, error: float, decimals: int = 3) -> str:
    last = min(_last_power(-decimals, error), -1)
    step = 10.0**last
    if value < step:
        return "<" + rounding.fixed(step, -last)
    return (
        ">" + rounding.fixed(1 - step, -last) if value > 1 - step else rounding.fixed(value, -last)
    )


def weight(value: float, error: float) -> str:
    """Rounded to whole numbers, weights would not sum to 1."""
    if _last_power(-2, error) >= 0:
        return "~" + rounding.fixed(value, 1)
    return to_power(value, error, -2)


def p_value(value: float, error: float) -> str:
    """As journals print one: two decimals, and three where it is small."""
    return "1" if value == 1 else probability(value, error, 3 if value < 0.0995 else 2)


def stated_p(check: Estimated) -> str:
    text = of(check, "tail_probability", p_value)
    return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


def against(cut_off: float | None) -> Printer:
    """For a probability, with the digits that show on which side of the cut-off it lies."""

    def printer(value: float, error: float) -> str:
        gap = 1.0 if cut_off is None else abs(value - cut_off)
        return probability(value, error, min(max(3, -_power(2 * gap)), 6))

    return printer


def score(value: float, error: float) -> str:
    return to_power(value, error, max(-2, _power(value) - 6))
