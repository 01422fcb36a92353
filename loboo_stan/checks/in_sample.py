"""Checks that use the full-data fit, in which each basket has helped to predict itself."""

import numpy as np

from loboo_stan.checks.averages import Support, reaching
from loboo_stan.checks.evaluation import UNCHECKED, Tails, upper_is_smaller
from loboo_stan.fits.components import NormalMixture
from loboo_stan.fits.fit import Fit
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.estimates import Estimate, total
from loboo_stan.numerics.marginals import TABULATED_FLOOR, Marginal
from loboo_stan.plan.schema import Checks
from loboo_stan.predictions.distribution import distribution
from loboo_stan.records.held_out import ApproachCheck


def replicate_check(full: Fit, row: int, theta: Marginal, checks: Checks) -> ApproachCheck:
    """The posterior predictive check that replicates from the basket's own fitted effect."""
    endpoint, training, weights = full.hierarchy.endpoint, full.fold.training, theta.weights
    outcome, size = float(training.outcome[row]), float(training.known.size[row])
    eta = training.known.offset[row] + theta.values
    mixture = NormalMixture(weights, eta, np.zeros_like(eta))
    found = distribution(endpoint, size, mixture, checks.interval, whole=False)
    tails = UNCHECKED.tails
    if size > 0:
        upper = upper_is_smaller(outcome, found.median.value, endpoint.discrete)
        smaller = Estimate.log_average(
            weights, endpoint.log_tail_at(outcome, size, eta, upper)
        ).exp()
        at = Estimate(0.0)
        if endpoint.discrete:
            at = Estimate.log_average(weights, endpoint.log_likelihood(outcome, size, eta)).exp()
        # Unlike a held-out tail, this one is not followed out beyond the posterior's own range.
        unseen = smaller.value if smaller.value < (1e-4 if weights.sampled else 1e-7) else 0.0
        smaller += Estimate(0.0, bound=unseen + TABULATED_FLOOR * smaller.value)
        tails = Tails.of(smaller, at, upper)
    tail = tails.chosen(checks.tail)
    ends = {"lower": found.lower, "median": found.median, "upper": found.upper}
    mcse = {name: end.error for name, end in ends.items()} | {"tail_probability": tail.error}
    return ApproachCheck(
        found.lower.value, found.median.value, found.upper.value, tail.value, None, mcse
    )


def lppd(full: Fit) -> Estimate:
    """With each basket's effect integrated out."""
    training, support = full.fold.training, Support.plain(full.points, full.weights)
    found = []
    for row in np.flatnonzero(training.known.size > 0).tolist():
        if support.covers(full.log_marginals[row : row + 1]):
            found.append(support.log_average(full.log_marginals[row]))
        else:
            found.append(_far_average(full, training.take([row])))
    return total(found)


def _far_average(full: Fit, basket: Observed) -> Estimate:
    support = reaching(full, lambda points: full.hierarchy.log_marginal(basket, points), basket)
    return support.log_average(full.hierarchy.log_marginal(basket, support.points)[0])
