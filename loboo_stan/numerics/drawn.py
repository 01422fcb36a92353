"""A distribution that is known only by Markov chains' draws, and what those can support."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.by_arviz import pareto_smoothed
from loboo_stan.numerics.marginals import Tabulated
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import Weights, effective_count

FEWEST_DRAWS = 100
"""That must carry an average, by Kish's count, for its Monte Carlo error to be believed."""
LARGEST_TAIL_SHAPE = 0.7
"""Of an average's terms. Beyond it the average converges too slowly (Vehtari et al. 2024)."""
HALVINGS = 45


def chain_weights(count: int) -> Weights:
    return replace(Weights.of_chains(count), fewest=FEWEST_DRAWS)


@dataclass(frozen=True)
class Drawn(NormalMixture):
    """Each draw is a normal distribution or, with an sd of 0, a single value."""

    @classmethod
    def of(cls, values: Floats) -> "Drawn":
        return cls(chain_weights(len(values)), values, np.zeros(len(values)))

    @property
    def values(self) -> Floats:
        return self.mean

    def _below(self, x: Floats) -> Floats:
        distance = x - self.mean[:, None]
        if not self.sd.any():
            return 1.0 * (distance >= 0)
        with np.errstate(over="ignore"):
            return special.ndtr(distance / np.maximum(self.sd, 1e-300)[:, None])

    def cdf(self, x: Floats) -> tuple[Floats, Floats]:
        """Batches that all lie on one side agree, so one more draw is allowed for on the other."""
        found, deviations = self.weights.average(self._below(x))
        error = np.hypot(self.weights.error(deviations, 0.0), 1 / len(self.mean))
        return np.clip(found, 0, 1), error

    def random_error(self, x: Floats) -> Floats:
        return self.cdf(x)[1]

    def quantile(self, levels: Floats, tolerance: float = 1e-9) -> tuple[Floats, Floats]:
        """The density is the average over two binomial errors on either side."""
        rarer = np.minimum(levels, 1 - levels)
        step = np.minimum(2 * np.sqrt(rarer * (1 - rarer) / len(self.mean)), 0.9 * rarer)
        low, found, high = self._inverse((levels + np.outer([-1, 0, 1], step)).ravel()).reshape(
            3, -1
        )
        return found, 2 * step / np.maximum(high - low, 1e-300)

    def _inverse(self, levels: Floats) -> Floats:
        if not self.sd.any():
            return np.quantile(self.mean, levels, method="inverted_cdf")
        each = self.mean + special.ndtri(levels)[:, None] * self.sd
        centre, unit = np.median(self.mean), np.median(self.sd[self.sd > 0])
        low, high = np.arcsinh((np.stack([each.min(axis=1), each.max(axis=1)]) - centre) / unit)
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            short = self.weights.values @ self._below(centre + unit * np.sinh(middle)) < levels
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return centre + unit * np.sinh(high)


Weighted = Tabulated | Drawn
"""A marginal distribution that also has weighted values."""


def supported_moments(values: Floats, sd: Floats | float = 0.0) -> int:
    """How many of the mean and the variance the draws can give, from the mean and sd at each.

    Draws always have an average, even where the moment does not exist. It is then ruled by a few.
    """
    with np.errstate(all="ignore"):
        spread = np.hypot(values - np.median(values), sd)
        if not spread.max() < 1e150:
            return 0
        if len(np.unique(spread)) < FEWEST_DRAWS:  # a constant, a count or an indicator
            return 2
        logs = np.log(spread[spread > 0])
    return next((order for order in (0, 1) if not _is_steady((order + 1) * logs)), 2)


def _is_steady(log_terms: Floats) -> bool:
    if np.ptp(log_terms) < 1:
        return True
    _, shape = pareto_smoothed(-log_terms) or (None, 0.0)  # tied terms have no tail
    return not shape > LARGEST_TAIL_SHAPE and effective_count(log_terms) >= FEWEST_DRAWS
