"""A finished prediction, evaluated at the observed value: its log score and its tails."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Observed
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.predictions.predictive import Cumulative, Predictive, place

SCORE_ERROR, TAIL_ERROR = 1e-3, 3e-3
"""Aimed at; that of a tail is relative."""
MOST_MISMATCH, MISMATCH_ERRORS = 1e-5, 4.0


@dataclass(frozen=True)
class Evaluation:
    log_score: Estimate
    tails: Cumulative

    @property
    def precise(self) -> bool:
        smaller = self.tails.smaller
        return self.log_score.error < SCORE_ERROR and smaller.error <= TAIL_ERROR * smaller.value


UNCHECKED = Evaluation(Estimate(0.0), Cumulative(Estimate(0.0), Estimate(1.0), Estimate(1.0)))


def upper_is_smaller(endpoint: Endpoint, size: float, observed: float, median: float) -> bool:
    if endpoint.censored(size):
        return True
    return observed >= median and not (endpoint.discrete and observed == 0)


def has_mass(endpoint: Endpoint, size: float) -> bool:
    """Whether an outcome's likelihood is a probability, and so part of both tails."""
    return endpoint.discrete or endpoint.censored(size)


def evaluated(predictive: Predictive, outcome: Observed, median: float) -> Evaluation:
    facts = predictive.posterior.model.endpoint, float(outcome.known.size[0])
    score = predictive.log_prob(outcome)
    upper = upper_is_smaller(*facts, place(outcome, predictive.looks), median)
    at = score.exp() if has_mass(*facts) else Estimate(0.0)
    return Evaluation(score, predictive.cdf(outcome, at, upper))


def joint_score(full: Posterior, fold: Posterior, observed: Observed) -> Estimate:
    """Of a fold's held-out baskets: the full data's log evidence less the training data's."""
    if not observed.informative.any():
        return Estimate(0.0)
    if not fold.model.structure.names:  # the same, without the other baskets' rounding
        return Estimate.log_average(fold.weights, fold.log_marginal(observed).sum(axis=0))
    return full.log_evidence - fold.log_evidence


def evaluate(
    posterior: Posterior,
    observed: Observed,
    joint: Estimate,
    medians: Sequence[float],
    looks: Sequence[WithLooks | None] = (),
) -> list[Evaluation]:
    """A surprising outcome is probable only where the fold's posterior has few points or none.
    The fold's own points will do if they give back the score that the two evidences imply."""
    scored = np.flatnonzero(observed.informative).tolist()
    found, looks = [UNCHECKED] * len(medians), looks or [None] * len(medians)
    if len(scored) == 1:
        j = scored[0]
        found[j] = _evaluation(observed.take([j]), medians[j], looks[j], posterior)
        if found[j].precise and _agree(found[j].log_score, joint):
            return found
    if scored and posterior.model.structure.names:
        posterior = posterior.reaching(partial(posterior.model.log_marginal, observed), observed)
    for j in scored:
        compute = partial(_evaluation, observed.take([j]), medians[j], looks[j])
        posterior, found[j] = posterior.settled(compute, lambda each: each.precise)
    return found


def _agree(own: Estimate, joint: Estimate) -> bool:
    mismatch = own - joint
    return abs(mismatch.value) < MOST_MISMATCH + MISMATCH_ERRORS * mismatch.random_error


def _evaluation(
    outcome: Observed, median: float, looks: WithLooks | None, posterior: Posterior
) -> Evaluation:
    return evaluated(Predictive(posterior, outcome.known, looks), outcome, median)
