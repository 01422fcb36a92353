"""Pareto-smoothed importance sampling from the full fit, through ArviZ."""

import math
from dataclasses import dataclass

import numpy as np

from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.weights import Weights


def largest_reliable_k(draws: int) -> float:
    """Vehtari et al. (2024): fewer draws support a lighter tail only."""
    return round(min(1 - 1 / math.log10(draws), 0.7), 2)


@dataclass(frozen=True)
class Smoothed:
    log_score: Estimate | None
    pareto_k: float | None
    reliable: bool


def smoothed_score(log_likelihood: Floats, draws: Weights, largest_k: float) -> Smoothed:
    """`log_likelihood` is a fold's, with its effects integrated out, at each full-data draw."""
    from arviz_stats.base import array_stats

    if np.ptp(log_likelihood) < 1e-12:  # the shared parameters do not matter, so this is exact
        return Smoothed(Estimate(float(log_likelihood[0])), None, reliable=True)
    try:
        with np.errstate(all="ignore"):
            log_weights, k = array_stats.psislw(log_likelihood)  # it negates its argument itself
    except ValueError:  # the largest weights are tied
        return Smoothed(None, None, reliable=False)
    if not (np.isfinite(k) and np.isfinite(log_weights).all()):
        return Smoothed(None, None, reliable=False)
    weights = draws.like(log_weights, draws.batch)
    score = Estimate.log_average(weights, log_likelihood)
    return Smoothed(score, float(k), reliable=bool(k <= largest_k))
