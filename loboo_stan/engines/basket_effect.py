"""The posterior density of a training basket's effect: its likelihood times the normal
distributions that the points give it, averaged over the points (Rao-Blackwellisation)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Observed
from loboo_stan.model.likelihood import Likelihood
from loboo_stan.model.scale_mixture import all_scales, bulk_scales
from loboo_stan.model.structure import Components
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats, Ints, log_sum
from loboo_stan.numerics.marginals import Tabulated
from loboo_stan.numerics.mixtures import extrapolated, widening
from loboo_stan.numerics.trapezoid import tabulate

LIGHTEST_LOG_WEIGHT = -21.0
SCALES_LEFT_OUT = 3e-6
FIRST_STEP = 0.14
ROUGHNESS = 5e-4
BLOCK = 65_536


@dataclass(frozen=True)
class _Normals:
    """A sum of normal densities."""

    log_weight: Floats
    mean: Floats
    variance: Floats
    factors: Floats
    """One row a density and one column a batch; they may be negative."""

    def density(self, x: Floats, log_factor: Floats | None = None) -> Floats:
        level = self.log_weight - 0.5 * np.log(self.variance) - LOG_ROOT_2PI
        rate, total = -0.5 / self.variance, np.zeros((len(x), self.factors.shape[1]))
        at_once = max(BLOCK // len(x), 256)
        for first in range(0, len(level), at_once):
            some = slice(first, first + at_once)
            terms = x[:, None] - self.mean[some]
            terms *= terms
            terms *= rate[some]
            terms += level[some]
            if log_factor is not None:
                terms += log_factor[:, None]
            np.maximum(terms, -700.0, out=terms)  # underflow is slow
            total += np.exp(terms, out=terms) @ self.factors[some]
        return total


def theta_marginals(posterior: Posterior) -> list[Tabulated]:
    """Of each training basket. Like baskets with equal outcomes share one."""
    _, which = posterior.fold.training.distinct()
    found = [theta_marginal(posterior, j) for j in np.unique(which, return_index=True)[1]]
    return [found[k] for k in which]


def theta_marginal(posterior: Posterior, index: int) -> Tabulated:
    model, weights, basket = (
        posterior.model,
        posterior.weights,
        posterior.fold.training.take([index]),
    )
    known, likelihood = basket.known, model.likelihood(basket)
    order = sum(posterior.finite.of_theta(known.design[0], known.weight[0], r) for r in (1, 2))
    prior, log_marginal, log_weight = components(posterior, basket, posterior.log_marginals[index])
    # A wide component of little weight can still carry a moment.
    log_width = np.log1p(prior.sd / prior.sd[:, [weights.log.argmax()]].clip(1e-100))
    kept = log_weight + (0 if likelihood.two_sided[0] else order) * log_width > LIGHTEST_LOG_WEIGHT
    row, point = np.nonzero(kept)
    log_weight, centre, sd = log_weight[kept], prior.mean[kept], prior.sd[kept]
    added = widening(sd, posterior.spacing(known.design[0])[point] * (row < prior.exchangeable))

    normal = (added > 0) | model.endpoint.conjugate
    unknown = np.broadcast_to(prior.centre_variance, kept.shape)[kept]
    mean, variance = _laplace(likelihood, centre, sd, unknown, normal)
    batches = np.eye(weights.batches) if weights.random else np.ones((weights.batches, 1))

    def normals(at: Ints, log: Floats, mean: Floats, variance: Floats) -> _Normals:
        which, factor, widened = extrapolated(variance[at], added[at])
        at = at[which]
        return _Normals(
            log[at], mean[at], widened, factor[:, None] * batches[weights.batch[point[at]]]
        )

    updated = normals(np.flatnonzero(normal), log_weight, mean, variance)
    priors = normals(np.flatnonzero(~normal), log_weight - log_marginal[kept], centre, sd**2)

    def density(x: Floats) -> Floats:
        return updated.density(x) + priors.density(x, likelihood.log(x))

    return _tabulated(density, log_weight, mean, variance + added, order)


def _laplace(
    likelihood: Likelihood, centre: Floats, sd: Floats, unknown: Floats, normal: Floats
) -> tuple[Floats, Floats]:
    """The mean and variance of each component once updated, by Newton's method. They are as good
    as exact where it is `normal`: narrow, or under a normal likelihood. Elsewhere, only rough."""
    theta = np.where(normal, centre, likelihood.own_estimate)
    for _ in range(1 if likelihood.endpoint.conjugate else 3):
        score, information = likelihood.slopes(theta)
        shrinkage = 1 / (1 + information * sd**2)
        mean = (centre + sd**2 * (score + information * theta)) * shrinkage
        theta = np.where(normal, mean, theta)
    return mean, shrinkage * sd**2 + shrinkage**2 * unknown


def components(
    posterior: Posterior, basket: Observed, log_marginal: Floats
) -> tuple[Components, Floats, Floats]:
    """The components, the outcome's log probability under each, and their log posterior weights."""
    model, weights, df = posterior.model, posterior.weights, posterior.model.structure.effects_df
    scales, count = all_scales(df), len(bulk_scales(df).factor)
    kernel = model.marginal_kernel(basket)
    while True:  # an outlier is explained by Student-t scales of tiny prior weight
        prior = model.structure.effect(basket.known, posterior.points, scales.first(count))
        if len(prior.mean) == 1:
            return prior, log_marginal[None], weights.log[None]
        found, shared = np.empty_like(prior.mean), slice(prior.exchangeable)
        found[shared] = kernel(prior.mean[shared], prior.sd[shared])
        found[prior.exchangeable :] = model.log_nonexchangeable(basket) - prior.log_share[-1]
        joint = prior.log_share + found
        left_out = weights.values @ -np.expm1(log_sum(joint) - log_marginal)
        if left_out < SCALES_LEFT_OUT or count >= len(scales.factor):
            return prior, found, weights.log + (joint - log_sum(joint))
        count *= 2


