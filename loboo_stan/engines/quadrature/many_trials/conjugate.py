"""The normal model with normal priors, in which all but `tau` has a closed form."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.engines.quadrature.many_trials.trials import ManyTrials, Probabilities, Rows
from loboo_stan.engines.quadrature.tau_axis import TauAxis
from loboo_stan.folds.masking import Observed
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats, log_sum, normal_log_density
from loboo_stan.numerics.weights import ERROR_FLOOR

OUTCOMES_AT_ONCE = 3_000


@dataclass(frozen=True)
class _Given:
    """A fit to the baskets outside a fold. Axes run over `tau`, trials and held-out baskets."""

    log_evidence: Floats
    mean: Floats
    variance: Floats
    """Of a held-out basket's value on the link scale, like `mean`."""

    @classmethod
    def of(cls, variant: Variant, outcome: Floats, tau: Floats, held: Rows) -> "_Given":
        model, known = variant.model, variant.everything.known
        x, unseen = np.delete(known.design, held, axis=0), known.design[list(held)]
        prior_mean = known.offset + known.design @ model.structure.location
        residual = np.delete(outcome - prior_mean, held, axis=1)
        weight = 1 / (tau[:, None] ** 2 + np.delete(known.size, held) ** 2)
        weighted = weight[:, :, None] * x
        precision = np.diag(model.structure.scale**-2.0) + x.T @ weighted
        covariance = np.linalg.inv(precision)
        shift = residual @ (weighted @ covariance)
        misfit = ((residual - shift @ x.T) ** 2 @ weight[:, :, None])[..., 0]
        misfit += shift**2 @ model.structure.scale**-2.0
        volume = np.log(weight).sum(axis=1) - np.linalg.slogdet(precision)[1]
        variance = tau[:, None] ** 2 + ((unseen @ covariance) * unseen).sum(axis=2)
        mean = prior_mean[list(held)] + shift @ unseen.T
        return cls((volume[:, None] - misfit) / 2, mean, variance[:, None, :])


def by_tau_rows(trials: ManyTrials) -> Probabilities:
    found = Probabilities.blank(trials.outcome.shape)
    at_once = max(OUTCOMES_AT_ONCE // trials.outcome.shape[1], 1)
    for first in range(0, len(trials), at_once):
        some = slice(first, first + at_once)
        _fill(trials.take(some), found, some)
    return found


def _fill(trials: ManyTrials, found: Probabilities, some: slice) -> None:
    """The axis is widened and refined until it suits every fit of every one of these trials."""
    variant, outcome = trials.variant, trials.outcome
    known = variant.everything.known
    axis = TauAxis.of(variant.model, known, far_quantiles=False)

    def log_masses(t: Floats) -> Floats:
        folds = dict.fromkeys([(), *trials.held_with])
        fits = (_Given.of(variant, outcome, axis.tau(t), held) for held in folds)
        return np.vstack([fit.log_evidence.T for fit in fits]) + axis.log_prior(t)

    widest = Observed(known, outcome[np.ptp(outcome, axis=1).argmax()])
    rows = axis.tabulate(log_masses, variant.model, widest)
    tau, log_prior = axis.tau(rows.nodes), axis.log_prior(rows.nodes)[:, None]
    alternating = (-1.0) ** rows.index * (len(tau) > 1)
    posterior = special.softmax(rows.log_values[: len(trials)].T, axis=0)

    def prediction(held: Rows, j: int) -> tuple[Floats, Floats, Floats]:
        fit, k = _Given.of(variant, outcome, tau, held), held.index(j)
        log_weight = special.log_softmax(fit.log_evidence + log_prior, axis=0)
        return log_weight, fit.mean[..., k], fit.variance[..., k]

    for j, (y, se, held) in enumerate(zip(outcome.T, known.size, trials.held_with, strict=True)):
        log_weight, mean, variance = prediction(held, j)
        weight, sd = np.exp(log_weight), np.sqrt(variance + se**2)
        found.p_lower[some, j] = (weight * special.ndtr((y - mean) / sd)).sum(axis=0)
        found.log_score[some, j] = log_sum(log_weight + normal_log_density(y, mean, sd))
        imbalance = np.abs(alternating @ weight) + np.abs(alternating @ posterior)
        found.error[some, j] = ERROR_FLOOR + imbalance**2
        if len(held) > 1:
            _, mean, variance = prediction((j,), j)
        own = variance / (variance + se**2)
        mean, sd = mean + own * (y - mean), se * np.sqrt(own)
        found.estimate[some, j] = (posterior * mean).sum(axis=0)
        below = special.ndtr((known.offset[j] + trials.true_theta[:, j] - mean) / sd)
        found.below_truth[some, j] = (posterior * below).sum(axis=0)
        if trials.threshold is not None:
            below = special.ndtr((known.offset[j] + trials.threshold[j] - mean) / sd)
            found.below_threshold[some, j] = (posterior * below).sum(axis=0)
