"""The normal model with normal priors, in which all but `tau` has a closed form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.engines.quadrature.many_trials.trials import (
    AtLook,
    LookProbabilities,
    ManyTrials,
    Probabilities,
    Rows,
    TrialData,
)
from loboo_stan.engines.quadrature.tau_axis import TauAxis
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
    def of(cls, data: TrialData, tau: Floats, held: Rows) -> "_Given":
        model, known = data.variant.model, data.variant.everything.known
        x, unseen = np.delete(known.design, held, axis=0), known.design[list(held)]
        prior_mean = known.offset + known.design @ model.structure.location
        residual = np.delete(data.outcome - prior_mean, held, axis=1)
        sizes, which = data.size_patterns
        weight = 1 / (tau[:, None, None] ** 2 + np.delete(sizes, held, axis=1) ** 2)
        weighted = weight[..., None] * x
        precision = np.diag(model.structure.scale**-2.0) + x.T @ weighted
        covariance = np.linalg.inv(precision)

        def summed(values: Floats, factors: Floats) -> Floats:
            """Over the baskets, with the factors of each trial's sizes."""
            if len(sizes) == 1:
                return values @ factors[:, 0]
            return np.einsum("...j,...jp->...p", values, factors[:, which])

        shift = summed(residual, weighted @ covariance)
        misfit = summed((residual - shift @ x.T) ** 2, weight[..., None])[..., 0]
        misfit += shift**2 @ model.structure.scale**-2.0
        volume = np.log(weight).sum(axis=2) - np.linalg.slogdet(precision)[1]
        variance = tau[:, None, None] ** 2 + ((unseen @ covariance) * unseen).sum(axis=3)
        mean = prior_mean[list(held)] + shift @ unseen.T
        return cls((volume[:, which] - misfit) / 2, mean, variance[:, which])


class _TauRows:
    """The axis is widened and refined until it suits these folds of every one of these trials."""

    def __init__(self, data: TrialData, folds: Sequence[Rows]) -> None:
        self.data, model = data, data.variant.model
        axis = TauAxis.of(model, data.variant.everything.known, far_quantiles=False)

        def log_masses(t: Floats) -> Floats:
            fits = (_Given.of(data, axis.tau(t), held) for held in dict.fromkeys([(), *folds]))
            return np.vstack([fit.log_evidence.T for fit in fits]) + axis.log_prior(t)

        widest = data.observed(int(np.ptp(data.outcome, axis=1).argmax()))
        rows = axis.tabulate(log_masses, model, widest)
        self.tau, self.log_prior = axis.tau(rows.nodes), axis.log_prior(rows.nodes)[:, None]
        self.alternating = (-1.0) ** rows.index * (len(self.tau) > 1)
        self.posterior = special.softmax(rows.log_values[: len(data)].T, axis=0)

    def prediction(self, held: Rows, j: int) -> tuple[Floats, Floats, Floats]:
        """The log weight of each `tau`, and the mean and variance there of the basket's value."""
        fit, k = _Given.of(self.data, self.tau, held), held.index(j)
        log_weight = special.log_softmax(fit.log_evidence + self.log_prior, axis=0)
        return log_weight, fit.mean[..., k], fit.variance[..., k]

    def updated(self, j: int, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """The mean and sd of the basket's effect, given its own outcome too."""
        y, se = self.data.outcome[:, j], self.data.size_of(j)
        own = variance / (variance + se**2)
        offset = self.data.variant.everything.known.offset[j]
        return mean + own * (y - mean) - offset, se * np.sqrt(own)

    def below(self, theta: Floats, mean: Floats, sd: Floats) -> Floats:
        return (self.posterior * special.ndtr((theta - mean) / sd)).sum(axis=0)

    def error(self, *weights: Floats) -> Floats:
        imbalance = sum(np.abs(self.alternating @ each) for each in (self.posterior, *weights))
        return ERROR_FLOOR + np.square(imbalance)


def _blocks(data: TrialData) -> list[slice]:
    at_once = max(OUTCOMES_AT_ONCE // data.outcome.shape[1], 1)
    return [slice(first, first + at_once) for first in range(0, len(data), at_once)]


def by_tau_rows(trials: ManyTrials) -> Probabilities:
    found, offset = (
        Probabilities.blank(trials.outcome.shape),
        trials.variant.everything.known.offset,
    )
    for some in _blocks(trials):
        block = trials.take(some)
        rows = _TauRows(block, trials.held_with)
        for j, (y, held) in enumerate(zip(block.outcome.T, trials.held_with, strict=True)):
            log_weight, mean, variance = rows.prediction(held, j)
            weight, sd = np.exp(log_weight), np.sqrt(variance + block.size_of(j) ** 2)
            found.p_lower[some, j] = (weight * special.ndtr((y - mean) / sd)).sum(axis=0)
            found.log_score[some, j] = log_sum(log_weight + normal_log_density(y, mean, sd))
            found.error[some, j] = rows.error(weight)
            if len(held) > 1:
                _, mean, variance = rows.prediction((j,), j)
            mean, sd = rows.updated(j, mean, variance)
            found.estimate[some, j] = offset[j] + (rows.posterior * mean).sum(axis=0)
            found.below_truth[some, j] = rows.below(block.true_theta[:, j], mean, sd)
            if trials.threshold is not None:
                found.below_threshold[some, j] = rows.below(trials.threshold[j], mean, sd)
    return found


def look_by_tau_rows(trials: AtLook) -> LookProbabilities:
    found = LookProbabilities.blank(trials)
    for some in _blocks(trials):
        rows = _TauRows(trials.take(some), ())
        for j in np.flatnonzero(trials.judged[some].any(axis=0)).tolist():
            mean, sd = rows.updated(j, *rows.prediction((j,), j)[1:])
            found.error[some, j] = rows.error()
            for rule, threshold in enumerate(trials.thresholds[j]):
                found.below_threshold[some, j, rule] = rows.below(threshold, mean, sd)
    return found
