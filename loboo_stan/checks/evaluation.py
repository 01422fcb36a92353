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
from loboo_stan.numerics.arrays import Floats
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
    hierarchy, endpoint = fit.hierarchy, fit.hierarchy.endpoint
    checked = np.flatnonzero(observed.known.size > 0)
    found = [UNCHECKED] * len(medians)
    if not len(checked):
        return found
    baskets = observed.take(checked)
    uppers = [upper_is_smaller(observed.outcome[j], medians[j], endpoint.discrete) for j in checked]
    alone = len(checked) == 1

    def log_tails(points: Points) -> Floats:
        rows = [hierarchy.log_tail(baskets.take([j]), points, up) for j, up in enumerate(uppers)]
        return np.vstack(rows)

    def log_both(points: Points) -> Floats:
        return np.vstack([hierarchy.log_marginal(baskets, points), log_tails(points)])

    if joint.support.weights.sampled:
        values = np.vstack([joint.log_marginals[checked], log_tails(joint.support.points)])
        scores, tails = _averages(joint.support, values, joint.log_score if alone else None)
        precise = all(t.error < TAIL_ERROR_AIMED_AT for t in tails) and (
            alone or all(s.error < ERROR_AIMED_AT for s in scores)
        )
        if not (precise and joint.support.covers(values)):
            support = reaching(fit, log_both, observed)
            further, tails = _averages(support, log_both(support.points), None)
            scores = scores if alone else further
    else:
        support, marginals = _enough_nodes(fit, observed, joint)
        marginals = marginals[checked]
        terms = support.weights.log + np.vstack([marginals, np.zeros_like(marginals[:1])])
        kept = (terms > terms.max(axis=1, keepdims=True) - 19).any(axis=0)
        support = Support.plain(support.points.take(kept), support.weights.take(kept))
        values = np.vstack([marginals[:, kept], log_tails(support.points)])
        scores, tails = _averages(support, values, None)
        scores = [joint.log_score] if alone else scores
    for j, score, tail, upper in zip(checked, scores, tails, uppers, strict=True):
        outcome, at = observed.outcome[j], score.exp() if endpoint.discrete else Estimate(0.0)
        extreme = not endpoint.two_sided(outcome, observed.known.size[j]) and upper == (outcome > 0)
        tail = at if extreme else tail.exp()
        found[j] = Evaluation(score, Tails.of(tail if tail.value >= at.value else at, at, upper))
    return found


def _averages(
    support: Support, values: Floats, score: Estimate | None
) -> tuple[list[Estimate], list[Estimate]]:
    """Log scores and log tails. A `score` that is known better carries its tail along with it."""
    found = [support.log_average(row) for row in values]
    scores, tails = found[: len(found) // 2], found[len(found) // 2 :]
    if score is not None and math.isfinite(tails[0].value):
        return [score], [min(tails[0], tails[0] - scores[0] + score, key=lambda each: each.error)]
    return (scores if score is None else [score]), tails


def _enough_nodes(fit: Fit, observed: Observed, joint: Joint) -> tuple[Support, Floats]:
    """The fold's own nodes will do if they give back the score that the two evidences imply."""
    hierarchy, support, marginals = fit.hierarchy, joint.support, joint.log_marginals
    mismatch = support.log_average(marginals[0]).value - joint.log_score.value
    if not hierarchy.names or (len(marginals) == 1 and abs(mismatch) < MOST_MISMATCH):
        return support, marginals
    support = reaching(fit, partial(hierarchy.log_marginal, observed), observed)
    return support, hierarchy.log_marginal(observed, support.points)
