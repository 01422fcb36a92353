"""Quantiles of a time at risk whose log hazard is a mixture of normals."""

import math

import numpy as np
from scipy import special

from loboo_stan.endpoints.time_to_event import TimeToEvent
from loboo_stan.numerics.arrays import UNBOUNDED, Floats, standard_normal_density
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.mixtures import NormalMixture, smoothing_error
from loboo_stan.predictions.quantiles import Quantile

TOLERANCE = 2e-4
"""On the probit scale. The step that follows leaves about its square."""
_FURTHEST = math.log(UNBOUNDED)


def time_quantiles(mixture: NormalMixture, events: float, levels: Floats) -> list[Quantile]:
    """Until the last of `events`, or until the first if there is none. By the secant method on the
    probit scale, within a bracket, from the quantiles that a log-normal time would have."""
    weights, shape, goal = mixture.weights, max(events, 1.0), special.ndtri(levels)
    sd = np.sqrt(mixture.sd**2 + special.polygamma(1, shape))
    rough = NormalMixture(weights, special.digamma(shape) - mixture.mean, sd)
    start, density = rough.quantile(levels, 1e-3)
    x, slope = np.clip(start, -_FURTHEST, _FURTHEST), density / standard_normal_density(goal)
    low, high = np.full((2, len(x)), [[-np.inf], [np.inf]])
    before, errors, left = np.zeros((2, len(x))), np.zeros(len(x)), np.arange(len(x))
    for attempt in range(100):
        each = TimeToEvent().log_tail(np.exp(x[left, None]), shape, mixture.mean, mixture.sd, False)
        cdf, deviations = weights.average(np.exp(each).T)
        errors[left] = weights.error(deviations, np.sqrt(np.abs(cdf * (1 - cdf))) + 0.1)
        miss = goal[left] - special.ndtri(np.clip(cdf, 1e-15, 1 - 1e-15))
        if attempt:
            secant = (before[1, left] - miss) / (x[left] - before[0, left])
            slope[left] = np.where(secant > 0, secant, slope[left])
        before[:, left] = at = x[left], miss
        low[left], high[left] = np.where(miss > 0, [at[0], high[left]], [low[left], at[0]])
        step = np.clip(at[0] + miss / slope[left], -_FURTHEST, _FURTHEST)
        inside = (low[left] <= step) & (step <= high[left])
        x[left] = step
        x[left[~inside]] = (low[left[~inside]] + high[left[~inside]]) / 2
        if not len(left := left[(np.abs(miss) > TOLERANCE) & (x[left] != at[0])]):
            break
    time = np.exp(x)
    # Far out, the gaps between values of tau show in the cumulative probability.
    spread = time * (
        (errors + smoothing_error(levels)) / standard_normal_density(goal) / slope + TOLERANCE**2
    )
    rows = np.column_stack([x, time, spread, errors, levels]).tolist()
    return [
        Quantile(value, error, Estimate(level), Estimate(level), of_cdf)
        if abs(log) < _FURTHEST
        else Quantile(UNBOUNDED * (log > 0), 0.0, Estimate(level), Estimate(level))
        for log, value, error, of_cdf, level in rows
    ]
