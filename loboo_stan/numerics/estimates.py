"""A number with its numerical error, in a form that survives sums and differences."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.weights import ERROR_FLOOR, RANDOM_BATCHES, Weights, effective_count

ERRORS_THAT_COULD_MOVE = 2.0
"""A count or a decision is marked uncertain within this many errors of changing."""
UNKNOWN_ERROR = 1e100
"""The stated error of a value that the draws cannot support, and of whatever follows from one."""
_SMALL_SAMPLE = math.sqrt(RANDOM_BATCHES / (RANDOM_BATCHES - 1))


@dataclass(frozen=True)
class Estimate:
    """Estimates that share points have correlated errors, so each keeps its deviation by batch."""

    value: float
    deviations: Floats = field(default_factory=lambda: np.zeros(1))
    bound: float = 0.0
    """The error that is not random, which adds up in full. Infinite if it is not known."""

    @classmethod
    def of(
        cls, weights: Weights, value: Floats | float, deviations: Floats, magnitude: Floats | float
    ) -> "Estimate":
        if weights.random:
            return cls(float(value), deviations, ERROR_FLOOR * abs(float(magnitude)))
        return cls(float(value), bound=float(weights.error(deviations, magnitude)))

    @classmethod
    def log_average(cls, weights: Weights, log_values: Floats) -> "Estimate":
        found = cls.of(weights, *weights.log_average(log_values), magnitude=1.0)
        if weights.fewest and (
            math.isinf(found.value) or effective_count(weights.log + log_values) < weights.fewest
        ):
            return found.unsupported()
        return found

    def unsupported(self) -> "Estimate":
        return replace(self, bound=math.inf)

    @property
    def supported(self) -> bool:
        return self.bound < math.inf

    @property
    def random_error(self) -> float:
        return math.hypot(*self.deviations.tolist()) * _SMALL_SAMPLE

    @property
    def error(self) -> float:
        return self.bound + self.random_error if self.supported else UNKNOWN_ERROR

    def __add__(self, other: "Estimate") -> "Estimate":
        deviations = self.deviations + other.deviations
        return Estimate(self.value + other.value, deviations, self.bound + other.bound)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other.mapped(-other.value, -1.0)

    def mapped(self, value: float, slope: float) -> "Estimate":
        """A function of this estimate, given its value and derivative."""
        bound = self.bound * abs(float(slope)) if self.supported else math.inf
        return Estimate(float(value), self.deviations * slope, bound)

    def exp(self) -> "Estimate":
        value = math.exp(min(self.value, 700.0))
        return self.mapped(value, value)

    def sqrt(self) -> "Estimate":
        root = math.sqrt(max(self.value, 0.0))
        return self.mapped(root, 0.5 / root if root else 0.0)

    def clipped(self, low: float, high: float) -> "Estimate":
        return self.mapped(min(max(self.value, low), high), 1.0)


def total(estimates: Iterable[Estimate]) -> Estimate:
    return sum(estimates, Estimate(0.0))


def mean_and_sd(estimates: Sequence[Estimate]) -> tuple[Estimate, Estimate | None]:
    count, summed = len(estimates), total(estimates)
    mean = summed.mapped(summed.value / max(count, 1), 1 / max(count, 1))
    if count < 2:
        return mean, None
    sd = statistics.stdev(each.value for each in estimates)
    slopes = np.array([each.value - mean.value for each in estimates]) / (
        (count - 1) * sd or math.inf
    )
    return mean, Estimate(sd) + total(
        e.mapped(0.0, s) for e, s in zip(estimates, slopes, strict=True)
    )


def standard_error_of_sum(estimates: Sequence[Estimate]) -> Estimate | None:
    """Over baskets, as in R's loo."""
    _, sd = mean_and_sd(estimates)
    root = math.sqrt(len(estimates))
    return None if sd is None else sd.mapped(sd.value * root, root)


def errors(**estimates: Estimate | None) -> dict[str, float]:
    """A record's `mcse`."""
    return {name: 0.0 if e is None else e.error for name, e in estimates.items()}


def value_of(estimate: Estimate | None) -> float | None:
    return None if estimate is None else estimate.value
