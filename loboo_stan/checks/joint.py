"""Each fold's joint log score: the full data's evidence less the training data's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.checks.averages import Support
from loboo_stan.fits.fit import Fit
from loboo_stan.fits.points import Points
from loboo_stan.fits.quadrature.engine import QuadratureFit
from loboo_stan.fits.stan.fit import StanFit
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.bridge import Pooled, log_constants
from loboo_stan.numerics.estimates import Estimate

BRIDGED_TOGETHER = 10
"""Each fold's draws sharpen the others' scores, at a cost that grows with the square of this."""
MOST_PASSES = 60
ERROR_WITH_OVERLAP = 0.03
ERROR_AIMED_AT = 0.007


@dataclass(frozen=True)
class Joint:
    log_score: Estimate
    support: Support
    """For evaluating the fold's prediction at the observed values."""
    log_marginals: Floats
    """Of each held-out basket, at the support's points."""


def joint_scores(full: Fit, folds: Sequence[tuple[Fit, Observed]]) -> Iterator[Joint]:
    if isinstance(full, StanFit) and full.hierarchy.names:
        together = (
            1
            if full.hierarchy.effects_df and full.hierarchy.endpoint.discrete
            else BRIDGED_TOGETHER
        )
        for first in range(0, len(folds), together):
            yield from _bridged(full, folds[first : first + together])
        return
    for fit, observed in folds:
        assert isinstance(fit, QuadratureFit)
        log_marginals = fit.log_marginal(observed)
        support = Support.plain(fit.points, fit.weights)
        if isinstance(full, QuadratureFit) and full.hierarchy.names:
            difference = full.nodes.log_evidence - fit.nodes.log_evidence
            score = Estimate(difference, bound=full.error + fit.error)
        else:
            score = support.log_average(log_marginals.sum(axis=0))
        yield Joint(score, support, log_marginals)


def _cheap_to_control(full: Fit) -> bool:
    """Control variates cost a pass over every training basket for each shared parameter."""
    hierarchy = full.hierarchy
    passes = len(full.fold.training.known) * (len(hierarchy.names) + 2)
    return hierarchy.effects_df is None and len(hierarchy.names) <= 3 and passes <= MOST_PASSES


def _bridged(full: StanFit, folds: Sequence[tuple[Fit, Observed]]) -> Iterator[Joint]:
    fits = [full, *(fit for fit, _ in folds if isinstance(fit, StanFit))]
    ends = np.cumsum([0, *(len(fit.points) for fit in fits)])
    points = Points.joined([fit.points for fit in fits])
    part = np.concatenate([fit.weights.part for fit in fits])
    marginals = [full.hierarchy.log_marginal(observed, points) for _, observed in folds]
    densities = np.stack([np.zeros(len(points)), *(-each.sum(axis=0) for each in marginals)])

    def draws_of(members: list[int]) -> Floats:
        return np.concatenate([np.arange(ends[k], ends[k + 1]) for k in members])

    def bridge(members: list[int], controlled: bool = False) -> dict[int, Estimate]:
        at, counts = draws_of(members), np.diff(ends)[members]
        controls = [fits[k].controls for k in members if controlled]
        found = log_constants(
            densities[members][:, at], counts, part[at], full.weights.parts, controls
        )
        return {k: found[0] - each for k, each in zip(members[1:], found[1:], strict=True)}

    scores = {k: bridge([0, k])[k] for k in range(1, len(fits))}
    if overlapping := [k for k, s in scores.items() if s.error < ERROR_WITH_OVERLAP]:
        scores |= bridge([0, *overlapping], _cheap_to_control(full))
    for k, score in scores.items():
        fit = fits[k]
        if score.error > ERROR_AIMED_AT:  # a surprising basket: the two posteriors barely meet
            apart = full.log_evidence - fit.log_evidence
            score = apart if apart.error < score.error or k not in overlapping else score
        at = draws_of([k, 0])
        pooled = Pooled.of(-densities[k, at], score, fit.weights, full.weights)
        yield Joint(score, Support.pooled(points.take(at), pooled), marginals[k - 1][:, at])
