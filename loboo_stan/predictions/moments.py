"""The predictive mean, and the variance split by its three sources."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Known
from loboo_stan.model.points import Points
from loboo_stan.model.structure import Components
from loboo_stan.numerics.arrays import Floats, carrying
from loboo_stan.numerics.chebyshev import Interpolant
from loboo_stan.numerics.condensing import condensed
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.weights import ERROR_FLOOR, Weights

LOGISTIC_NOISE = 0.25
"""A rate and its square change little over the root of this."""
FEWEST_INTERPOLATED = 25_000
WIDEST_SCALE = 16.0
"""Of a Student-t's variances, the largest that has much weight."""


class MeanOutcome(Hashable, Protocol):
    """A function of the value on the link scale, such as an endpoint's inverse link."""

    @property
    def growth(self) -> str: ...
    def mean_moments(self, mean: Floats, sd: Floats, log_root: Floats) -> tuple[Floats, Floats]: ...


@dataclass(frozen=True)
class Moments:
    """Of a basket's mean outcome."""

    mean: Estimate
    between: Estimate
    """The expected variance given the shared parameters."""
    shared: Estimate
    """The variance of the expectation given them."""


def bounded_effect(
    posterior: Posterior, basket: Known, noise: float = LOGISTIC_NOISE
) -> tuple[Components, Weights]:
    """An unseen effect on as few points as the moments of a bounded function need, if that is as
    smooth as a probability with this much `noise`."""
    structure, kept = posterior.model.structure, carrying(posterior.weights.log)
    points, weights = posterior.points.take(kept), posterior.weights.take(kept)
    if points.covariance is None and not weights.fewest:  # a program's draws have no centres
        terms = np.arange(len(points)), np.ones(len(points)), points.tau**2
        widest = 1.0 if structure.effects_df is None else WIDEST_SCALE
        matrix, centre, tau = condensed(
            weights, terms, points.centre(basket.design)[0], noise, widest
        )
        if len(tau) < len(points):
            points, basket = Points(tau, centre[:, None]), replace(basket, design=np.ones((1, 1)))
            weights = replace(weights, log=np.zeros(len(tau)), batch=matrix)
    return structure.effect(basket, points), weights


def mean_outcome_moments(
    endpoint: MeanOutcome, effect: Components, weights: Weights, offset: float
) -> Moments:
    """Everything is carried times the root of its point's weight, so that nothing overflows."""
    mean, sd, extra = offset + effect.mean, effect.sd, effect.centre_variance + 0 * effect.sd
    if endpoint.growth != "linear" and extra.any():  # it cannot be added after the link
        sd, extra = np.sqrt(sd**2 + extra), 0 * extra
    log_root = weights.log / 2 + 0 * mean
    share, root = np.exp(effect.log_share), np.exp(weights.log / 2)
    share = share / share.sum()

    def summed(terms: Floats, magnitude: float | None = None) -> Estimate:
        value, deviations = weights.total(weights.by_batch(terms))
        return Estimate.of(weights, value, deviations, value if magnitude is None else magnitude)

    with np.errstate(over="ignore", invalid="ignore"):  # in moments that do not exist
        found = _of_normals(endpoint, mean.ravel(), sd.ravel(), log_root.ravel())
        first, spread = (values.reshape(mean.shape) for values in found)
        given = (share * first).sum(axis=0)
        weighted = root * given
        if endpoint.growth == "exponential":  # the mean can exist where its square overflows
            weighted = (share * endpoint.mean_moments(mean, sd, 2 * log_root)[0]).sum(axis=0)
        average = summed(weighted)
        between = summed((share * (spread**2 + (first - given) ** 2)).sum(axis=0))
        shared = summed(
            (given - root * average.value) ** 2 + weights.values * (share * extra).sum(axis=0)
        )
    between, shared = between.clipped(0, math.inf), shared.clipped(0, math.inf)
    if math.isfinite(both := between.value + shared.value):
        shared += Estimate(0.0, bound=5 * ERROR_FLOOR * math.sqrt(shared.value) * math.sqrt(both))
    if endpoint.growth == "linear":  # where zero lies is no measure of precision
        average = summed(weighted, math.sqrt(min(between.value + shared.value, average.value**2)))
    if not effect.sd.any() and len(share) == 1:  # exactly, not to within rounding
        between, shared = Estimate(0.0), shared + between if sd.any() else shared
    if len(weights.log) == 1 and not effect.centre_variance.any():
        shared = Estimate(0.0)
    return Moments(average, between, shared)


def _of_normals(endpoint: MeanOutcome, mean: Floats, sd: Floats, log_root: Floats) -> Floats:
    """A bounded function's moments are slow under wide normals, so many are interpolated."""
    wide = sd > 1
    if endpoint.growth != "bounded" or wide.sum() < FEWEST_INTERPOLATED:
        return np.stack(endpoint.mean_moments(mean, sd, log_root))
    found = np.empty((2, len(mean)))
    found[:, ~wide] = endpoint.mean_moments(mean[~wide], sd[~wide], log_root[~wide])
    for which in range(2):
        log = _wide_log_moment(endpoint, which)(mean[wide], sd[wide] - 1)
        found[which, wide] = np.exp(log + log_root[wide])
    return found


@lru_cache(maxsize=4)
def _wide_log_moment(endpoint: MeanOutcome, which: int) -> Interpolant:
    """Of the mean, or the sd, as a function of a normal's mean and of its sd less 1."""

    def exact(mean: Floats, beyond: Floats) -> Floats:
        mean, sd = np.broadcast_arrays(mean, 1 + beyond)
        found = endpoint.mean_moments(mean.ravel(), sd.ravel(), np.zeros(1))[which]
        return np.log(np.maximum(found, 1e-300)).reshape(mean.shape)

    return Interpolant(exact, 0.0, 2.0)


def plain_moments(
    values: Floats, weights: Weights, extra: Floats | float = 0.0
) -> tuple[Estimate, Estimate]:
    """The mean and sd of a quantity whose mean and variance at each point are given."""
    with np.errstate(over="ignore", invalid="ignore"):
        mean, deviations = weights.average(values)
        variance, spread = weights.average((values - mean) ** 2 + extra)
        return (
            Estimate.of(weights, mean, deviations, np.sqrt(variance)),
            Estimate.of(weights, variance, spread, variance).sqrt(),
        )
