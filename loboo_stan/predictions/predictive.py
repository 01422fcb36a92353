"""A basket's predictive distribution: all that the checks see of a posterior."""

from dataclasses import dataclass, field

from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Known, Observed
from loboo_stan.numerics.arrays import Floats, carrying
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.predictions.distribution import Distribution, distribution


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
        if upper:
            return cls(one - tail, (one - tail + at).clipped(0, 1), tail)
        below = (tail - at).clipped(0, 1)
        return cls(below, tail, one - below)

    @property
    def smaller(self) -> Estimate:
        return min(self.lower, self.upper, key=lambda each: each.value)


@dataclass(frozen=True)
class Predictive:
    posterior: Posterior
    basket: Known
    _by_point: dict[float, Floats] = field(default_factory=dict)

    def quantile(self, interval: float) -> Distribution:
        """The median and the equal-tail interval, with a count's whole distribution."""
        eta = self.posterior.unseen_effect(self.basket).shifted(float(self.basket.offset[0]))
        return distribution(
            self.posterior.model.endpoint, float(self.basket.size[0]), eta, interval
        )

    def log_prob(self, outcome: Observed) -> Estimate:
        return Estimate.log_average(self.posterior.weights, self._log_marginal(outcome))

    def cdf(self, outcome: Observed, at: Estimate, upper: bool) -> Cumulative:
        """`at` is P(Y = y), and `upper` says which tail is the smaller."""
        model, weights = self.posterior.model, self.posterior.weights
        if not model.likelihood(outcome).two_sided[0] and upper == (outcome.outcome[0] > 0):
            return Cumulative.of(at, at, upper)  # the end of a count's range is its own tail
        kept = carrying(weights.log) | carrying(weights.log + self._log_marginal(outcome))
        log_tail = model.log_tail(outcome, self.posterior.points.take(kept), upper)[0]
        tail = Estimate.log_average(weights.take(kept), log_tail).exp()
        return Cumulative.of(max(tail, at, key=lambda each: each.value), at, upper)

    def _log_marginal(self, outcome: Observed) -> Floats:
        if (y := float(outcome.outcome[0])) not in self._by_point:
            self._by_point[y] = self.posterior.log_marginal(outcome)[0]
        return self._by_point[y]
