"""Quantiles of an outcome whose value on the link scale is a mixture of normals."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.counts import CountEndpoint
from loboo_stan.fits.components import NormalMixture
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.numerics.weights import Weights

ERRORS_THAT_COULD_MOVE = 2.0
LARGEST_QUANTILE = 1e100


@dataclass(frozen=True)
class Quantile:
    value: float
    error: float
    cdf_below: Estimate
    cdf_at: Estimate


def probability(weights: Weights, value: Floats, deviations: Floats) -> Estimate:
    return Estimate.of(weights, min(max(float(value), 0.0), 1.0), deviations, 1.0)


def normal_mixture_quantiles(
    weights: Floats, mean: Floats, sd: Floats, levels: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """With the densities there. Newton's method on the probit scale, kept within a bracket."""
    goal = special.ndtri(levels)
    each = mean + goal[:, None] * sd
    low, high = each.min(axis=1), each.max(axis=1)
    typical = weights / sd
    x = each @ typical / typical.sum()
    for attempt in range(2000):
        z = (x[:, None] - mean) / sd
        reached = special.ndtri(np.clip(special.ndtr(z) @ weights, 1e-15, 1 - 1e-15))
        density = np.exp(-0.5 * np.minimum(z * z, 1400.0)) @ typical / np.sqrt(2 * np.pi)
        miss = goal - reached
        if ((np.abs(miss) < tolerance) | (high - low <= 4e-16 * np.abs(x))).all():
            break
        low, high = np.where(miss > 0, x, low), np.where(miss > 0, high, x)
        newton = x + miss * np.exp(-0.5 * reached**2) / np.sqrt(2 * np.pi) / (density + 1e-200)
        trusted = (newton >= low) & (newton <= high) & (attempt < 30 or attempt % 2 == 0)
        x = np.where(np.abs(miss) < tolerance, x, np.where(trusted, newton, (low + high) / 2))
    return x, density


def continuous_quantiles(mixture: NormalMixture, se: float, levels: Floats) -> list[Quantile]:
    weights, sd = mixture.weights, np.hypot(mixture.sd, se)
    found, density = normal_mixture_quantiles(weights.values, mixture.mean, sd, levels, 1e-10)
    _, deviations = weights.average(special.ndtr((found - mixture.mean[:, None]) / sd[:, None]))
    errors = weights.error(deviations, np.sqrt(levels * (1 - levels))) / (density + 1e-200)
    return [
        Quantile(value, error, Estimate(level), Estimate(level))
        for value, error, level in zip(
            found.tolist(), errors.tolist(), levels.tolist(), strict=True
        )
    ]


def rough_counts(endpoint: Endpoint, size: float, mixture: NormalMixture, levels: Floats) -> Floats:
    """Quantiles of a count, with its noise taken as normal on the link scale."""
    sd = np.sqrt(mixture.sd**2 + 1 / endpoint.resolution(size, mixture.mean))
    eta, _ = normal_mixture_quantiles(mixture.weights.values, mixture.mean, sd, levels, 1e-4)
    return size * endpoint.inverse_link(eta)


def count_quantile(value: float, level: float, below: Estimate, at: Estimate) -> Quantile:
    """The error is 0 unless that of the cumulative probabilities could move the count."""
    error = max(below.error, at.error)
    if min(level - below.value, at.value - level) > ERRORS_THAT_COULD_MOVE * error:
        return Quantile(value, 0.0, below, at)
    return Quantile(value, max(0.5, error / max(at.value - below.value, 1e-200)), below, at)


def searched_quantile(
    endpoint: CountEndpoint, size: float, mixture: NormalMixture, level: float, guess: float
) -> Quantile:
    """The smallest count whose cumulative probability reaches `level`, by the secant method."""
    weights = mixture.weights
    seen = {-1.0: Estimate(0.0), float(endpoint.largest(size)): Estimate(1.0)}

    def cdf(count: float) -> Estimate:
        if count not in seen:
            log_each = endpoint.log_tail(count, size, mixture.mean, mixture.sd, upper=False)
            seen[count] = probability(weights, *weights.average(np.exp(log_each)))
        return seen[count]

    low, high = -1.0, float(endpoint.largest(size))
    count, goal, path = float(np.floor(guess)), special.ndtri(level), []
    for attempt in range(400):
        count = min(max(count, low + 1), high - 1)
        if count > LARGEST_QUANTILE:
            raise UnresolvedError("a predictive quantile is beyond 1e100")
        if cdf(count).value >= level:
            high = count
        else:
            low = count
        if high - low <= 1 or seen[high].value - seen[low].value < 1e-7:
            break
        reached = special.ndtri(np.clip(seen[count].value, 1e-14, 1 - 1e-14))
        path.append((float(endpoint.own_eta(count, size)), float(reached)))
        count += _secant_step(endpoint, size, mixture, path[-2:], goal)
        if not low <= count <= high or (attempt > 6 and attempt % 2):
            ends = endpoint.own_eta(
                np.array([max(low, 0.0), min(high, 1e3 * (low + 2) ** 1.5)]), size
            )
            count = float(np.floor(size * endpoint.inverse_link(ends.mean())))
    if high - low <= 1:
        return count_quantile(high, level, seen[low], seen[high])
    # Single counts are too improbable to tell apart.
    error = max(seen[high].error, 1e-7) / _density(endpoint, size, mixture, high)
    return Quantile(high, max(error, 0.5), seen[high], seen[high])


def _secant_step(
    endpoint: Endpoint,
    size: float,
    mixture: NormalMixture,
    last: list[tuple[float, float]],
    goal: float,
) -> float:
    eta, reached = last[-1]
    if len(last) == 2 and (rise := reached - last[0][1]) * (eta - last[0][0]) > 0:
        width = (eta - last[0][0]) / rise
    else:
        sd = np.sqrt(mixture.sd**2 + 1 / endpoint.resolution(size, np.array(eta)))
        width = 1 / float(mixture.weights.values @ (1 / sd))
    ends = size * endpoint.inverse_link(np.array([eta, eta + (goal - reached) * width]))
    return float((np.ceil if goal > reached else np.floor)(ends[1] - ends[0]))


def _density(endpoint: Endpoint, size: float, mixture: NormalMixture, count: float) -> float:
    shrink = max(count / 1e12, 1.0)
    each = endpoint.log_marginal(count / shrink, size / shrink, mixture.mean, mixture.sd)
    return max(float(mixture.weights.values @ np.exp(each)) / shrink, 1e-200)
