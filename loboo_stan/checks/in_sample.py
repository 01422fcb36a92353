"""Checks that use the full-data fit, in which each basket has helped to predict itself."""

from functools import partial

import numpy as np

from loboo_stan.checks import rules
from loboo_stan.checks.evaluation import SCORE_ERROR, UNCHECKED, has_mass, upper_is_smaller
from loboo_stan.endpoints.control_arm import WithControlArm
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Observed
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.numerics.arrays import carrying, log_sum
from loboo_stan.numerics.drawn import Weighted
from loboo_stan.numerics.estimates import Estimate, total
from loboo_stan.numerics.mixtures import WIDENING_ERROR, NormalMixture
from loboo_stan.plan.schema import Checks
from loboo_stan.predictions.distribution import distribution
from loboo_stan.predictions.predictive import Cumulative, Predictive, place
from loboo_stan.predictions.with_looks import OutcomeTable
from loboo_stan.records.held_out import ApproachCheck

SMALLEST_RESOLVED_TAIL = 1e-6
"""Unlike a held-out tail, an in-sample one is not followed out beyond the posterior's range."""


def replicate_check(
    full: Posterior, row: int, theta: Weighted, checks: Checks, looks: WithLooks | None = None
) -> ApproachCheck:
    """The posterior predictive check that replicates from the basket's own fitted effect."""
    training, weights = full.fold.training, theta.weights
    endpoint = full.model.endpoint_for(training.known.take([row]))
    outcome, size = float(training.outcome[row]), float(training.known.size[row])
    eta = training.known.offset[row] + theta.values
    if isinstance(endpoint, WithControlArm):  # the treated count has informed alpha as well
        eta = np.clip(eta, -(reach := endpoint.control_value.reach), reach)
        alpha, log_terms = endpoint.control_value.nodes(outcome, size, eta)
        log_weights = weights.log + log_terms - log_sum(log_terms)
        kept = carrying(log_weights)
        batch = weights.batch[..., np.nonzero(kept)[1]]
        weights, eta = weights.like(log_weights[kept], batch), (alpha + eta)[kept]
        endpoint = endpoint.arm
    mixture = NormalMixture(weights, eta, np.zeros_like(eta))
    if looks is None:
        found = distribution(endpoint, size, mixture, checks.interval, whole=False)
    else:
        found = OutcomeTable.of(looks, mixture).distribution(checks.interval)
    tails = UNCHECKED.tails
    if training.informative[row]:
        rank = place(training.take([row]), looks)
        upper = upper_is_smaller(endpoint, size, rank, found.median.place)
        log_at = endpoint.log_likelihood(outcome, size, eta)
        if looks is None:
            log_tail = endpoint.log_tail_at(outcome, size, eta, upper)
        else:
            log_tail = looks.log_tail_at(int(rank), eta, upper)
            log_at += looks.log_share[int(rank)]
        smaller, at = Estimate.log_average(weights, log_tail).exp(), Estimate(0.0)
        if has_mass(endpoint, size):
            at = Estimate.log_average(weights, log_at).exp()
        unresolved = smaller.value if smaller.value < SMALLEST_RESOLVED_TAIL else 0.0
        smaller += Estimate(0.0, bound=unresolved + WIDENING_ERROR * smaller.value)
        tails = Cumulative.of(smaller, at, upper)
    tail = rules.tail_probability(tails, checks.tail)
    ends = {"lower": found.lower, "median": found.median, "upper": found.upper}
    mcse = {name: end.error for name, end in ends.items()} | {"tail_probability": tail.error}
    lower, median, top = ends.values()
    sizes = lower.size, median.size, top.size
    return ApproachCheck(lower.value, median.value, top.value, tail.value, None, mcse, *sizes)


def lppd(full: Posterior) -> Estimate:
    """The log pointwise predictive density, with each basket's effect integrated out."""
    training, found = full.fold.training, []
    for row in np.flatnonzero(training.informative).tolist():
        if full.covers(row):
            found.append(Estimate.log_average(full.weights, full.log_marginals[row]))
        else:
            found.append(_far_score(full, training.take([row])))
    return total(found)


def _far_score(full: Posterior, basket: Observed) -> Estimate:
    further = full.reaching(partial(full.model.log_marginal, basket), basket)
    return further.settled(
        lambda each: Predictive(each, basket.known).log_prob(basket),
        lambda score: score.error < SCORE_ERROR,
    )[1]