def _tabulated(
    density: Callable[[Floats], Floats],
    log_weight: Floats,
    mean: Floats,
    variance: Floats,
    order: int,
) -> Tabulated:
    """On a sinh-stretched grid about the sharpest of roughly these normal components, and far
    enough out for moments of this order."""
    height = np.exp(log_weight) / np.sqrt(variance)
    height /= height.sum()
    centre = height @ mean
    width = 2 * np.sqrt(height @ (mean - centre) ** 2 + (height @ np.sqrt(variance)) ** 2)
    seen = log_weight > log_weight.max() - 10
    reach = 5 * np.sqrt(variance[seen])
    ends = (mean[seen] - reach).min() - centre, (mean[seen] + reach).max() - centre
    fractions: dict[float, Floats] = {}

    def log_masses(u: Floats) -> Floats:
        by_batch = density(centre + width * np.sinh(u)) * width
        total = by_batch.sum(axis=1, keepdims=True)
        even = np.full_like(by_batch, 1 / by_batch.shape[1])
        found = np.divide(by_batch, total, out=even, where=total > 1e-280)
        fractions.update(zip(u.tolist(), found, strict=True))
        mass, stretch = np.log(np.maximum(total[:, 0], 1e-280)), np.log(np.cosh(u))
        return np.stack([mass + stretch, mass + (1 + order) * stretch])

    start = np.arcsinh(ends[0] / width) - 0.3, np.arcsinh(ends[1] / width) + 0.3
    grid = tabulate(log_masses, FIRST_STEP, start, (-400, 400), ROUGHNESS)
    table = np.array([fractions[u] for u in grid.nodes.tolist()]).T
    return Tabulated(grid, lambda u: centre + width * np.sinh(u), table if len(table) > 1 else None)
