"""A treated count beside a control arm, whose value `alpha` is integrated out.

The treated arm has alpha + eta, so `eta` is a log odds or rate ratio, and the likelihood is again a
log-concave function of one effect. Methods need the control arms, from `given`: one for each
outcome, or one for all.
"""

import math
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from loboo_stan.endpoints.base import Endpoint, Values
from loboo_stan.endpoints.binomial import Binomial
from loboo_stan.endpoints.control_value import (
    ControlValue,
    control_value,
    likelihood_curve,
    tail_curve,
)
from loboo_stan.endpoints.counts import CountEndpoint, Split
from loboo_stan.endpoints.exact_ratios import odds_ratio, rate_ratio
from loboo_stan.endpoints.integrands import Curve
from loboo_stan.endpoints.log_link import LogLink
from loboo_stan.endpoints.poisson import Poisson
from loboo_stan.endpoints.tabulated import TabulatedCurve
from loboo_stan.numerics.arrays import Floats

ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
NEWTON_STEPS = 6


@lru_cache(maxsize=32)
def _curves(
    make: Callable[..., TabulatedCurve], arm: CountEndpoint, rows: bytes, *more: Any
) -> TabulatedCurve:
    """Each row holds an outcome, its size and its control arm."""
    table = np.frombuffer(rows).reshape(-1, 6).tolist()
    each = [make(control_value(arm, *control), y, n, *more) for y, n, *control in table]
    return TabulatedCurve.joined(each)


@lru_cache(maxsize=32)
def _peaks(arm: CountEndpoint, controls: bytes) -> Floats:
    distinct, which = np.unique(np.frombuffer(controls).reshape(-1, 4), axis=0, return_inverse=True)
    return np.array([control_value(arm, *row).peak for row in distinct.tolist()])[which.ravel()]


