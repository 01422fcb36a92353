"""How an endpoint's effects are shown: as percentages, as positive amounts, or as they are."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from loboo_stan.endpoints import Endpoint
from loboo_stan.numerics.arrays import UNBOUNDED
from loboo_stan.records.held_out import BasketCheck
from loboo_stan.records.posterior import Summary
from loboo_stan.report import digits, rounding
from loboo_stan.report.columns import Interval
from loboo_stan.report.document import Series
from loboo_stan.report.document.text import sentence_case

ENDS = ("median", "lower", "upper")


@dataclass(frozen=True)
class Scale:
    name: str
    percent: bool = False
    positive: bool = False
    log: bool = False

    @classmethod
    def of(cls, endpoint: Endpoint) -> "Scale":
        low, high = endpoint.mean_range
        return cls(endpoint.wording.mean, high == 1, low == 0, endpoint.log_axis)

    @property
    def unit(self) -> str:
        return "%" * self.percent

    @property
    def axis(self) -> str:
        return sentence_case(self.name) + " (%)" * self.percent + " (log scale)" * self.log

    def limits(self, rows: Iterable[Interval | None]) -> tuple[float | None, float | None]:
        high = self.percent and any(row and row.upper > 0.7 for row in rows)
        return 0.0 if self.positive and not self.log else None, 100.0 if high else None

    def plotted(self, value: float | None) -> float | None:
        if value is None or abs(value) >= UNBOUNDED:
            return value and math.copysign(math.inf, value)
        return 100 * value if self.percent else value

    def series(self, name: str, rows: Sequence[Interval | None]) -> Series:
        middle, lower, upper = (
            [self.plotted(getattr(row, end, None)) for row in rows] for end in ENDS
        )
        return Series(name, middle, lower, upper)

    def given(self, value: float) -> str:
        return rounding.percent(value) if self.percent else rounding.given(value)

    def printer(self, spread: float, about: float = 1.0) -> digits.Printer:
        """With the digits that an interval of this spread, about this value, calls for."""
        if self.percent:
            decimals = max(0, math.ceil(-math.log10(25 * spread))) if spread > 0 else 0
            return partial(digits.percent, decimals=decimals)
        if not self.positive:
            return partial(digits.by_spread, spread=spread)
        more = max(0, math.ceil(-math.log10(20 * spread / about))) if min(spread, about) > 0 else 0
        return partial(digits.amount, more=more)

    def parts(self, rows: Sequence[Summary | None]) -> list[list[str] | None]:
        """Each row's median and ends, with like rows given like digits."""
        spreads = [rounding.spread_of(r.lower, r.median, r.upper) if r else 0.0 for r in rows]
        if not self.positive or self.percent:
            spreads = rounding.aligned(spreads)
        return [
            [digits.of(row, end, self.printer(spread, row.median)) for end in ENDS] if row else None
            for row, spread in zip(rows, spreads, strict=True)
        ]

    def cells(self, rows: Sequence[Summary | None]) -> list[str]:
        return [f"{p[0]}{self.unit} ({p[1]} to {p[2]})" if p else "" for p in self.parts(rows)]

    def point(self, row: Summary) -> str:
        return self._worded(row)[0]

    def stated(self, row: Summary, interval: str) -> str:
        median, lower, upper = self._worded(row)
        return f"{median} ({interval} {lower} to {upper})"

    def _worded(self, row: Summary) -> list[str]:
        return [part + self.unit for part in self.parts([row])[0] or ()]


def exactly(median: float, lower: float, upper: float) -> Summary:
    """An interval that has no numerical error."""
    median, lower, upper = (min(float(value), UNBOUNDED) for value in (median, lower, upper))
    return Summary(None, None, median, lower, upper, {})


def transformed(row: Summary | BasketCheck, function: Callable[[float], float]) -> Summary:
    """The median and the interval under a function that rises or falls throughout."""
    found = []
    for end in ("lower", "median", "upper"):
        value, error = getattr(row, end), row.mcse.get(end, 0.0)
        low, middle, high = (
            min(float(function(value + side * error)), UNBOUNDED) for side in (-1, 0, 1)
        )
        found.append((middle, abs(high - low) / 2))
    (lower, low_error), (median, error), (upper, high_error) = sorted(found)
    errors = {"lower": low_error, "median": error, "upper": high_error}
    return Summary(None, None, median, lower, upper, errors)
