"""Numbers as clinical tables print them: half away from zero, and no zero that misleads."""

import math
import statistics
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, ROUND_UP, Context, Decimal

from loboo_stan.numerics.arrays import UNBOUNDED

MISSING = "n/a"
_WIDE = Context(prec=1000, rounding=ROUND_HALF_UP)
_PLAIN_POWERS = range(-3, 6)
"""Powers of ten that are written without an exponent."""


def _decimal(value: float) -> Decimal:
    # By way of its shortest text, so that 2.675 is a tie although its double lies just below.
    return Decimal(repr(float(value)))


def fixed(value: float, decimals: int) -> str:
    """A value that would print as 0.000 is shown as a bound, and -0.00 as 0.00."""
    step = Decimal(1).scaleb(-decimals)
    rounded = _WIDE.quantize(_decimal(value), step)
    if rounded or decimals < 3:
        return f"{rounded:zf}"
    return "0" if value == 0 else f"<{step:f}" if value > 0 else f">-{step:f}"


def significant(value: float | None, digits: int = 3, rounding: str = ROUND_HALF_UP) -> str:
    if value is None:
        return MISSING
    if value == 0:
        return "0"
    if abs(value) == UNBOUNDED:
        return "inf" if value > 0 else "-inf"
    rounded = Context(prec=digits, rounding=rounding).plus(_decimal(value))
    power = rounded.adjusted()
    if power in _PLAIN_POWERS or 0 <= power < digits:
        return f"{rounded:.{max(0, digits - 1 - power)}f}"
    return f"{rounded.scaleb(-power):.{digits - 1}f}e{power}"


def probability(value: float | None) -> str:
    if value is None:
        return MISSING
    if value < 0.001:
        return "<0.001"
    return ">0.999" if 0.999 < value < 1 else fixed(value, 3)


def share(value: float | None) -> str:
    """A probability or weight whose 0 is a true 0, and not a tail too small to hold."""
    return "0" if value == 0 else probability(value)


def score(value: float | None) -> str:
    """For numbers without units, such as log scores and standardised differences."""
    if value is None:
        return MISSING
    return fixed(value, 2) if abs(value) < 1e7 else significant(value, 4)


def whole(value: float | None) -> str:
    if value is None:
        return MISSING
    return fixed(value, 0) if abs(value) < 1e13 else significant(value)


def given(value: float) -> str:
    """A number from the plan or the data, which has no numerical error."""
    context = Context(prec=15 if value == int(value) else 10, rounding=ROUND_HALF_UP)
    return significant(value, len(context.normalize(_decimal(value)).as_tuple().digits))


def percent(level: float) -> str:
    return f"{given(100 * level)}%"


def error(value: float) -> str:
    """One digit, rounded up so that it covers the error."""
    return significant(value, 1, ROUND_UP)


def with_error(text: str, value: float | None) -> str:
    """For a sentence. An error below a tenth of the last digit printed is left unsaid."""
    if not value or text in (MISSING, "inf", "-inf"):
        return text
    last_digit = Decimal(1).scaleb(int(Decimal(text.lstrip("<>")).as_tuple().exponent))
    return text if 10 * value < last_digit else f"{text} (numerical error {error(value)})"


def measure(value: float | None, spread: float, uncertainty: float = 0.0) -> str:
    """A value in the outcome's units, down to the third digit of its statistical spread.

    At most one digit beyond the first that its numerical `uncertainty` affects is kept.
    """
    if value is None:
        return MISSING
    spread = max(spread, 10 * uncertainty)
    if spread == 0 or abs(value) == UNBOUNDED:
        return significant(value)
    power, own_power = _decimal(spread).adjusted(), _decimal(value).adjusted()
    if value and own_power - power > 9:
        return significant(value)
    if power in _PLAIN_POWERS:
        return fixed(value, max(0, 2 - power))
    if value and -2 <= own_power - power < 0:  # 0.20e-6 beside 2.20e-6, where 2.0e-7 would mislead
        return f"{fixed(float(_decimal(value).scaleb(-power)), 2)}e{power}"
    return significant(value, max(2, own_power - power + 3))


def spread_of(lower: float, middle: float, upper: float) -> float:
    """An interval's width, unless one long arm would leave no digits for the short one."""
    width, arm = upper - lower, min(middle - lower, upper - middle)
    return min(width, max(1.0, 4 * arm))


def aligned(spreads: Sequence[float]) -> list[float]:
    """Give rows of like spread the same number of decimals."""
    typical = statistics.median_low([spread for spread in spreads if spread > 0] or [0.0])
    return [
        typical if not own or math.isclose(own, typical, rel_tol=0.95) else own for own in spreads
    ]
