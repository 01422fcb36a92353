"""A held-out basket's predictive distribution. No function here can see its outcome."""

import math
from dataclasses import dataclass

from loboo_stan.endpoints import Endpoint
from loboo_stan.fits.components import Components
from loboo_stan.fits.fit import Fit
from loboo_stan.folds.masking import Known
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.predictions.distribution import Distribution, distribution
from loboo_stan.predictions.moments import Moments, mean_outcome_moments

LIGHTEST = 3e-10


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
    hierarchy, endpoint = fit.hierarchy, fit.hierarchy.endpoint
    size, offset = float(basket.size[0]), float(basket.offset[0])
    parts = Components.of(hierarchy, basket, fit.points)
    lightest = LIGHTEST * min(1.0, 1000 / parts.mean.size)
    found = distribution(endpoint, size, parts.flattened(fit.weights, offset, lightest), interval)
    if size == 0:
        return Prediction(found, Estimate(0.0), Estimate(0.0), Estimate(0.0), Estimate(0.0))
    moments, exists = existing_moments(fit, basket, endpoint)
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


def existing_moments(fit: Fit, basket: Known, endpoint: Endpoint) -> tuple[Moments, int]:
    """The moments of a basket's mean outcome under `endpoint`'s link, and up to which order they exist."""
    design, weight = basket.design[0], basket.weight[0]
    exists = sum(
        fit.finite.of_mean_outcome(endpoint.growth, design, weight, order) for order in (1, 2)
    )
    points, weights = fit.for_moments()
    parts = Components.of(fit.hierarchy, basket, points)
    found = mean_outcome_moments(endpoint, parts, weights, float(basket.offset[0]))
    needed = [found.mean, found.between + found.shared][:exists]
    if not all(math.isfinite(each.value + each.error) for each in needed):
        raise UnresolvedError("a predictive moment is too large to hold")
    return found, exists
