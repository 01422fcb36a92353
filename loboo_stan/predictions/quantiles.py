"""Quantiles of an outcome whose value on the link scale is a mixture of normals."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.counts import LARGEST_COUNT, CountEndpoint
from loboo_stan.numerics.arrays import UNBOUNDED, Floats
from loboo_stan.numerics.estimates import ERRORS_THAT_COULD_MOVE, Estimate
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import Weights

CLEAR, CLEAR_SDS = 1e-9, 6.0
"""A tail that is as good as 0, and where a normal has it."""
CLEARANCES = CLEAR_SDS * 1.5 ** np.arange(12)
SWITCH_STEP, MOST_SWITCH_NODES = 0.75, 30
"""The step is in widths of the count's likelihood."""


@dataclass(frozen=True)
class Quantile:
    value: float
    error: float
    cdf_below: Estimate
    cdf_at: Estimate
    cdf_error: float = 0.0
    """Of the cumulative probability that places it."""
    size: float | None = None
    rank: int | None = None
    """Under looks: the patients that go with the count, and the outcome's place in the order."""

    @property
    def place(self) -> float:
        """What orders it among the outcomes."""
        return self.value if self.rank is None else self.rank


def probability(weights: Weights, value: Floats, deviations: Floats) -> Estimate:
    return Estimate.of(weights, min(max(float(value), 0.0), 1.0), deviations, 1.0)


def continuous_quantiles(mixture: NormalMixture, se: float, levels: Floats) -> list[Quantile]:
    outcome = NormalMixture(mixture.weights, mixture.mean, np.hypot(mixture.sd, se))
    found, density = outcome.quantile(levels, 1e-10)
    rows = np.column_stack([found, outcome.cdf(found)[1], density, levels]).tolist()
    return [
        Quantile(x, error / height, Estimate(level), Estimate(level), error)
        if abs(x) < UNBOUNDED
        else Quantile(math.copysign(UNBOUNDED, x), 0.0, Estimate(level), Estimate(level), 0.0)
        for x, error, height, level in rows
    ]


def rough_counts(
    endpoint: CountEndpoint, size: float, mixture: NormalMixture, levels: Floats
) -> Floats:
    """Quantiles of a count, with its noise taken as normal on the link scale."""
    sd = np.sqrt(mixture.sd**2 + 1 / endpoint.resolution(size, mixture.mean))
    eta, _ = NormalMixture(mixture.weights, mixture.mean, sd).quantile(levels, 1e-4)
    return endpoint.typical_count(size, eta)


def count_quantile(value: float, level: float, below: Estimate, at: Estimate) -> Quantile:
    """The error is 0 unless that of the cumulative probabilities could move the count."""
    error = max(below.error, at.error)
    if min(level - below.value, at.value - level) > ERRORS_THAT_COULD_MOVE * error:
        return Quantile(value, 0.0, below, at, error)
    return Quantile(value, max(0.5, error / max(at.value - below.value, 1e-200)), below, at, error)


def searched_quantile(
    endpoint: CountEndpoint, size: float, mixture: NormalMixture, level: float, guess: float
) -> Quantile:
    """The smallest count whose cumulative probability reaches `level`, by the secant method on
    the probit scale. It starts from a good guess and stays on whole numbers, as SciPy's do not."""
    weights = mixture.weights
    seen = {-1.0: Estimate(0.0), float(endpoint.largest(size)): Estimate(1.0)}

    def cdf(count: float) -> Estimate:
        if count not in seen:
            each = _lower_tails(endpoint, size, mixture, count)
            seen[count] = probability(weights, *weights.average(each))
        return seen[count]

    low, high = -1.0, float(endpoint.largest(size))
    count, goal, path = float(np.floor(guess)), special.ndtri(level), []
    for attempt in range(400):
        count = min(max(count, low + 1), high - 1, UNBOUNDED)
        if cdf(count).value >= level:
            high = count
        elif count == UNBOUNDED:
            return Quantile(UNBOUNDED, 0.5, Estimate(level), Estimate(level))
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
            count = float(np.floor(endpoint.typical_count(size, ends.mean())))
    if high - low <= 1:
        return count_quantile(high, level, seen[low], seen[high])
    # Single counts are too improbable to tell apart.
    error = max(seen[high].error, 1e-7) / _density(endpoint, size, mixture, high)
    return Quantile(high, max(error, 0.5), seen[low], seen[high], seen[high].error)


def _lower_tails(
    endpoint: CountEndpoint, size: float, mixture: NormalMixture, count: float
) -> Floats:
    """Of each component. Those that lie well clear of the count need no integral."""
    own = endpoint.own_eta(count, size)
    width = np.ravel(endpoint.resolution(size, own))[0] ** -0.5
    eta = own + np.outer([-1, 1], CLEARANCES) * width
    tails = np.exp(endpoint.log_tail(count, size, eta, np.zeros(1), upper=False))
    low = eta[0, tails[0] > 1 - CLEAR].max(initial=-np.inf)
    high = eta[1, tails[1] < CLEAR].min(initial=np.inf)
    mean, sd = mixture.mean, mixture.sd
    found = 1.0 * (mean < low)
    near = (mean + CLEAR_SDS * sd > low) & (mean - CLEAR_SDS * sd < high)
    step = SWITCH_STEP * width
    if count < LARGEST_COUNT and high - low < MOST_SWITCH_NODES * step:
        # The count's switch point is compact, so one trapezoid rule serves every wider normal.
        wide, nodes = near & (sd > 1.2 * step), np.arange(low, high + step, step)
        switch, _ = endpoint.switch_point(np.array([count]), np.array([size]))
        below = special.ndtr((nodes[:, None] - mean[wide]) / sd[wide])
        found[wide], near = special.softmax(switch.log(nodes)) @ below, near & ~wide
    found[near] = np.exp(endpoint.log_tail(count, size, mean[near], sd[near], upper=False))
    return found


def _secant_step(
    endpoint: CountEndpoint,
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
        width = 1 / float(mixture.weights.matrix.sum(axis=0) @ (1 / sd))
    ends = endpoint.typical_count(size, np.array([eta, eta + (goal - reached) * width]))
    return float((np.ceil if goal > reached else np.floor)(ends[1] - ends[0]))


def _density(endpoint: Endpoint, size: float, mixture: NormalMixture, count: float) -> float:
    shrink = max(count / 1e12, 1.0)
    each = endpoint.log_marginal(count / shrink, size / shrink, mixture.mean, mixture.sd)
    return max(float(mixture.weights.matrix.sum(axis=0) @ np.exp(each)) / shrink, 1e-200)
