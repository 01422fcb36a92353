"""The prediction for a binomial basket that may stop early. Its quantiles are places in the
stage-wise order of its outcomes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from loboo_stan.endpoints.binomial import Binomial
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.marginals import equal_tail_levels
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.predictions import quantiles
from loboo_stan.predictions.bounded_mean import BoundedMean
from loboo_stan.predictions.count_table import STEP, count_probabilities
from loboo_stan.predictions.distribution import Distribution
from loboo_stan.predictions.quantiles import Quantile
from loboo_stan.records.held_out import CountProbabilities


@dataclass(frozen=True)
class OutcomeTable:
    """The probability of each outcome, averaged over a mixture of normals on the link scale."""

    plan: WithLooks
    mixture: NormalMixture
    by_batch: Floats

    @classmethod
    def of(cls, plan: WithLooks, mixture: NormalMixture) -> "OutcomeTable":
        largest = int(plan.size.max())
        totals = count_probabilities(Binomial(), float(largest), largest, mixture)
        return cls(plan, mixture, totals @ plan.given_total)

    def expectation(self, values: Floats) -> Estimate:
        """Of a value for each outcome."""
        weights = self.mixture.weights
        found = weights.total(self.by_batch @ values)
        return Estimate.of(weights, *found, max(float(found[0]), 1.0))

    def cdf(self, rank: int) -> Estimate:
        if rank < 0 or rank >= len(self.plan) - 1:
            return Estimate(float(rank >= 0))
        return self.expectation(1.0 * (np.arange(len(self.plan)) <= rank)).clipped(0, 1)

    def distribution(self, interval: float) -> Distribution:
        plan, weights = self.plan, self.mixture.weights
        chances, deviations = weights.total(self.by_batch)
        chances = np.maximum(chances, 0.0)
        levels = equal_tail_levels(interval)
        ranks = np.searchsorted(np.cumsum(chances)[:-1], levels)
        lower, median, upper = map(self._quantile, ranks.tolist(), levels.tolist())
        errors, outcomes = weights.error(deviations, 1.0), (plan.responders, plan.size)
        listed = CountProbabilities(
            chances.tolist(), 0.0, errors.tolist(), *(each.tolist() for each in outcomes)
        )
        return Distribution(lower, median, upper, listed)

    def _quantile(self, rank: int, level: float) -> Quantile:
        counts = self.plan.responders
        found = quantiles.count_quantile(counts[rank], level, self.cdf(rank - 1), self.cdf(rank))
        # With stops for efficacy, the next outcome in the order may be many responders away.
        step = np.abs(counts[max(rank - 1, 0) : rank + 2] - counts[rank]).max()
        return replace(
            found,
            value=float(counts[rank]),
            error=found.error * max(float(step), 1.0),
            size=float(self.plan.size[rank]),
            rank=rank,
        )


def expected_responders(plan: WithLooks) -> BoundedMean:
    """As a function of the value on the link scale: the mean outcome, where there are looks."""
    from scipy import interpolate  # slow to load, and needed only with looks

    largest = plan.size.max()
    step = STEP / np.sqrt(largest / 2 + 2)  # its square bends as twice the patients do
    reach = 20 + np.log(largest)
    grid = np.arange(-reach, reach, step)
    chances = np.exp(plan.log_probabilities(grid))
    scores = plan.responders - plan.size * special.expit(grid)[:, None]
    spline = interpolate.make_interp_spline(grid, chances @ plan.responders, k=7)
    return BoundedMean(spline, grid, (chances * scores) @ plan.responders)
