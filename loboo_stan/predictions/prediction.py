"""A held-out basket's predictive distribution. No function here can see its outcome."""

import math
from dataclasses import dataclass

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.fits.components import Components
from loboo_stan.fits.fit import Fit
from loboo_stan.fits.points import Points
from loboo_stan.folds.masking import Known, Observed
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.numerics.weights import Weights
from loboo_stan.predictions.distribution import Distribution, distribution
from loboo_stan.predictions.moments import Moments, mean_outcome_moments

VARIANCE_ERROR_AIMED_AT = 0.03
END_ERROR_AIMED_AT = 0.012
"""As a share of the interval's width. A long, thin tail makes an end hard to place."""


@dataclass(frozen=True)
class Prediction:
    """A moment that does not exist is None."""

    distribution: Distribution
    mean: Estimate | None
    sampling: Estimate | None
    between: Estimate | None
    shared: Estimate | None

    @property
    def sd(self) -> Estimate | None:
        if self.sampling is None or self.between is None or self.shared is None:
            return None
        return (self.sampling + self.between + self.shared).sqrt()


def predict(fit: Fit, basket: Known, interval: float) -> Prediction:
    endpoint, size = fit.hierarchy.endpoint, float(basket.size[0])
    found = _distribution(fit, basket, interval)
    if size == 0:
        return Prediction(found, Estimate(0.0), Estimate(0.0), Estimate(0.0), Estimate(0.0))
    moments, exists = existing_moments(fit, basket, endpoint, size**2 * endpoint.conjugate)
    mean, variance = moments.mean, moments.between + moments.shared
    spread = variance.value if exists > 1 else 0.0
    factor, sampling = endpoint.outcome_moments(size, mean.value if exists else 0.0, spread)

    def scaled(estimate: Estimate, power: int) -> Estimate | None:
        by = factor**power
        return estimate.mapped(estimate.value * by, by) if exists >= power else None

    noise = None
    if exists or endpoint.conjugate:
        # It is linear in the variance, and at most quadratic in the mean.
        step = 1e-6 * abs(mean.value) or 1.0
        by_mean = (endpoint.outcome_moments(size, mean.value + step, spread)[1] - sampling) / step
        noise = Estimate(sampling)
        if by_mean and exists:
            noise += mean.mapped(0.0, by_mean)
        if spread:
            less = endpoint.outcome_moments(size, mean.value, 0.0)[1]
            noise += variance.mapped(0.0, (sampling - less) / spread)
    return Prediction(
        found, scaled(mean, 1), noise, scaled(moments.between, 2), scaled(moments.shared, 2)
    )


def _distribution(fit: Fit, basket: Known, interval: float) -> Distribution:
    hierarchy, size, offset = fit.hierarchy, float(basket.size[0]), float(basket.offset[0])

    def over(points: Points, weights: Weights) -> Distribution:
        parts = Components.of(hierarchy, basket, points)
        mixture = parts.flattened(weights, offset)
        return distribution(hierarchy.endpoint, size, mixture, interval)

    found = over(fit.points, fit.weights)
    lower, upper = found.lower, found.upper
    allowed = max(
        END_ERROR_AIMED_AT * (upper.value - lower.value), 0.5 * hierarchy.endpoint.discrete
    )
    if not fit.weights.sampled or max(lower.error, upper.error) <= allowed:
        return found

    def beyond_ends(points: Points) -> Floats:
        ends = [Observed(basket, np.array([end.value])) for end in (lower, upper)]
        tails = [
            hierarchy.log_tail(end, points, up) for end, up in zip(ends, (False, True), strict=True)
        ]
        return np.vstack([*tails, np.zeros(len(points))])

    return over(*fit.for_tails(beyond_ends))


def existing_moments(
    fit: Fit, basket: Known, endpoint: Endpoint, noise: float = 0.0
) -> tuple[Moments, int]:
    """Moments of a basket's mean outcome under `endpoint`'s link, and how many of them exist.
    A known sampling variance, `noise`, lessens the precision that they need."""
    design, weight = basket.design[0], basket.weight[0]
    exists = sum(
        fit.finite.of_mean_outcome(endpoint.growth, design, weight, order) for order in (1, 2)
    )
    offset = float(basket.offset[0])

    def over(points: Points, weights: Weights) -> Moments:
        return mean_outcome_moments(
            endpoint, Components.of(fit.hierarchy, basket, points), weights, offset
        )

    def squared_distance(points: Points) -> Floats:
        parts = Components.of(fit.hierarchy, basket, points)
        each = endpoint.mean_moments(offset + parts.mean.ravel(), parts.sd.ravel(), np.zeros(1))
        squares = ((each[0] - found.mean.value) ** 2 + each[1] ** 2).reshape(parts.mean.shape)
        return np.log([np.exp(parts.log_share[:, 0]) @ squares + 1e-300, np.ones(len(points))])

    found = over(*fit.for_moments())
    variance = found.between + found.shared
    # A variance can rest on a few draws: of a large tau, or a high rate when nobody responds.
    rough = exists == 2 and variance.error > VARIANCE_ERROR_AIMED_AT * (variance.value + noise)
    if rough and endpoint.growth != "exponential":  # those are always followed out
        found = over(*fit.for_tails(squared_distance))
    needed = [found.mean, found.between + found.shared][:exists]
    if not all(math.isfinite(each.value + each.error) for each in needed):
        raise UnresolvedError("a predictive moment is too large to hold")
    return found, exists
