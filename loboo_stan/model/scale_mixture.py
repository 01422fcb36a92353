"""A Student-t distribution as a mixture of normals, by the trapezoid rule in log precision."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from loboo_stan.numerics.arrays import Floats, log_sum

BULK_LEFT_OUT = 1e-8


@dataclass(frozen=True)
class ScaleMixture:
    """From the narrowest normal to a very wide one."""

    factor: Floats
    log_weight: Floats
    log_remaining: Floats
    """The total weight from each component on."""

    def first(self, count: int) -> "ScaleMixture":
        return ScaleMixture(
            self.factor[:count], self.log_weight[:count], self.log_remaining[:count]
        )


@lru_cache
def all_scales(df: float | None) -> ScaleMixture:
    """Out to the smallest weight that a double holds. With no `df`, the normal itself."""
    if df is None:
        return ScaleMixture(np.ones(1), np.zeros(1), np.zeros(1))
    shape = df / 2
    step = min(0.55, 0.7 / np.sqrt(shape + 0.5))  # 0.7 sd of the log precision
    log_precision = np.arange(5.0, -200.0, -step)
    log_weight = shape * (log_precision - np.expm1(log_precision))
    kept = log_weight > np.where(log_precision > 0, -20.0, -750.0)
    log_weight = log_weight[kept] - log_sum(log_weight[kept])
    remaining = np.logaddexp.accumulate(log_weight[::-1])[::-1]
    return ScaleMixture(np.exp(-log_precision[kept] / 2), log_weight, remaining)


@lru_cache
def bulk_scales(df: float | None) -> ScaleMixture:
    """All but `BULK_LEFT_OUT`. The widest is stretched so that the variance stays exact."""
    every = all_scales(df)
    bulk = every.first(int((every.log_remaining > np.log(BULK_LEFT_OUT)).sum()))
    if df is None or df <= 2:
        return bulk
    weight, factor = np.exp(bulk.log_weight), bulk.factor.copy()
    missing = max(df / (df - 2) - weight @ factor**2, 0.0)
    factor[-1] = np.sqrt(factor[-1] ** 2 + missing / weight[-1])
    return ScaleMixture(factor, bulk.log_weight, bulk.log_remaining)
