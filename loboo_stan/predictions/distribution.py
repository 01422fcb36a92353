"""The median, the interval and the distribution of a predicted outcome."""

from dataclasses import dataclass

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.counts import CountEndpoint
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.marginals import equal_tail_levels
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.predictions import quantiles
from loboo_stan.predictions.count_table import count_probabilities
from loboo_stan.predictions.quantiles import Quantile
from loboo_stan.predictions.time_quantiles import time_quantiles
from loboo_stan.records.held_out import CountProbabilities, Quantiles

MOST_VALUES = 1000
FIXED_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
CONTINUOUS_LEVELS = (0.002, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 0.998)
"""Enough to draw the density from."""
LISTED_PROBABILITY = 0.9999
"""An unbounded count is listed until its cumulative probability reaches this."""


@dataclass(frozen=True)
class Distribution:
    lower: Quantile
    median: Quantile
    upper: Quantile
    counts: CountProbabilities | Quantiles | None = None
    quantiles: Quantiles | None = None
    """Of a continuous outcome."""


def distribution(
    endpoint: Endpoint, size: float, mixture: NormalMixture, interval: float, whole: bool = True
) -> Distribution:
    """Without `whole`, only the median and the interval."""
    levels = equal_tail_levels(interval)
    mixture = mixture.condensed(1 / endpoint.resolution(size, mixture.mean))
    if not isinstance(endpoint, CountEndpoint):
        wanted = np.array([*levels, *CONTINUOUS_LEVELS * whole])
        search = time_quantiles if endpoint.additive else quantiles.continuous_quantiles
        lower, median, upper, *others = search(mixture, size, wanted)
        if endpoint.censored(size):  # no time is too short for want of an event
            lower = Quantile(0.0, 0.0, Estimate(0.0), Estimate(0.0))
        shape = _listed(CONTINUOUS_LEVELS, others) if whole else None
        return Distribution(lower, median, upper, quantiles=shape)
    largest = float(endpoint.largest(size))
    if largest == 0:
        nothing = Quantile(0.0, 0.0, Estimate(0.0), Estimate(1.0))
        return Distribution(nothing, nothing, nothing, CountProbabilities([1.0], 0.0, [0.0]))
    wanted = np.array([*levels, *FIXED_LEVELS * whole])
    most, top = largest, max(LISTED_PROBABILITY, levels[2]) if whole else levels[2]
    if largest >= MOST_VALUES:
        *guesses, furthest = quantiles.rough_counts(endpoint, size, mixture, np.append(wanted, top))
        most = np.ceil(1.2 * furthest + 12)
    found: dict[float, Quantile] = {}
    listed = None
    if most < 1.3 * MOST_VALUES:
        found, listed = _from_table(endpoint, size, int(min(most, largest)), mixture, wanted, top)
    for index, level in enumerate(wanted.tolist()):
        if level not in found:
            found[level] = quantiles.searched_quantile(
                endpoint, size, mixture, level, guesses[index]
            )
    counts: CountProbabilities | Quantiles | None = listed
    if whole and listed is None:
        counts = _listed(FIXED_LEVELS, [found[level] for level in FIXED_LEVELS])
    lower, median, upper = (found[level] for level in levels.tolist())
    return Distribution(lower, median, upper, counts)


def _listed(levels: tuple[float, ...], found: list[Quantile]) -> Quantiles:
    return Quantiles(list(levels), [q.value for q in found], [q.error for q in found])


def _from_table(
    endpoint: CountEndpoint,
    size: float,
    most: int,
    mixture: NormalMixture,
    levels: Floats,
    top: float,
) -> tuple[dict[float, Quantile], CountProbabilities | None]:
    weights, largest = mixture.weights, float(endpoint.largest(size))
    chances, deviations = weights.total(count_probabilities(endpoint, size, most, mixture))
    chances = np.maximum(chances, 0.0)
    cumulative, drift = np.cumsum(chances), np.cumsum(deviations, axis=1)

    def cdf(count: int) -> Estimate:
        if count < 0 or count >= largest:
            return Estimate(float(count >= 0))
        return quantiles.probability(weights, cumulative[count], drift[:, count])

    found = {
        level: quantiles.count_quantile(float(count), level, cdf(count - 1), cdf(count))
        for level, count in zip(
            levels.tolist(), np.searchsorted(cumulative, levels).tolist(), strict=True
        )
        if count <= most
    }
    length = int(np.searchsorted(cumulative, top)) + 1 if np.isinf(largest) else int(largest) + 1
    if length > min(MOST_VALUES, most + 1):
        return found, None
    errors = weights.error(deviations[:, :length], 1.0)
    beyond = 1 - cdf(length - 1).value
    return found, CountProbabilities(chances[:length].tolist(), beyond, errors.tolist())
