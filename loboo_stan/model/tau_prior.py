"""The prior on `tau`, as a density over an unbounded coordinate.

The coordinate is log(tau), except under a uniform prior, where it is the logit of the position
between the bounds.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import priors
from loboo_stan.plan.priors import (
    Fixed,
    Gamma,
    HalfNormal,
    HalfStudentT,
    InverseGamma,
    Lognormal,
    Uniform,
)

LARGEST_LOG_TAU = 276.0
"""About 1e120. Every likelihood has reached its limit by then, so this stands for any larger
`tau`, and a square of it still fits in a double."""
LARGEST_EXPONENT = 600.0


@dataclass(frozen=True)
class TauPrior:
    """`family` is the prior of tau ** `power`."""

    family: Fixed | HalfNormal | HalfStudentT | Uniform | Lognormal | Gamma | InverseGamma
    power: int = 1

    @classmethod
    def of(cls, stated: priors.Priors) -> "TauPrior":
        power = 1 if stated.tau_squared is None else 2
        match stated.tau or stated.tau_squared:
            case None:
                return cls(Fixed.model_construct(value=0.0))
            case priors.HalfCauchy(scale=scale):
                return cls(HalfStudentT.model_construct(df=1.0, scale=scale), power)
            case priors.Exponential(rate=rate):
                return cls(Gamma.model_construct(shape=1.0, rate=rate), power)
            case family:
                return cls(family, power)

    @property
    def fixed(self) -> bool:
        return isinstance(self.family, Fixed)

    @property
    def zero(self) -> bool:
        return isinstance(self.family, Fixed) and self.family.value == 0

    @property
    def landmarks(self) -> list[float]:
        """Coordinates: the mode, then the cut-off of a gamma or inverse gamma of small shape."""
        match self.family:
            case HalfNormal(scale=scale) | HalfStudentT(scale=scale):
                logs = [math.log(scale)]
            case Lognormal(meanlog=meanlog):
                logs = [meanlog]
            case Gamma(shape=shape, rate=rate):
                logs = [math.log(shape / rate), -math.log(rate)][: 1 + (shape < 1)]
            case InverseGamma(shape=shape, scale=scale):
                logs = [math.log(scale / shape), math.log(scale)][: 1 + (shape < 1)]
            case _:
                logs = [0.0]
        return [each / self.power for each in logs]

    @property
    def steepness(self) -> int:
        """2 if the density ends like exp(-tau ** 4), twice as steeply as any likelihood does."""
        return self.power if isinstance(self.family, HalfNormal) else 1

    def near(self, tau: float) -> float:
        """Roughly the coordinate of `tau`, or the nearest that matters."""
        if isinstance(self.family, Uniform):
            width = self.family.upper - self.family.lower
            return min(self.power * math.log(tau) - math.log(width), 0.0)
        return math.log(tau)

    def tau(self, coordinate: Floats) -> Floats:
        match self.family:
            case Fixed(value=value):
                return np.full_like(coordinate, value ** (1 / self.power))
            case Uniform(lower=lower, upper=upper):
                return (lower + (upper - lower) * special.expit(coordinate)) ** (1 / self.power)
        return np.exp(np.minimum(coordinate, LARGEST_LOG_TAU))

    def coordinate(self, tau: Floats) -> Floats:
        if isinstance(self.family, Uniform):
            lower, upper = self.family.lower, self.family.upper
            position = (tau**self.power - lower) / (upper - lower)
            return special.logit(np.clip(position, 1e-300, 1 - 1e-16))
        return np.log(np.maximum(tau, 1e-300))

    def log_density(self, coordinate: Floats) -> Floats:
        """Up to a constant."""
        log_x = self.power * coordinate
        match self.family:
            case Uniform():
                return special.log_expit(coordinate) + special.log_expit(-coordinate)
            case Lognormal(meanlog=meanlog, sdlog=sdlog):
                return -0.5 * ((log_x - meanlog) / sdlog) ** 2
            case HalfNormal(scale=scale):
                return _log_gamma(2 * (log_x - math.log(scale)) - math.log(2), 0.5)
            case HalfStudentT(df=df, scale=scale):
                u = log_x - math.log(scale)
                return u - (df + 1) / 2 * np.logaddexp(0, 2 * u - math.log(df))
            case Gamma(shape=shape, rate=rate):
                return _log_gamma(log_x + math.log(rate), shape)
            case InverseGamma(shape=shape, scale=scale):
                return _log_gamma(math.log(scale) - log_x, shape)
        return np.zeros_like(coordinate)

    def cdf(self, tau: Floats) -> Floats:
        x = np.maximum(tau**self.power, 1e-300)
        match self.family:
            case HalfNormal(scale=scale):
                return special.erf(x / scale / math.sqrt(2))
            case HalfStudentT(df=df, scale=scale):
                return 2 * special.stdtr(df, x / scale) - 1
            case Uniform(lower=lower, upper=upper):
                return np.clip((x - lower) / (upper - lower), 0, 1)
            case Lognormal(meanlog=meanlog, sdlog=sdlog):
                return special.ndtr((np.log(x) - meanlog) / sdlog)
            case Gamma(shape=shape, rate=rate):
                return np.where(tau > 0, special.gammainc(shape, x * rate), 0.0)
            case InverseGamma(shape=shape, scale=scale):
                return special.gammaincc(shape, scale / np.maximum(x, scale * 1e-300))
        return (x >= self.family.value).astype(float)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            match self.family:
                case Fixed(value=value):
                    drawn = np.full(count, value)
                case HalfNormal(scale=scale):
                    drawn = scale * np.abs(rng.standard_normal(count))
                case HalfStudentT(df=df, scale=scale):
                    drawn = scale * np.abs(rng.standard_t(df, count))
                case Uniform(lower=lower, upper=upper):
                    drawn = rng.uniform(lower, upper, count)
                case Lognormal(meanlog=meanlog, sdlog=sdlog):
                    drawn = rng.lognormal(meanlog, sdlog, count)
                case Gamma(shape=shape, rate=rate):
                    drawn = rng.gamma(shape, 1 / rate, count)
                case InverseGamma(shape=shape, scale=scale):
                    drawn = scale / rng.gamma(shape, 1.0, count)
        return np.minimum(drawn ** (1 / self.power), np.exp(LARGEST_LOG_TAU))

    @property
    def tail_index(self) -> float:
        """`a`, where the density of `tau` falls like tau ** -(a + 1)."""
        match self.family:
            case HalfStudentT(df=index) | InverseGamma(shape=index):
                return self.power * index
        return math.inf

    @property
    def gaussian_tail(self) -> tuple[float, float]:
        """`c` and `q`, where the density of `tau` falls like tau ** q * exp(-c * tau ** 2)."""
        match self.family, self.power:
            case (Fixed() | Uniform(), _) | (HalfNormal(), 2):
                return math.inf, 0.0
            case HalfNormal(scale=scale), 1:
                return 0.5 / scale**2, 0.0
            case Gamma(shape=shape, rate=rate), 2:
                return rate, 2 * shape - 1
        return 0.0, 0.0


def _log_gamma(u: Floats, shape: float) -> Floats:
    """The log density of the log of a standard gamma variable."""
    return shape * u - np.exp(np.minimum(u, LARGEST_EXPONENT))
