"""A normal approximation to the coefficients' posterior given `tau`, from training data alone.

It is exact for the exchangeable normal model. Elsewhere it only says where to look.
"""

from dataclasses import dataclass

import numpy as np

from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, normal_log_density

MOST_STARTS = 16


@dataclass(frozen=True)
class Approximation:
    """The first axis of each array runs over the values of `tau`."""

    mean: Floats
    precision: Floats
    eta: Floats
    """Where each basket's likelihood was last approximated."""


def approximate(
    hierarchy: Hierarchy, training: Observed, tau: Floats, rounds: int, start: Floats | None = None
) -> Approximation:
    """Newton's method. From a `start`, baskets that disagree with it lose their say, as they do
    under EXNEX or Student-t effects, so that each start leads to its own mode."""
    endpoint, known, outcome = hierarchy.endpoint, training.known, training.outcome
    design, variance = known.design, tau[:, None] ** 2
    eta = endpoint.own_eta(outcome, known.size) + np.zeros_like(variance)
    mean = (hierarchy.location if start is None else start) + np.zeros_like(variance)
    prior_precision = hierarchy.scale**-2.0 + np.zeros_like(variance)
    heavy = np.isfinite(hierarchy.df)
    products = (design[:, :, None] * design[:, None, :]).reshape(len(design), design.shape[1] ** 2)
    diagonal = np.arange(design.shape[1])
    for remaining in range(rounds - 1, -1, -1):
        slope, information = endpoint.slopes(outcome, known.size, eta)
        shrink = 1 / (1 + information * variance)
        pull = slope + information * (eta - known.offset)
        say = shrink
        if start is not None:
            say = shrink * _say(hierarchy, training, mean, variance, information, pull)
        precision = ((say * information) @ products).reshape(len(tau), len(diagonal), len(diagonal))
        precision[:, diagonal, diagonal] += prior_precision
        target = (say * pull) @ design + prior_precision * hierarchy.location
        mean = np.linalg.solve(precision, target[..., None])[..., 0]
        if remaining and heavy.any():
            df, square = hierarchy.df[heavy], ((mean - hierarchy.location) / hierarchy.scale) ** 2
            prior_precision[:, heavy] = (df + 1) / (df + square[:, heavy])
            prior_precision[:, heavy] /= hierarchy.scale[heavy] ** 2
        if remaining and start is None:
            step = known.offset + (mean @ design.T + pull * variance) * shrink - eta
            if not heavy.any() and (step * step * information < 0.05).all():
                break
            eta = eta + np.clip(step, -2, 2)
    return Approximation(mean, precision, eta)


def starts(hierarchy: Hierarchy, training: Observed) -> Floats:
    """Coefficients with `mu` at a spread of the baskets' own estimates, and at the prior's."""
    known = training.known
    own = hierarchy.endpoint.own_eta(training.outcome, known.size) - known.offset
    own = np.sort((own - known.design[:, 1:] @ hierarchy.location[1:])[known.size > 0])
    picked = own[np.linspace(0, len(own) - 1, min(len(own), MOST_STARTS)).round().astype(int)]
    found = np.tile(hierarchy.location, (len(picked) + 1, 1))
    found[:-1, 0] = picked
    return found


def main_modes(hierarchy: Hierarchy, training: Observed, tau: Floats) -> Floats:
    """Of many baskets: the modes, at each `tau`, in which a good share of them has a say."""
    begin, known = starts(hierarchy, training), training.known
    order = np.argsort(hierarchy.endpoint.own_eta(training.outcome, known.size) - known.offset)
    every = max(len(order) // (3 * MOST_STARTS), 1)
    training = training.take(order[every // 2 :: every])  # or each fold would cost ever more
    found = approximate(
        hierarchy, training, tau.repeat(len(begin)), 8, np.tile(begin, (len(tau), 1))
    )
    say = found.precision[:, 0, 0].reshape(len(tau), -1)
    chosen = (say > say.max(axis=1, keepdims=True) / 3).ravel()
    width = found.precision[chosen, 0, 0].max() ** -0.5
    _, distinct = np.unique(np.round(found.mean[chosen, 0] / (4 * width)), return_index=True)
    return found.mean[chosen][distinct]


def _say(
    hierarchy: Hierarchy,
    training: Observed,
    mean: Floats,
    variance: Floats,
    information: Floats,
    pull: Floats,
) -> Floats:
    known = training.known
    information = np.maximum(information, 1e-200)
    estimate, sd = pull / information, np.sqrt(variance + 1 / information)
    centre = mean @ known.design.T
    say, together = np.ones_like(centre), normal_log_density(estimate, centre, sd)
    if (df := hierarchy.effects_df) is not None:
        square = ((estimate - centre) / sd) ** 2
        say = (df + 1) / (df + square)
        together += square / 2 - (df + 1) / 2 * np.log1p(square / df)
    if (prior := hierarchy.nonexchangeable) is not None:
        apart = normal_log_density(estimate, prior.mean, np.sqrt(prior.sd**2 + 1 / information))
        odds_against = np.exp(np.clip(apart - together, -300, 300))
        say = say * known.weight / (known.weight + (1 - known.weight) * odds_against)
    return say
