"""What is said of a held-out basket. No function here can see its outcome."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.control_arm import BinomialArms
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Known
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.predictions.distribution import Distribution
from loboo_stan.predictions.moments import (
    LOGISTIC_NOISE,
    Moments,
    bounded_effect,
    mean_outcome_moments,
)
from loboo_stan.predictions.predictive import Predictive
from loboo_stan.predictions.treated_rate import treated_rate_moments
from loboo_stan.predictions.with_looks import OutcomeTable, expected_responders

END_ERROR, MEDIAN_ERROR = 1.5e-4, 5e-4
"""Aimed at, in the cumulative probabilities that place them."""


@dataclass(frozen=True)
class Prediction:
    """A moment that does not exist is None."""

    distribution: Distribution
    mean: Estimate | None
    sampling: Estimate | None
    between: Estimate | None
    shared: Estimate | None
    absurd_tau: float | None = None

    @property
    def sd(self) -> Estimate | None:
        if self.sampling is None or self.between is None or self.shared is None:
            return None
        return (self.sampling + self.between + self.shared).sqrt()


def predict(
    posterior: Posterior, interval: float, looks: Sequence[WithLooks | None] = ()
) -> tuple[Posterior, list[Prediction]]:
    """Of each held-out basket, with the posterior on as many points as they needed."""
    held_out = posterior.fold.held_out
    baskets = [(held_out.take([j]), looks[j] if looks else None) for j in range(len(held_out))]
    return _predict(posterior, interval, baskets)


def predict_at(
    posterior: Posterior, interval: float, index: int, size: float, looks: WithLooks | None
) -> Prediction:
    """Of one held-out basket, at a size that its fold does not know."""
    basket = posterior.fold.held_out.take([index])
    posterior = posterior.resolving(size / basket.size[0])
    return _predict(posterior, interval, [(replace(basket, size=np.array([size])), looks)])[1][0]


def _predict(
    posterior: Posterior, interval: float, baskets: list[tuple[Known, WithLooks | None]]
) -> tuple[Posterior, list[Prediction]]:
    posterior, found = posterior.settled(
        lambda each: [Predictive(each, *basket).quantile(interval) for basket in baskets],
        lambda found: all(map(is_settled, found)),
    )
    return posterior, [
        with_moments(posterior, basket, each, interval)
        if looks is None
        else _with_moments_under(looks, posterior, basket, each, interval)
        for (basket, looks), each in zip(baskets, found, strict=True)
    ]


def is_settled(found: Distribution) -> bool:
    ends = max(found.lower.cdf_error, found.upper.cdf_error)
    return ends <= END_ERROR and found.median.cdf_error <= MEDIAN_ERROR


def with_moments(
    posterior: Posterior, basket: Known, found: Distribution, interval: float
) -> Prediction:
    endpoint, size = posterior.model.endpoint_for(basket), float(basket.size[0])
    if size == 0:
        moment = None if endpoint.censored(size) else Estimate(0.0)
        return Prediction(found, moment, moment, moment, moment)
    if isinstance(endpoint, BinomialArms):
        moments, of_control = treated_rate_moments(posterior, basket, endpoint.control_value)
        exists, pairs = 2, size * (size - 1)
        of_control = of_control.mapped(of_control.value * pairs, pairs)
    else:
        moments, exists = existing_moments(posterior, basket, endpoint.of_outcome)
        of_control = Estimate(0.0)
    mean, variance = moments.mean, moments.between + moments.shared
    spread = variance.value if exists > 1 else 0.0
    factor, sampling = endpoint.outcome_moments(size, mean.value if exists else 0.0, spread)

    def scaled(estimate: Estimate, power: int) -> Estimate | None:
        by = factor**power
        return estimate.mapped(estimate.value * by, by) if exists >= power else None

    noise = None
    if exists > endpoint.of_outcome.log_axis or endpoint.conjugate:  # it may need the variance
        # It is linear in the variance, and at most quadratic in the mean.
        step = 1e-6 * abs(mean.value) or 1.0
        by_mean = (endpoint.outcome_moments(size, mean.value + step, spread)[1] - sampling) / step
        noise = Estimate(sampling) + of_control
        if by_mean and exists:
            noise += mean.mapped(0.0, by_mean)
        if spread:
            less = endpoint.outcome_moments(size, mean.value, 0.0)[1]
            noise += variance.mapped(0.0, (sampling - less) / spread)
    between, shared = scaled(moments.between, 2), scaled(moments.shared, 2)
    absurd = _absurd_tau(posterior, basket, interval)
    return Prediction(found, scaled(mean, 1), noise, between, shared, absurd)


def _with_moments_under(
    looks: WithLooks, posterior: Posterior, basket: Known, found: Distribution, interval: float
) -> Prediction:
    """Of the responders in all, wherever the basket stops."""
    table = OutcomeTable.of(looks, Predictive(posterior, basket).eta)
    mean = table.expectation(1.0 * looks.responders)
    variance = table.expectation((looks.responders - mean.value) ** 2)
    effect = bounded_effect(posterior, basket, min(4 / looks.size.max(), LOGISTIC_NOISE))
    parts = mean_outcome_moments(expected_responders(looks), *effect, basket.offset[0])
    sampling = (variance - parts.between - parts.shared).clipped(0, math.inf)
    absurd = _absurd_tau(posterior, basket, interval)
    return Prediction(found, mean, sampling, parts.between, parts.shared, absurd)


def existing_moments(
    posterior: Posterior, basket: Known, endpoint: Endpoint
) -> tuple[Moments, int]:
    """Moments of a basket's mean outcome under `endpoint`'s link, and how many of them exist."""
    key = type(endpoint), basket.facts().tobytes()
    return posterior.remembered(key, lambda: _existing_moments(posterior, basket, endpoint))


def _existing_moments(
    posterior: Posterior, basket: Known, endpoint: Endpoint
) -> tuple[Moments, int]:
    if not (exists := posterior.known_moments(basket, endpoint)):
        return Moments(*[Estimate(0.0)] * 3), 0
    if endpoint.growth == "bounded":
        effect, weights = bounded_effect(posterior, basket)
    else:
        effect, weights = (
            posterior.model.structure.effect(basket, posterior.points),
            posterior.weights,
        )
    found = mean_outcome_moments(endpoint, effect, weights, float(basket.offset[0]))
    needed = [found.mean, found.between + found.shared][:exists]
    if not all(math.isfinite(each.value + each.error) for each in needed):
        if not endpoint.log_axis:
            raise UnresolvedError("a predictive moment is too large to hold")
        exists = int(math.isfinite(found.mean.value + found.mean.error))
    return found, exists


def _absurd_tau(posterior: Posterior, basket: Known, interval: float) -> float | None:
    """It rules the interval if it alone could fill half of each tail."""
    model = posterior.model
    if model.structure.tau_prior.fixed or not basket.weight[0]:
        return None
    limit, share = model.absurd_tau(posterior.fold.training), (1 - interval) / 2 / basket.weight[0]
    if posterior.weights.values @ (posterior.points.tau > limit / 3) < share / 2:
        return None
    return limit if 1 - posterior.tau_marginal().cdf(np.array([limit]))[0][0] > share else None
