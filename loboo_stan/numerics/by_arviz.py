"""All that ArviZ computes. It is slow to load, so a command leaves it to its second process."""

import numpy as np

from loboo_stan.numerics.arrays import Floats
from loboo_stan.processes import second


def preload() -> None:
    second.preload("scipy.special")
    second.preload("arviz_stats.base")


def worst_convergence(series: Floats) -> Floats:
    """The largest R-hat, and the smallest bulk and tail ESS, of series of chains by draws."""
    return second.call(_worst_convergence, series)


def pareto_smoothed(log_likelihood: Floats) -> tuple[Floats, float] | None:
    """PSIS log weights for its reciprocal, and their Pareto k. None if the largest are tied."""
    return second.call(_pareto_smoothed, log_likelihood)


def _worst_convergence(series: Floats) -> Floats:
    from arviz_stats.base import array_stats

    rhat, bulk = array_stats.rhat(series), array_stats.ess(series, method="bulk")
    tail = array_stats.ess(series, method="tail", prob=(0.05, 0.95))
    return np.array([np.max(rhat), np.min(bulk), np.min(tail)])


def _pareto_smoothed(log_likelihood: Floats) -> tuple[Floats, float] | None:
    from arviz_stats.base import array_stats

    try:
        with np.errstate(all="ignore"):
            log_weights, k = array_stats.psislw(log_likelihood)  # it negates its argument itself
    except ValueError:
        return None
    return log_weights, float(k)
