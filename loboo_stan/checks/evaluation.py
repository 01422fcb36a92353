"""A finished prediction, evaluated at the observed value: its log score and its tails."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from loboo_stan.checks.averages import Support, reaching
from loboo_stan.checks.joint import ERROR_AIMED_AT, Joint
from loboo_stan.fits.fit import Fit
from loboo_stan.fits.points import Points
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, carrying
from loboo_stan.numerics.estimates import Estimate

TAIL_ERROR_AIMED_AT = 0.015
"""Relative."""
MOST_MISMATCH = 1e-5


@dataclass(frozen=True)
class Tails:
    below: Estimate
    lower: Estimate
    upper: Estimate

    @classmethod
    def of(cls, computed: Estimate, at: Estimate, upper: bool) -> "Tails":
        """From the smaller tail, which is always computed directly, and P(Y = observed)."""
        one, computed = Estimate(1.0), computed.clipped(0, 1)
        if upper:
            return cls(one - computed, (one - computed + at).clipped(0, 1), computed)
        below = (computed - at).clipped(0, 1)
        return cls(below, computed, one - below)

    def chosen(self, tail: str) -> Estimate:
        if tail != "two_sided":
            return self.lower if tail == "lower" else self.upper
        smaller = min(self.lower, self.upper, key=lambda each: each.value)
        if 2 * (smaller.value - 3 * smaller.error) > 1:
            return Estimate(1.0)
        return smaller.mapped(min(1.0, 2 * smaller.value), 2.0)


@dataclass(frozen=True)
class Evaluation:
    log_score: Estimate
    tails: Tails


UNCHECKED = Evaluation(Estimate(0.0), Tails(Estimate(0.0), Estimate(1.0), Estimate(1.0)))


def upper_is_smaller(observed: float, median: float, discrete: bool) -> bool:
    return observed >= median and not (discrete and observed == 0)


def evaluate(
    fit: Fit, observed: Observed, joint: Joint, medians: Sequence[float]
) -> list[Evaluation]:
    endpoint, found = fit.hierarchy.endpoint, []
    support, marginals = joint.support, joint.log_marginals
    if not support.weights.sampled:
        support, marginals = _enough_nodes(fit, observed, joint)
    known_score = joint.log_score if np.count_nonzero(observed.known.size) == 1 else None
    for j, (outcome, size) in enumerate(zip(observed.outcome, observed.known.size, strict=True)):
        if size == 0:
            found.append(UNCHECKED)
            continue
        upper = upper_is_smaller(outcome, medians[j], endpoint.discrete)
        # At either end of a count's range, the smaller tail is the count's own probability.
        extreme = not endpoint.two_sided(outcome, size) and upper == (outcome > 0)
        basket = _Basket(fit, observed, j, None if extreme else upper)
        average = basket.by_draws if support.weights.sampled else basket.by_nodes
        score, log_tail = average(support, marginals[j], known_score)
        at = score.exp() if endpoint.discrete else Estimate(0.0)
        tail = at if extreme else max(log_tail.exp(), at, key=lambda each: each.value)
        found.append(Evaluation(score, Tails.of(tail, at, upper)))
    return found


@dataclass(frozen=True)
class _Basket:
    """Averages one held-out basket's probability and tail, both on the log scale."""

    fit: Fit
    unmasked: Observed
    index: int
    upper: bool | None
    """None if the tail is the probability."""

    def _with_tail(self, points: Points, log_marginal: Floats | None = None) -> Floats:
        hierarchy, basket = self.fit.hierarchy, self.unmasked.take([self.index])
        if log_marginal is None:
            log_marginal = hierarchy.log_marginal(basket, points)[0]
        if self.upper is None:
            return np.stack([log_marginal, log_marginal])
        return np.vstack([log_marginal, hierarchy.log_tail(basket, points, self.upper)])

    def by_nodes(
        self, support: Support, log_marginal: Floats, known: Estimate | None
    ) -> tuple[Estimate, Estimate]:
        plain, tilted = support.weights.log, support.weights.log + log_marginal
        kept = carrying(plain) | carrying(tilted)
        support = Support.plain(support.points.take(kept), support.weights.take(kept))
        score, tail = map(support.log_average, self._with_tail(support.points, log_marginal[kept]))
        return known or score, tail

    def by_draws(
        self, support: Support, log_marginal: Floats, known: Estimate | None
    ) -> tuple[Estimate, Estimate]:
        values = self._with_tail(support.points, log_marginal)
        score, tail = map(support.log_average, values)
        if known is not None and math.isfinite(tail.value):  # it carries the tail along with it
            tail = min(tail, tail - score + known, key=lambda each: each.error)
        precise = tail.error < TAIL_ERROR_AIMED_AT and (known or score.error < ERROR_AIMED_AT)
        if not (precise and support.covers(values)):
            support = reaching(self.fit, self._with_tail, self.unmasked)
            score, tail = map(support.log_average, self._with_tail(support.points))
        return known or score, tail


def _enough_nodes(fit: Fit, observed: Observed, joint: Joint) -> tuple[Support, Floats]:
    """The fold's own nodes will do if they give back the score that the two evidences imply."""
    hierarchy, support, marginals = fit.hierarchy, joint.support, joint.log_marginals
    mismatch = support.log_average(marginals[0]).value - joint.log_score.value
    if not hierarchy.names or (len(marginals) == 1 and abs(mismatch) < MOST_MISMATCH):
        return support, marginals
    support = reaching(fit, partial(hierarchy.log_marginal, observed), observed)
    return support, hierarchy.log_marginal(observed, support.points)