class WithControlArm(LogLink, CountEndpoint):
    arm: CountEndpoint
    """The likelihood of either arm."""
    exact_ratio: Callable[[float, float, float, float, float], tuple[float, float, float]]
    mean_range = (0.0, math.inf)
    growth = "exponential"
    log_axis = True
    _control: Floats

    def given(self, control: Floats) -> Self:
        bound = copy(self)
        vars(bound).pop("_peak", None)
        bound._control = control
        return bound

    @property
    def control_value(self) -> ControlValue:
        """Of a single basket."""
        return control_value(self.arm, *self._control.reshape(4).tolist())

    @cached_property
    def _peak(self) -> Floats:
        """The modes of `alpha`, and the information there."""
        found = _peaks(self.arm, self._control.tobytes())
        return found.T.reshape(2, *self._control.shape[:-1])

    def _tabulated(
        self, make: Callable[..., TabulatedCurve], outcome: Values, size: Values, *more: Any
    ) -> TabulatedCurve:
        columns = np.broadcast_arrays(outcome, size, *self._control.reshape(-1, 4).T)
        return _curves(make, self.arm, np.column_stack(columns).astype(float).tobytes(), *more)

    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        return self.arm.row_faults(outcome, size)

    def disguises(self, outcome: Floats, size: Floats) -> dict[str, Floats]:
        return self.arm.disguises(outcome, size)

    def largest(self, size: Values) -> Values:
        return self.arm.largest(size)

    def switch_count(self, outcome: Floats, size: Floats) -> tuple[Floats, Floats, Floats]:
        return self.arm.switch_count(outcome, size)

    def curve(self, outcome: Floats, size: Floats) -> Curve:
        return self._tabulated(likelihood_curve, outcome, size)

    def split(self, outcome: Floats, size: Floats, above: bool) -> Split:
        curves = self._tabulated(tail_curve, outcome, size, above)
        return lambda basket, eta: np.exp(np.minimum(curves.take(basket).log(eta), 0.0))

    def slopes(self, outcome: Values, size: Values, eta: Floats) -> tuple[Floats, Floats]:
        return self._tabulated(likelihood_curve, outcome, size).slopes(eta)

    def own_eta(self, outcome: Values, size: Values) -> Floats:
        return self.arm.own_eta(outcome, size) - self._peak[0].squeeze()

    def typical_count(self, size: float, eta: Floats) -> Floats:
        return self.arm.typical_count(size, eta + self._peak[0].squeeze())

    def resolution(self, size: Values, eta: Floats) -> Floats:
        alpha, information = (each.squeeze() for each in self._peak)
        treated = self.arm.slopes(0.0, size, alpha + eta)[1]
        return 1 + treated * information / (treated + information)

    def resolution_given(self, outcome: Values, size: Values, eta: Floats) -> Floats:
        """An `eta` that the counts contradict moves `alpha`, maybe to where both arms tell more."""
        count, control_size, mean, sd = np.moveaxis(self._control, -1, 0)
        alpha = self._peak[0] + 0 * eta
        for _ in range(NEWTON_STEPS):
            score, treated = self.arm.slopes(outcome, size, alpha + eta)
            pull, control = self.arm.slopes(count, control_size, alpha)
            control = control + sd**-2.0
            step = (score + pull + (mean - alpha) / sd**2) / (treated + control)
            alpha = alpha + np.clip(step, -1.5, 1.5)
        return 1 + treated * control / (treated + control)

    def simulate(self, rng: np.random.Generator, size: Floats, eta: Floats) -> Floats:
        return self.arm.simulate(rng, size, eta + self.draw_control(rng, eta))

    def draw_control(
        self, rng: np.random.Generator, eta: Floats, treated: tuple[Floats, Floats] | None = None
    ) -> Floats:
        """`alpha` given each control arm and any `treated` outcomes and sizes, one row a draw.

        A node of a randomly shifted trapezoid rule, picked by its term, is an exact draw.
        """
        found, controls = np.empty(eta.shape), self._control.tolist()
        for j, (y, n) in enumerate(np.transpose(treated or np.zeros((2, len(controls)))).tolist()):
            control, shift = control_value(self.arm, *controls[j]), rng.random(len(eta))
            for some in np.array_split(np.arange(len(eta)), len(eta) // 2_000 + 1):
                theta = np.clip(eta[some, j], -control.reach, control.reach) * (n > 0)
                alpha, log_terms = control.nodes(y, n, theta, shift=shift[some])
                picked = (log_terms + rng.gumbel(size=alpha.shape)).argmax(axis=0)
                found[some, j] = alpha[picked, np.arange(len(some))]
        return found

    def unborrowed(self, outcome: float, size: float, level: float) -> tuple[float, float, float]:
        control = self.control_value
        if not control.size:
            return math.nan, math.nan, math.nan
        return self.exact_ratio(outcome, size, control.outcome, control.size, level)


class BinomialArms(WithControlArm):
    arm, name = Binomial(), Binomial.name
    patient_summary = "responders"
    wording = replace(
        Binomial.wording,
        mean="odds ratio",
        link="log",
        likelihood=f"c_j ~ Binomial(k_j, q_j), with logit(q_j) = {ALPHA}_j\n"
        f"y_j ~ Binomial(n_j, p_j), with logit(p_j) = {ALPHA}_j + log(m_j)",
    )
    outcome_role, size_role = "events", "n"
    control_roles = "control_events", "control_n"
    mean_name, exact_ratio = "odds_ratio", staticmethod(odds_ratio)
    whole_size = True

    @property
    def of_outcome(self) -> Endpoint:
        return self.arm

    def decay(self, outcome: Floats, size: Floats) -> Floats:
        return size - outcome

    def outcome_moments(self, size: float, mean: float, variance: float) -> tuple[float, float]:
        """From the moments of the treated rate, and without the control arm's share."""
        return self.arm.outcome_moments(size, mean, variance)


class PoissonArms(WithControlArm):
    arm, name = Poisson(), Poisson.name
    patient_summary = "events"
    wording = replace(
        Poisson.wording,
        mean="rate ratio",
        likelihood=f"c_j ~ Poisson(k_j · exp({ALPHA}_j))\n"
        f"y_j ~ Poisson(exposure_j · exp({ALPHA}_j) · m_j)",
    )
    outcome_role, size_role = "events", "exposure"
    control_roles = "control_events", "control_exposure"
    mean_name, exact_ratio = "rate_ratio", staticmethod(rate_ratio)

    def outcome_moments(self, size: float, mean: float, variance: float) -> tuple[float, float]:
        """What is unknown of the control arm's rate counts as sampling variance."""
        first, second = (self.control_value.log_mean_of_exp(power) for power in (1, 2))
        factor = size * math.exp(min(first, 100))
        relative = math.expm1(min(second - 2 * first, 200))
        return factor, factor * mean + factor**2 * relative * (mean * mean + variance)
