"""`alpha`, a control arm's value on the link scale, and integrals over it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from loboo_stan.endpoints.base import Values
from loboo_stan.endpoints.counts import CountEndpoint
from loboo_stan.endpoints.integrands import Curve, TimesNormal
from loboo_stan.endpoints.tabulated import TabulatedCurve
from loboo_stan.numerics.arrays import Floats, Ints, log_sum
from loboo_stan.numerics.concave import find_mode

DROP = 24.0
"""An integral ends where its log integrand has fallen by this much."""
STEP, LONGEST_STEP = 0.6, 0.42
"""In widths of the integrand, and on the link scale."""
REACH, REACH_IN_SDS = 60.0, 12.0
TABLES_KEPT = 6_000
_T = np.arange(-3.2, 4.6, 0.13)[:, None]
_HALF_LINE, _HALF_LINE_LOG_WEIGHT = np.exp(_T - np.exp(-_T)), np.log(0.13 * (1 + np.exp(-_T)))
"""A double-exponential rule (Takahasi and Mori 1974)."""


@dataclass(frozen=True)
class _BothArms:
    """The log density of `alpha` times the treated arm's likelihood, at each `theta`."""

    control: TimesNormal
    treated: Curve
    theta: Floats

    def log(self, x: Floats) -> Floats:
        return self.control.log(x) + self.treated.log(x + self.theta)

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        ours, theirs = self.control.slopes(x), self.treated.slopes(x + self.theta)
        return ours[0] + theirs[0], ours[1] + theirs[1]

    def take(self, index: Ints) -> "_BothArms":
        return _BothArms(self.control, self.treated, self.theta[index])


@dataclass(frozen=True)
class ControlValue:
    """Of one basket, given its control arm and the normal prior."""

    arm: CountEndpoint
    outcome: float
    size: float
    mean: float
    sd: float

    @cached_property
    def _density(self) -> TimesNormal:
        data, prior = np.array([[[self.outcome], [self.size]], [[self.mean], [self.sd**-2]]])
        return TimesNormal(self.arm.curve(*data), *prior)

    @cached_property
    def peak(self) -> tuple[float, float]:
        """The mode, and the information there."""
        mode, information = self._density.mode()
        return mode.item(), information.item()

    @property
    def reach(self) -> float:
        """How far out `theta` changes anything but a likelihood's exponential fall."""
        return REACH + REACH_IN_SDS * self.sd

    def nodes(
        self, outcome: float, size: float, theta: Floats, step: float = np.inf, shift: Values = 0.0
    ) -> tuple[Floats, Floats]:
        """A trapezoid rule over `alpha` at each `theta`, one a column, for the treated arm's
        likelihood: nodes moved by `shift` steps, and log terms up to a constant."""
        treated = self.arm.curve(np.array([outcome]), np.array([size]))
        both, (own, information) = _BothArms(self._density, treated, theta), self.peak
        other = treated.table[0] - theta
        pull = treated.slopes(treated.table[0])[1]
        ends = np.minimum(own, other), np.maximum(own, other)
        margin = REACH + self.sd
        start = own + (other - own) * pull / (pull + information)
        mode, curvature = find_mode(both, start, ends[0] - margin, ends[1] + margin)
        top, side = both.log(mode), np.array([[-1.0], [1.0]])
        # Bisection, in the log of the distance to each end.
        near, far = np.log(np.minimum(curvature**-0.5, 1.0)), np.log(8 * self.sd + 0 * side)
        for _ in range(7):
            middle = (near + far) / 2
            ended = top - both.log(mode + side * np.exp(middle)) > DROP
            near, far = np.where(ended, near, middle), np.where(ended, middle, far)
        left, length = np.exp(far[0]), np.exp(far).sum(axis=0)
        steps = np.minimum(STEP * curvature**-0.5, min(LONGEST_STEP, step))
        count = int((length / steps).max()) + 1
        alpha = mode - left + (np.arange(count)[:, None] + shift) * (length / count)
        return alpha, both.log(alpha) + np.log(length / count)

    def posterior(self, step: float = np.inf) -> tuple[Floats, Floats]:
        """Nodes no further apart than `step`, and their probabilities."""
        alpha, log_terms = self.nodes(0.0, 0.0, np.zeros(1), step)
        return alpha[:, 0], np.exp(log_terms[:, 0] - log_sum(log_terms))

    @cached_property
    def log_total(self) -> float:
        return log_sum(self.nodes(0.0, 0.0, np.zeros(1))[1]).item()

    def log_mean_of_exp(self, power: int) -> float:
        """log E[exp(power · alpha)], which only moves the prior's mean."""
        moved = self.mean + power * self.sd**2
        tilted = ControlValue(self.arm, self.outcome, self.size, moved, self.sd)
        return tilted.log_total - self.log_total + power * (self.mean + moved) / 2


control_value = lru_cache(TABLES_KEPT)(ControlValue)


@lru_cache(TABLES_KEPT)
def likelihood_curve(control: ControlValue, outcome: float, size: float) -> TabulatedCurve:
    """log p(treated count | theta, control arm)."""
    arm, (alpha, information) = control.arm, control.peak
    own = arm.own_eta(outcome, size)
    width = min(float(1 / arm.resolution(size, own) + 1 / information) ** 0.5, 1.0)

    def log(theta: Floats) -> Floats:
        if size == 0:
            return 0 * theta
        return log_sum(control.nodes(outcome, size, theta)[1]) - control.log_total

    return TabulatedCurve.sampled(log, float(own) - alpha, width, control.reach)


@lru_cache(TABLES_KEPT)
def tail_curve(control: ControlValue, outcome: float, size: float, above: bool) -> TabulatedCurve:
    """log P(Y > outcome | theta), or log P(Y <= outcome | theta): a tail of the switch point."""
    *switch, log_factor = control.arm.switch_count(np.array(outcome), np.array(size))
    density = likelihood_curve(control, *map(float, switch))

    def log(theta: Floats) -> Floats:
        slope, information = density.slopes(theta)
        downhill = np.where(slope > 0, -1.0, 1.0)
        scale = 1 / (np.abs(slope) + np.sqrt(information + (4 * control.sd + 4) ** -2))
        terms = density.log(theta + downhill * scale * _HALF_LINE) + _HALF_LINE_LOG_WEIGHT
        outer = np.minimum(log_sum(terms + np.log(scale * _HALF_LINE)) + log_factor, -1e-12)
        return np.where((downhill < 0) == above, outer, np.log(-np.expm1(outer)))

    return TabulatedCurve.sampled(log, *density.table[:3, 0].tolist())
