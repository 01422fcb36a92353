"""Summaries of a fit's parameters and basket effects."""

from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.normal import Normal
from loboo_stan.fits.fit import Fit, new_basket
from loboo_stan.folds.masking import Known
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate, errors, value_of
from loboo_stan.numerics.marginals import TABULATED_FLOOR, Marginal, quantiles
from loboo_stan.plan.schema import Decision
from loboo_stan.predictions.moments import plain_moments
from loboo_stan.predictions.prediction import existing_moments
from loboo_stan.predictions.quantiles import ERRORS_THAT_COULD_MOVE
from loboo_stan.records.posterior import BasketDecision, Summary

Moments = tuple[Estimate | None, Estimate | None]
ENDS = ("lower", "median", "upper")


@dataclass(frozen=True)
class Interval:
    """The equal-tail interval and the median, with their errors."""

    values: Floats
    errors: Floats

    @classmethod
    def of(cls, marginal: Marginal, level: float) -> "Interval":
        return cls(*quantiles(marginal, np.array([(1 - level) / 2, 0.5, (1 + level) / 2])))

    def as_outcome(self, endpoint: Endpoint, offset: float) -> "Interval":
        low, values, high = endpoint.inverse_link(
            offset + self.values + np.outer([-1, 0, 1], self.errors)
        )
        return Interval(values, (high - low) / 2)

    def summary(self, moments: Moments) -> Summary:
        mean, sd = moments
        mcse = errors(mean=mean, sd=sd) | dict(zip(ENDS, self.errors.tolist(), strict=True))
        lower, median, upper = self.values.tolist()
        return Summary(value_of(mean), value_of(sd), median, lower, upper, mcse)


def _existing(moments: Moments, order: int) -> Moments:
    return moments[0] if order > 0 else None, moments[1] if order > 1 else None


def tau_summary(fit: Fit, marginal: Marginal, level: float) -> Summary:
    points, weights = fit.for_moments()
    moments: Moments = Estimate(float(points.tau[0])), Estimate(0.0)
    if not fit.hierarchy.spread.fixed:
        order = fit.finite.of_tau(1) + fit.finite.of_tau(2)
        moments = _existing(plain_moments(points.tau, weights), order)
    return Interval.of(marginal, level).summary(moments)


def coefficient_summary(fit: Fit, index: int, level: float) -> Summary:
    points, weights = fit.for_moments()
    pick = np.eye(len(fit.hierarchy.names))[index]
    moments = plain_moments(
        points.coefficients[:, index], weights, points.centre_variance(pick[None])[0]
    )
    order = fit.finite.of_centre(pick, 1) + fit.finite.of_centre(pick, 2)
    return Interval.of(fit.coefficient_marginal(index), level).summary(_existing(moments, order))


def basket_summaries(
    fit: Fit, index: int, theta: Marginal, level: float
) -> tuple[Summary, Summary]:
    """Of a training basket's `theta`, and of its mean outcome."""
    endpoint, basket = fit.hierarchy.endpoint, fit.fold.training.take([index])
    known, interval = basket.known, Interval.of(theta, level)
    if known.size[0] == 0:
        return _unseen_summaries(fit, known, interval)
    order, offset = 2, float(known.offset[0])
    if not endpoint.two_sided(basket.outcome, known.size)[0]:
        order = sum(fit.finite.of_theta(known.design[0], known.weight[0], r) for r in (1, 2))

    def moments(values: Floats) -> Moments:
        mean, sd = plain_moments(values, theta.weights)
        floor = Estimate(
            0.0, bound=0.0 if theta.weights.sampled else TABULATED_FLOOR * sd.value / 2
        )
        return mean + floor, sd + floor

    effect = moments(endpoint.inverse_link(offset + theta.values))
    return (
        interval.summary(_existing(moments(theta.values), order)),
        interval.as_outcome(endpoint, offset).summary(effect),
    )


def new_basket_summaries(
    fit: Fit, offset: float | None, level: float
) -> tuple[Summary, Summary | None]:
    """Without a common `offset`, a new basket has no mean outcome."""
    basket = replace(new_basket(fit.fold.training.known), offset=np.array([offset or 0.0]))
    theta, effect = _unseen_summaries(fit, basket, Interval.of(fit.new_theta_marginal(), level))
    return theta, None if offset is None else effect


def _unseen_summaries(fit: Fit, basket: Known, interval: Interval) -> tuple[Summary, Summary]:
    endpoint = fit.hierarchy.endpoint

    def moments(on: Endpoint, known: Known) -> Moments:
        found, order = existing_moments(fit, known, on)
        return _existing(
            (found.mean, (found.between + found.shared).sqrt() if order > 1 else None), order
        )

    return (
        interval.summary(moments(Normal(), replace(basket, offset=np.zeros(1)))),
        interval.as_outcome(endpoint, float(basket.offset[0])).summary(moments(endpoint, basket)),
    )


def decide(
    fit: Fit, index: int, label: str, theta: Marginal, rule: Decision, threshold: float
) -> BasketDecision:
    bound = (
        fit.hierarchy.endpoint.link(np.array([threshold])) - fit.fold.training.known.offset[index]
    )
    below, error = (float(each[0]) for each in theta.cdf(bound))
    chance = 1 - below if rule.better == "higher" else below
    uncertain = abs(chance - rule.probability) <= ERRORS_THAT_COULD_MOVE * error
    return BasketDecision(
        label, chance, {"probability": error}, threshold, chance > rule.probability, uncertain
    )
