"""The log-concave integrands whose integrals give the probabilities of counts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import special

from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats, Ints
from loboo_stan.numerics.concave import find_mode, log_integral


def stirling_remainder(count: Floats) -> Floats:
    """log(count!) less Stirling's formula. Likelihoods built on it keep their digits at 1e12."""
    exact = special.gammaln(count + 1) - (count + 0.5) * np.log(count) + count - LOG_ROOT_2PI
    return np.where(count < 100, exact, (1 - 1 / (30 * count * count)) / (12 * count))


@dataclass(frozen=True)
class Curve(ABC):
    """Log likelihoods of counts in `eta`, one a column of `table`. Row 0 lies near the peak."""

    table: Floats

    @abstractmethod
    def log(self, x: Floats) -> Floats: ...

    @abstractmethod
    def slopes(self, x: Floats) -> tuple[Floats, Floats]: ...

    def take(self, index: Ints) -> Self:
        if self.table.shape[1] == 1:  # one curve serves the whole array
            return self
        return replace(self, table=self.table.take(index, axis=1))


class FormulaCurve(Curve):
    @classmethod
    def of(cls, outcome: Floats, size: Floats) -> Self:
        return cls(_table(cls, outcome.astype(float).tobytes(), size.astype(float).tobytes()))

    @staticmethod
    @abstractmethod
    def tabulate(outcome: Floats, size: Floats) -> Floats: ...


@lru_cache(maxsize=128)
def _table(curve: type[FormulaCurve], outcome: bytes, size: bytes) -> Floats:
    """The same few baskets are asked for again and again."""
    return curve.tabulate(np.frombuffer(outcome), np.frombuffer(size))


@dataclass(frozen=True)
class TimesNormal:
    """A curve times a normal density, less the density's constant."""

    curve: Curve
    mean: Floats
    precision: Floats

    def log(self, x: Floats) -> Floats:
        total, square = self.curve.log(x), x - self.mean
        square *= square
        square *= self.precision / 2
        total -= square
        return total

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        slope, information = self.curve.slopes(x)
        return slope - (x - self.mean) * self.precision, information + self.precision

    def take(self, index: Ints) -> "TimesNormal":
        return TimesNormal(self.curve.take(index), self.mean[index], self.precision[index])

    def mode(self) -> tuple[Floats, Floats]:
        anchor = self.curve.table[0]
        slope, information = self.curve.slopes(anchor)
        guess = anchor + (slope + (self.mean - anchor) * self.precision) / (
            information + self.precision
        )
        with np.errstate(over="ignore"):
            furthest = self.mean + self.curve.slopes(self.mean)[0] / self.precision
        # Forty below its anchor, even a curve without a peak is flat.
        low = np.maximum(np.minimum(self.mean, furthest), np.minimum(self.mean, anchor) - 40)
        high = np.minimum(np.maximum(self.mean, furthest), np.maximum(self.mean, anchor) + 40)
        return find_mode(self, np.clip(guess, low, high), low, high)

    def log_expectation(self) -> Floats:
        return log_integral(self, *self.mode()) + 0.5 * np.log(self.precision) - LOG_ROOT_2PI


@dataclass(frozen=True)
class TimesProbit:
    """A curve times Phi((x - mean) * rate); the rate may be negative."""

    curve: Curve
    mean: Floats
    rate: Floats

    def log(self, x: Floats) -> Floats:
        return self.curve.log(x) + special.log_ndtr((x - self.mean) * self.rate)

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        slope, information = self.curve.slopes(x)
        z = (x - self.mean) * self.rate
        hazard = np.sqrt(2 / np.pi) / special.erfcx(z * -np.sqrt(0.5))
        curvature = np.where(z < -1e3, 1.0, hazard * (hazard + z))
        return slope + hazard * self.rate, information + curvature * self.rate**2 + 1e-300

    def take(self, index: Ints) -> "TimesProbit":
        return TimesProbit(self.curve.take(index), self.mean[index], self.rate[index])

    def log_integral(self, normal_mode: Floats) -> Floats:
        """`normal_mode` is the mode with a normal density in the probit's place."""
        anchor = self.curve.table[0]
        start = np.where((normal_mode - anchor) * self.rate > 0, normal_mode, anchor)
        return log_integral(self, *find_mode(self, start, start - 10, start + 10))
