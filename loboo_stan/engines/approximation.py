"""A normal approximation to the coefficients' posterior given `tau`, from training data alone.

It is exact for the exchangeable normal model. Elsewhere it only says where to look.
"""

from dataclasses import dataclass

import numpy as np

from loboo_stan.folds.masking import Known, Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.structure import Structure
from loboo_stan.numerics.arrays import Floats, normal_log_density

MOST_STARTS = 16


@dataclass(frozen=True)
class Approximation:
    """The first axis of each array runs over the values of `tau`."""

    mean: Floats
    precision: Floats
    theta: Floats
    """Where each basket's likelihood was last approximated."""


def approximate(
    model: HierarchicalModel,
    training: Observed,
    tau: Floats,
    rounds: int,
    start: Floats | None = None,
) -> Approximation:
    """Iteratively reweighted least squares. From a `start`, baskets that disagree with it lose
    weight, as they do under EXNEX or Student-t effects, so each start leads to its own mode."""
    structure, likelihood, design = (
        model.structure,
        model.likelihood(training),
        training.known.design,
    )
    variance = tau[:, None] ** 2
    theta = likelihood.own_estimate + np.zeros_like(variance)
    mean = (structure.location if start is None else start) + np.zeros_like(variance)
    prior_precision = structure.scale**-2.0 + np.zeros_like(variance)
    heavy, diagonal = np.isfinite(structure.df), np.arange(design.shape[1])
    products = (design[:, :, None] * design[:, None, :]).reshape(len(design), design.shape[1] ** 2)
    for remaining in range(rounds - 1, -1, -1):
        score, information = likelihood.slopes(theta)
        shrinkage = weight = 1 / (1 + information * variance)
        response = score + information * theta  # the working response, times the information
        if start is not None:
            noise = 1 / np.maximum(information, 1e-200)
            weight = shrinkage * _robust_weight(
                structure, training.known, mean @ design.T, variance, response * noise, noise
            )
        precision = ((weight * information) @ products).reshape(len(tau), *diagonal.shape * 2)
        precision[:, diagonal, diagonal] += prior_precision
        target = (weight * response) @ design + prior_precision * structure.location
        mean = np.linalg.solve(precision, target[..., None])[..., 0]
        if remaining and heavy.any():
            df, square = structure.df[heavy], ((mean - structure.location) / structure.scale) ** 2
            prior_precision[:, heavy] = (df + 1) / (df + square[:, heavy])
            prior_precision[:, heavy] /= structure.scale[heavy] ** 2
        if remaining and start is None:
            step = (mean @ design.T + response * variance) * shrinkage - theta
            if not heavy.any() and (step * step * information < 0.05).all():
                break
            theta = theta + np.clip(step, -2, 2)
    return Approximation(mean, precision, theta)


def covariance(precision: Floats) -> Floats:
    """At a far point, one basket's information can swamp all else to rounding error."""
    return np.linalg.inv(precision * (1 + 1e-12 * np.eye(precision.shape[-1])))


def starts(model: HierarchicalModel, training: Observed) -> Floats:
    """Coefficients with `mu` at a spread of the baskets' own estimates, and at the prior's."""
    known, location = training.known, model.structure.location
    own = model.likelihood(training).own_estimate - known.design[:, 1:] @ location[1:]
    own = np.sort(own[training.informative])
    picked = own[np.linspace(0, len(own) - 1, min(len(own), MOST_STARTS)).round().astype(int)]
    found = np.tile(location, (len(picked) + 1, 1))
    found[:-1, 0] = picked
    return found


def main_modes(model: HierarchicalModel, training: Observed, tau: Floats) -> Floats:
    """Of many baskets: the modes, at each `tau`, in which a good share of them has weight."""
    begin, order = starts(model, training), np.argsort(model.likelihood(training).own_estimate)
    every = max(len(order) // (3 * MOST_STARTS), 1)
    training = training.take(order[every // 2 :: every])  # or each fold would cost ever more
    found = approximate(model, training, tau.repeat(len(begin)), 8, np.tile(begin, (len(tau), 1)))
    precision = found.precision[:, 0, 0].reshape(len(tau), -1)
    chosen = (precision > precision.max(axis=1, keepdims=True) / 3).ravel()
    width = found.precision[chosen, 0, 0].max() ** -0.5
    _, distinct = np.unique(np.round(found.mean[chosen, 0] / (4 * width)), return_index=True)
    return found.mean[chosen][distinct]


def _robust_weight(
    structure: Structure,
    known: Known,
    centre: Floats,
    variance: Floats,
    estimate: Floats,
    noise: Floats,
) -> Floats:
    """The E step: a Student-t's expected precision, times the chance of being exchangeable."""
    sd = np.sqrt(variance + noise)
    weight, exchangeable = np.ones_like(centre), normal_log_density(estimate, centre, sd)
    if (df := structure.effects_df) is not None:
        square = ((estimate - centre) / sd) ** 2
        weight = (df + 1) / (df + square)
        exchangeable += square / 2 - (df + 1) / 2 * np.log1p(square / df)
    if structure.exnex:
        alone = normal_log_density(estimate, known.nex_mean, np.sqrt(known.nex_sd**2 + noise))
        odds_against = np.exp(np.clip(alone - exchangeable, -300, 300))
        weight = weight * known.weight / (known.weight + (1 - known.weight) * odds_against)
    return weight
