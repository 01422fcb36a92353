"""A basket's predictive distribution: all that the checks see of a posterior."""

from dataclasses import dataclass, field, replace

import numpy as np

from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Known, Observed
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.numerics.arrays import Floats, carrying
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.predictions.distribution import Distribution, distribution
from loboo_stan.predictions.with_looks import OutcomeTable

FAR_TAIL = 0.01


def place(basket: Observed, looks: WithLooks | None) -> float:
    """What orders a basket's outcome: itself or, under looks, its stage-wise rank."""
    if looks is None:
        return float(basket.outcome[0])
    rank = looks.rank(basket.outcome[0], basket.known.size[0])
    assert rank is not None  # a basket is checked only under looks that can have given it
    return rank


@dataclass(frozen=True)
class Cumulative:
    """P(Y < y), P(Y <= y) and P(Y >= y)."""

    below: Estimate
    lower: Estimate
    upper: Estimate

    @classmethod
    def of(cls, tail: Estimate, at: Estimate, upper: bool) -> "Cumulative":
        """From the smaller tail, which is always computed directly, and P(Y = y)."""
        one, tail = Estimate(1.0), tail.clipped(0, 1)
        # What the draws cannot support is small, and so leaves its complement as good as known.
        near, at = (
            each if each.supported else replace(each, bound=each.value) for each in (tail, at)
        )
        if upper:
            return cls(one - near, (one - near + at).clipped(0, 1), tail)
        return cls((tail - at).clipped(0, 1), tail, one - (near - at).clipped(0, 1))

    @property
    def smaller(self) -> Estimate:
        return min(self.lower, self.upper, key=lambda each: each.value)


@dataclass(frozen=True)
class Predictive:
    posterior: Posterior
    basket: Known
    looks: WithLooks | None = None
    _by_point: dict[float, Floats] = field(default_factory=dict)

    def quantile(self, interval: float, whole: bool = True) -> Distribution:
        """The median and the equal-tail interval, and if asked the whole distribution."""
        if self.looks is not None:
            return OutcomeTable.of(self.looks, self.eta).distribution(interval)
        endpoint = self.posterior.model.endpoint_for(self.basket)
        return distribution(endpoint, float(self.basket.size[0]), self.eta, interval, whole)

    @property
    def eta(self) -> NormalMixture:
        """The basket's whole value on the link scale."""
        effect = self.posterior.unseen_effect(self.basket, smoothed=False)
        return effect.shifted(float(self.basket.offset[0]))

    def log_prob(self, outcome: Observed) -> Estimate:
        found = Estimate.log_average(self.posterior.weights, self._log_marginal(outcome))
        if self.looks is None:
            return found
        return found + Estimate(float(self.looks.log_share[int(place(outcome, self.looks))]))

    def cdf(self, outcome: Observed, at: Estimate, upper: bool) -> Cumulative:
        """`at` is P(Y = y), and `upper` says which tail is the smaller."""
        model, weights = self.posterior.model, self.posterior.weights
        if self.looks is not None:
            tail = self._stagewise_tail(self.looks, outcome, upper)
            return Cumulative.of(max(tail, at, key=lambda each: each.value), at, upper)
        if not model.likelihood(outcome).two_sided[0] and upper == (outcome.outcome[0] > 0):
            return Cumulative.of(at, at, upper)  # the end of a count's range is its own tail
        kept = carrying(weights.log) | carrying(weights.log + self._log_marginal(outcome))
        log_tail = model.log_tail(outcome, self.posterior.points.take(kept), upper)[0]
        tail = Estimate.log_average(weights.take(kept), log_tail).exp()
        return Cumulative.of(max(tail, at, key=lambda each: each.value), at, upper)

    def _stagewise_tail(self, looks: WithLooks, outcome: Observed, upper: bool) -> Estimate:
        """A far tail is beyond the table's digits, so its outcomes are summed one by one."""
        rank, table = int(place(outcome, looks)), OutcomeTable.of(looks, self.eta)
        tail = Estimate(1.0) - table.cdf(rank - 1) if upper else table.cdf(rank)
        if tail.value > FAR_TAIL:
            return tail
        model, weights = self.posterior.model, self.posterior.weights
        kept = carrying(weights.log) | carrying(weights.log + self._log_marginal(outcome))
        points, weights = self.posterior.points.take(kept), weights.take(kept)
        log_tail = np.full(len(points), -np.inf)
        for k in range(rank, len(looks)) if upper else range(rank + 1):
            known = replace(self.basket, size=1.0 * looks.size[[k]])
            each = model.log_marginal(Observed(known, 1.0 * looks.responders[[k]]), points)[0]
            log_tail = np.logaddexp(log_tail, each + looks.log_share[k])
        return Estimate.log_average(weights, log_tail).exp()

    def _log_marginal(self, outcome: Observed) -> Floats:
        if (y := float(outcome.outcome[0])) not in self._by_point:
            self._by_point[y] = self.posterior.log_marginal(outcome)[0]
        return self._by_point[y]
