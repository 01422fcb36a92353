"""The prior on `tau`, as a density over an unbounded coordinate.

The coordinate is log(tau), except under a uniform prior, where it is the logit of the position
between the bounds. stan_models/include/priors.stanfunctions holds the same definitions.
"""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import special

from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import priors

LARGEST_LOG_TAU = 230.0
"""Beyond about 1e100, squares and products of `tau` overflow."""


class Family(IntEnum):
    FIXED = 0
    HALF_NORMAL = 1
    HALF_STUDENT_T = 2
    UNIFORM = 3
    LOGNORMAL = 4
    GAMMA = 5
    INVERSE_GAMMA = 6


@dataclass(frozen=True)
class Spread:
    """A prior on tau ** `power`. `shape` and `scale` hold the bounds of a uniform prior, and the
    sdlog and meanlog of a lognormal."""

    family: Family
    shape: float
    scale: float
    power: int = 1

    @classmethod
    def of(cls, stated: priors.Priors) -> "Spread":
        power = 1 if stated.tau_squared is None else 2
        match stated.tau or stated.tau_squared:
            case priors.Fixed(value=value):
                return cls(Family.FIXED, 0.0, value, power)
            case priors.HalfNormal(scale=scale):
                return cls(Family.HALF_NORMAL, 0.0, scale, power)
            case priors.HalfCauchy(scale=scale):
                return cls(Family.HALF_STUDENT_T, 1.0, scale, power)
            case priors.HalfStudentT(df=df, scale=scale):
                return cls(Family.HALF_STUDENT_T, df, scale, power)
            case priors.Exponential(rate=rate):
                return cls(Family.GAMMA, 1.0, 1 / rate, power)
            case priors.Uniform(lower=lower, upper=upper):
                return cls(Family.UNIFORM, lower, upper, power)
            case priors.Lognormal(meanlog=meanlog, sdlog=sdlog):
                return cls(Family.LOGNORMAL, sdlog, meanlog, power)
            case priors.Gamma(shape=shape, rate=rate):
                return cls(Family.GAMMA, shape, 1 / rate, power)
            case priors.InverseGamma(shape=shape, scale=scale):
                return cls(Family.INVERSE_GAMMA, shape, scale, power)
        return cls(Family.FIXED, 0.0, 0.0)

    @property
    def fixed(self) -> bool:
        return self.family is Family.FIXED

    @property
    def absent(self) -> bool:
        return self.fixed and self.scale == 0

    @property
    def mode(self) -> float:
        """The coordinate at which the density peaks."""
        match self.family:
            case Family.FIXED | Family.UNIFORM:
                return 0.0
            case Family.LOGNORMAL:
                return self.scale / self.power
            case Family.GAMMA:
                return math.log(self.scale * self.shape) / self.power
            case Family.INVERSE_GAMMA:
                return math.log(self.scale / self.shape) / self.power
        return math.log(self.scale) / self.power

    @property
    def landmarks(self) -> list[float]:
        """The mode, and the wall of a gamma or inverse gamma, which a small shape puts far off."""
        if self.family in (Family.GAMMA, Family.INVERSE_GAMMA) and self.shape < 1:
            return [self.mode, math.log(self.scale) / self.power]
        return [self.mode]

    @property
    def steepness(self) -> int:
        """2 if the density ends like exp(-tau ** 4), twice as steeply as any likelihood does."""
        return self.power if self.family is Family.HALF_NORMAL else 1

    def near(self, tau: float) -> float:
        """Roughly the coordinate of `tau`, or the nearest that matters."""
        if self.family is Family.UNIFORM:
            return min(self.power * math.log(tau) - math.log(self.scale - self.shape), 0.0)
        return math.log(tau)

    def tau(self, coordinate: Floats) -> Floats:
        if self.fixed:
            return np.full_like(coordinate, self.scale ** (1 / self.power))
        if self.family is Family.UNIFORM:
            between = self.shape + (self.scale - self.shape) * special.expit(coordinate)
            return between ** (1 / self.power)
        return np.exp(np.minimum(coordinate, LARGEST_LOG_TAU + 50))

    def log_density(self, coordinate: Floats) -> Floats:
        """Up to a constant."""
        if self.fixed:
            return np.zeros_like(coordinate)
        if self.family is Family.UNIFORM:
            return special.log_expit(coordinate) + special.log_expit(-coordinate)
        if self.family is Family.LOGNORMAL:
            return -0.5 * ((self.power * coordinate - self.scale) / self.shape) ** 2
        u = self.power * coordinate - math.log(self.scale)
        match self.family:
            case Family.HALF_NORMAL:
                return u - 0.5 * np.exp(np.minimum(2 * u, 600.0))
            case Family.HALF_STUDENT_T:
                return u - (self.shape + 1) / 2 * np.logaddexp(0, 2 * u - math.log(self.shape))
            case Family.INVERSE_GAMMA:
                u = -u
        return self.shape * u - np.exp(np.minimum(u, 600.0))

    def cdf(self, tau: Floats) -> Floats:
        x = np.maximum(tau**self.power, 1e-300)
        match self.family:
            case Family.HALF_NORMAL:
                return special.erf(x / self.scale / math.sqrt(2))
            case Family.HALF_STUDENT_T:
                return 2 * special.stdtr(self.shape, x / self.scale) - 1
            case Family.UNIFORM:
                return np.clip((x - self.shape) / (self.scale - self.shape), 0, 1)
            case Family.LOGNORMAL:
                return special.ndtr((np.log(x) - self.scale) / self.shape)
            case Family.GAMMA:
                return np.where(tau > 0, special.gammainc(self.shape, x / self.scale), 0.0)
            case Family.INVERSE_GAMMA:
                return special.gammaincc(
                    self.shape, self.scale / np.maximum(x, self.scale * 1e-300)
                )
        return (x >= self.scale).astype(float)

    @property
    def tail_index(self) -> float:
        """`a`, where the density of `tau` falls like tau ** -(a + 1)."""
        heavy = self.family in (Family.HALF_STUDENT_T, Family.INVERSE_GAMMA)
        return self.power * self.shape if heavy else math.inf

    @property
    def gaussian_tail(self) -> tuple[float, float]:
        """`c` and `q`, where the density of `tau` falls like tau ** q * exp(-c * tau ** 2)."""
        match self.family, self.power:
            case (Family.FIXED | Family.UNIFORM, _) | (Family.HALF_NORMAL, 2):
                return math.inf, 0.0
            case Family.HALF_NORMAL, 1:
                return 0.5 / self.scale**2, 0.0
            case Family.GAMMA, 2:
                return 1 / self.scale, 2 * self.shape - 1
        return 0.0, 0.0
