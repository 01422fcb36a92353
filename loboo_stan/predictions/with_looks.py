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
from loboo_stan.predictions.count_table import BLOCK, STEP, count_probabilities
from loboo_stan.predictions.distribution import Distribution
from loboo_stan.predictions.quantiles import Quantile
from loboo_stan.records.held_out import CountProbabilities

_HERMITE_Z, _HERMITE_WEIGHTS = np.polynomial.hermite_e.hermegauss(12)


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


class ExpectedResponders:
    """As a function of the value on the link scale: the mean outcome, where there are looks."""

    growth = "bounded"

    def __init__(self, plan: WithLooks) -> None:
        from scipy import interpolate  # slow to load, and needed only with looks

        largest = plan.size.max()
        self._step = STEP / np.sqrt(largest / 2 + 2)  # its square bends as twice the patients do
        reach = 20 + np.log(largest)
        self._grid = np.arange(-reach, reach, self._step)
        chances = np.exp(plan.log_probabilities(self._grid))
        scores = plan.responders - plan.size * special.expit(self._grid)[:, None]
        mean, slope = chances @ plan.responders, (chances * scores) @ plan.responders
        self._spline = interpolate.make_interp_spline(self._grid, mean, k=7)
        self._rises = self._step * np.column_stack([slope, 2 * mean * slope])

    def mean_moments(self, mean: Floats, sd: Floats, log_root: Floats) -> tuple[Floats, Floats]:
        """As an endpoint's. Narrow normals go by Gauss-Hermite, and wide ones by parts."""
        first, variance = np.empty_like(mean), np.empty_like(mean)
        narrow = sd < self._step
        eta = mean[narrow] + sd[narrow] * _HERMITE_Z[:, None]
        values = self._spline(np.clip(eta, self._grid[0], self._grid[-1]))
        weights = _HERMITE_WEIGHTS / _HERMITE_WEIGHTS.sum()
        first[narrow] = weights @ values
        variance[narrow] = weights @ (values - first[narrow]) ** 2
        wide, at_once = np.flatnonzero(~narrow), BLOCK // len(self._grid)
        for some in np.split(wide, range(at_once, len(wide), at_once)):
            above = special.ndtr((mean[some, None] - self._grid) / sd[some, None])
            first[some], second = (above @ self._rises).T
            variance[some] = np.maximum(second - first[some] ** 2, 0.0)
        root = np.exp(log_root)
        return root * first, root * np.sqrt(variance)
