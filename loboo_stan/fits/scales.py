"""A Student-t basket effect, as a mixture of normal ones of different scales."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from loboo_stan.numerics.arrays import Floats, log_sum


@dataclass(frozen=True)
class Scales:
    """Trapezoid nodes in log precision, from the narrowest normal to a very wide one."""

    factor: Floats
    log_weight: Floats
    log_remaining: Floats
    """The total weight from each node on."""

    def first(self, count: int) -> "Scales":
        return Scales(self.factor[:count], self.log_weight[:count], self.log_remaining[:count])


@lru_cache
def scales(df: float | None) -> Scales:
    if df is None:
        return Scales(np.ones(1), np.zeros(1), np.zeros(1))
    shape = df / 2
    step = min(0.55, 0.75 / np.sqrt(shape + 0.5))
    log_precision = np.arange(5.0, -200.0, -step)
    log_weight = shape * (log_precision - np.expm1(log_precision))
    kept = log_weight > np.where(log_precision > 0, -20.0, -750.0)
    log_weight = log_weight[kept] - log_sum(log_weight[kept])
    remaining = np.logaddexp.accumulate(log_weight[::-1])[::-1]
    return Scales(np.exp(-log_precision[kept] / 2), log_weight, remaining)


@lru_cache
def bulk_scales(df: float | None) -> Scales:
    """All but 1e-8 of the weight. The widest is stretched so that the variance stays exact."""
    every = scales(df)
    bulk = every.first(int((every.log_remaining > np.log(1e-8)).sum()))
    if df is None or df <= 2:
        return bulk
    weight, factor = np.exp(bulk.log_weight), bulk.factor.copy()
    missing = max(df / (df - 2) - weight @ factor**2, 0.0)
    factor[-1] = np.sqrt(factor[-1] ** 2 + missing / weight[-1])
    return Scales(factor, bulk.log_weight, bulk.log_remaining)
