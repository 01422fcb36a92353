"""Summaries of a fit's parameters and basket effects."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.normal import Normal
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Known, Observed
from loboo_stan.model.terms import typical_basket
from loboo_stan.numerics.arrays import UNBOUNDED, Floats
from loboo_stan.numerics.drawn import Weighted
from loboo_stan.numerics.estimates import Estimate, errors, value_of
from loboo_stan.numerics.marginals import (
    Marginal,
    equal_tail_levels,
    quantiles,
)
from loboo_stan.numerics.mixtures import WIDENING_ERROR
from loboo_stan.numerics.weights import Weights
from loboo_stan.predictions.moments import plain_moments
from loboo_stan.predictions.prediction import existing_moments
from loboo_stan.records.posterior import Summary

Moments = tuple[Estimate | None, Estimate | None]
ENDS = ("lower", "median", "upper")
FAR_TAIL, MOST_IN_FAR_TAIL = 14.0, 1e-3
"""In log units below the peak, and as a share of a moment."""


@dataclass(frozen=True)
class Interval:
    """The equal-tail interval and the median, with their errors."""

    values: Floats
    errors: Floats

    @classmethod
    def of(cls, marginal: Marginal, level: float) -> "Interval":
        return cls(*quantiles(marginal, equal_tail_levels(level)))

    def as_outcome(self, endpoint: Endpoint, offset: float) -> "Interval":
        eta = offset + self.values + np.outer([-1, 0, 1], self.errors)
        low, values, high = np.clip(endpoint.inverse_link(eta), -UNBOUNDED, UNBOUNDED)
        order = slice(None, None, 1 if endpoint.rising else -1)
        return Interval(values[order], np.abs(high - low)[order] / 2)

    def summary(self, moments: Moments) -> Summary:
        mean, sd = moments
        mcse = errors(mean=mean, sd=sd) | dict(zip(ENDS, self.errors.tolist(), strict=True))
        lower, median, upper = self.values.tolist()
        return Summary(value_of(mean), value_of(sd), median, lower, upper, mcse)


def _existing(moments: Moments, order: int) -> Moments:
    return moments[0] if order > 0 else None, moments[1] if order > 1 else None


def tau_summary(posterior: Posterior, level: float) -> Summary:
    tau = posterior.points.tau
    if posterior.model.structure.tau_prior.fixed:
        return Interval(tau[[0, 0, 0]], np.zeros(3)).summary(
            (Estimate(tau[0].item()), Estimate(0.0))
        )
    moments = _existing(
        plain_moments(tau, posterior.weights),
        posterior.finite.of_tau(1) + posterior.finite.of_tau(2),
    )
    return Interval.of(posterior.tau_marginal(), level).summary(moments)


def coefficient_summary(posterior: Posterior, index: int, level: float) -> Summary:
    points, pick = posterior.points, np.eye(len(posterior.model.structure.names))[index]
    unknown = points.centre_variance(pick[None])[0]
    moments = plain_moments(points.coefficients[:, index], posterior.weights, unknown)
    order = posterior.finite.of_centre(pick, 1) + posterior.finite.of_centre(pick, 2)
    return Interval.of(posterior.coefficient_marginal(index), level).summary(
        _existing(moments, order)
    )


def basket_summaries(
    posterior: Posterior, index: int, theta: Weighted, level: float
) -> tuple[Summary, Summary]:
    """Of a training basket's `theta`, and of its mean outcome."""
    endpoint, basket = posterior.model.endpoint, posterior.fold.training.take([index])
    known, interval = basket.known, Interval.of(theta, level)
    if not basket.informative[0]:
        return unseen_summaries(posterior, known, interval)
    order, offset = 2, float(known.offset[0])
    if not endpoint.two_sided(basket.outcome, known.size)[0]:
        order = sum(posterior.finite.of_theta(known.design[0], known.weight[0], r) for r in (1, 2))

    def moments(values: Floats) -> Moments:
        mean, sd = plain_moments(values, theta.weights)
        floor = Estimate(0.0, bound=WIDENING_ERROR * sd.value / 2)
        return mean + floor, sd + floor

    effect = moments(values := endpoint.inverse_link(offset + theta.values))
    if endpoint.log_axis:
        effect = _existing(effect, _settled_moments(posterior, basket, theta.weights, values))
    return (
        interval.summary(_existing(moments(theta.values), order)),
        interval.as_outcome(endpoint, offset).summary(effect),
    )


def _settled_moments(
    posterior: Posterior, basket: Observed, weights: Weights, ratio: Floats
) -> int:
    """How many moments of a ratio or a time exist, and are not ruled by its far tail."""
    endpoint, far = posterior.model.endpoint, weights.log < weights.log.max() - FAR_TAIL
    decay = endpoint.decay(basket.outcome, basket.known.size)[0]
    of_prior = posterior.known_moments(basket.known, endpoint)
    for order in (1, 2):
        shares = special.softmax(weights.log + order * np.log(np.maximum(ratio, 1e-300)))
        if (decay <= order and of_prior < order) or shares[far].sum() > MOST_IN_FAR_TAIL:
            return order - 1
    return 2


def new_basket_summaries(
    posterior: Posterior, offset: float | None, level: float
) -> tuple[Summary, Summary | None]:
    """Without a common `offset`, a new basket has no mean outcome."""
    basket = replace(
        typical_basket(posterior.fold.training.known), offset=np.array([offset or 0.0])
    )
    theta, effect = unseen_summaries(
        posterior, basket, Interval.of(posterior.unseen_effect(basket), level)
    )
    return theta, None if offset is None else effect


def unseen_summaries(
    posterior: Posterior, basket: Known, interval: Interval
) -> tuple[Summary, Summary]:
    endpoint = posterior.model.endpoint

    def moments(on: Endpoint, known: Known) -> Moments:
        found, order = existing_moments(posterior, known, on)
        return _existing(
            (found.mean, (found.between + found.shared).sqrt() if order > 1 else None), order
        )

    return (
        interval.summary(moments(Normal(), replace(basket, offset=np.zeros(1)))),
        interval.as_outcome(endpoint, float(basket.offset[0])).summary(moments(endpoint, basket)),
    )
