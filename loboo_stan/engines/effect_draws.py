"""Independent draws of all training baskets' effects together, from a posterior's points."""

import numpy as np

from loboo_stan.endpoints.counts import NEGLIGIBLE_SD, CountEndpoint
from loboo_stan.endpoints.integrands import Curve, TimesNormal
from loboo_stan.endpoints.time_to_event import TimeToEvent
from loboo_stan.engines.basket_effect import components
from loboo_stan.engines.posterior import Posterior
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats

FURTHEST = 35.0
"""On a count's link scale. Beyond it, nothing happens or everything does."""


def draw_effects(posterior: Posterior, rng: np.random.Generator, count: int) -> Floats:
    """One row a draw: a point by its weight, then each effect given the point and its own data."""
    training, points, endpoint = posterior.fold.training, posterior.points, posterior.model.endpoint
    weights = posterior.weights.values
    at = rng.choice(len(points), count, p=weights / weights.sum())
    shift = np.zeros((count, points.coefficients.shape[1]))
    if points.covariance is not None and shift.size:
        root = np.linalg.cholesky(points.covariance)[at]
        shift = (root @ rng.standard_normal((*shift.shape, 1)))[..., 0]
    found = np.empty((count, len(training.known)))
    for j in range(len(training.known)):
        basket = training.take([j])
        outcome, size, offset = basket.outcome[0], basket.known.size[0], basket.known.offset[0]
        prior, log_marginal, log_weight = components(posterior, j, slice(None))
        pick = (log_weight[:, at] + rng.gumbel(size=(len(log_weight), count))).argmax(axis=0), at
        mean, sd = offset + prior.mean[pick] + shift @ basket.known.design[0], prior.sd[pick]
        if isinstance(endpoint, CountEndpoint | TimeToEvent):
            curve = endpoint.given(basket.known.control).curve(basket.outcome, basket.known.size)
            likelihood = posterior.model.likelihood(basket)
            own = likelihood.own_estimate
            log_mass = log_marginal[pick] + (curve.log(offset + own) - likelihood.log(own))
            eta = _given_data(rng, curve if basket.informative[0] else None, mean, sd, log_mass)
        else:
            share = sd**2 / (sd**2 + size**2)
            eta = rng.normal(mean + share * (outcome - mean), np.sqrt(share) * size)
        found[:, j] = eta - offset
    return found


def _given_data(
    rng: np.random.Generator, curve: Curve | None, mean: Floats, sd: Floats, log_mass: Floats
) -> Floats:
    """From a normal times the likelihood, which is log-concave, by rejection (Devroye 1984)."""
    eta = rng.normal(mean, sd)
    left = np.flatnonzero((sd > NEGLIGIBLE_SD * np.maximum(np.abs(mean), 1.0)) & bool(curve))
    if curve is not None and len(left):
        density = TimesNormal(curve, mean[left], sd[left] ** -2.0)
        mode = density.mode()[0]
        top = density.log(mode)
        width = np.exp(log_mass[left] + LOG_ROOT_2PI - top) * sd[left]
    while len(left):
        # The envelope is min(1, exp(1 - |x|)), in widths about the mode.
        flat, side = rng.random((2, len(left))) < 0.5
        beyond = np.where(flat, 0.0, rng.exponential(size=len(left)))
        x = np.where(flat, rng.random(len(left)), 1 + beyond)
        eta[left] = mode + np.where(side, x, -x) * width
        with np.errstate(over="ignore", invalid="ignore"):
            kept = density.log(eta[left]) - top + beyond > -rng.exponential(size=len(left))
        again = np.flatnonzero(~kept)
        left, density = left[again], density.take(again)
        mode, top, width = mode[again], top[again], width[again]
    return np.clip(eta, -FURTHEST, FURTHEST)
