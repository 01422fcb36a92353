"""Pareto-smoothed importance sampling from the full fit, through ArviZ."""

import math
from dataclasses import dataclass

import numpy as np

from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.by_arviz import pareto_smoothed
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
    if np.ptp(log_likelihood) < 1e-12:  # the shared parameters do not matter, so this is exact
        return Smoothed(Estimate(float(log_likelihood[0])), None, reliable=True)
    log_weights, k = pareto_smoothed(log_likelihood) or (log_likelihood, math.nan)
    if not (np.isfinite(k) and np.isfinite(log_weights).all()):
        return Smoothed(None, None, reliable=False)
    weights = draws.like(log_weights, draws.batch)
    score = Estimate.log_average(weights, log_likelihood)
    return Smoothed(score, k, reliable=k <= largest_k)
