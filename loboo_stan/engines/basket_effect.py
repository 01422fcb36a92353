"""The posterior density of a training basket's effect: its likelihood times the
distributions that the points give it, averaged over the points (Rao-Blackwellisation)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from loboo_stan.engines.posterior import Posterior
from loboo_stan.model.likelihood import Likelihood
from loboo_stan.model.scale_mixture import all_scales, bulk_scales
from loboo_stan.model.structure import Components
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Bools, Floats, Ints, log_sum
from loboo_stan.numerics.marginals import Tabulated
from loboo_stan.numerics.mixtures import extrapolated, widening
from loboo_stan.numerics.trapezoid import tabulate

LIGHTEST_LOG_WEIGHT = -21.0
SCALES_LEFT_OUT = 3e-6
FIRST_STEP = 0.14
ROUGHNESS = 5e-4
BLOCK = 65_536


@dataclass(frozen=True)
class _DensitySum:
    """A sum of normal densities or, with `df`, of Student-t ones."""

    log_weight: Floats
    mean: Floats
    variance: Floats
    factors: Floats
    """One row a density and one column a batch; they may be negative."""
    df: float | None = None

    def density(self, x: Floats, log_factor: Floats | None = None) -> Floats:
        level = self.log_weight - 0.5 * np.log(self.variance) - LOG_ROOT_2PI
        rate, total = -0.5 / self.variance, np.zeros((len(x), self.factors.shape[1]))
        if df := self.df:
            rate, level = (
                rate * (-2 / df),
                level + np.log(special.poch(df / 2, 0.5) * (2 / df) ** 0.5),
            )
        at_once = max(BLOCK // len(x), 256)
        for first in range(0, len(level), at_once):
            some = slice(first, first + at_once)
            terms = x[:, None] - self.mean[some]
            terms *= terms
            terms *= rate[some]
            if df:
                terms += 1
                np.log(terms, out=terms)
                terms *= -(df + 1) / 2
            terms += level[some]
            if log_factor is not None:
                terms += log_factor[:, None]
            np.maximum(terms, -700.0, out=terms)  # underflow is slow
            total += np.exp(terms, out=terms) @ self.factors[some]
        return total


class _Parts(NamedTuple):
    """The distributions that the points give an effect before its own data."""

    log_weight: Floats
    """After those data."""
    log_factor: Floats
    """Of its density times the likelihood."""
    centre: Floats
    sd: Floats
    batch: Ints
    added: Floats
    """The variance that closes the gaps between points."""
    unknown: Floats
    """The variance of a centre that is integrated out."""
    heavy: Bools
    """A whole Student-t, whose scale is `sd`."""

    @classmethod
    def of(
        cls,
        *required: Floats,
        added: Floats | float = 0.0,
        unknown: Floats | float = 0.0,
        heavy: bool = False,
    ) -> "_Parts":
        """From columns that broadcast together."""
        columns = np.broadcast_arrays(*required, added, unknown, heavy)
        return cls(*(column.ravel() for column in columns))

    @classmethod
    def joined(cls, parts: Iterable["_Parts"]) -> "_Parts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, kept: Bools) -> "_Parts":
        return _Parts(*(column[kept] for column in self))


def theta_marginals(posterior: Posterior, had: Sequence[Tabulated | None] = ()) -> list[Tabulated]:
    """Of each training basket. Like baskets with equal outcomes share one, which is taken from
    those `had` already if all of them have it."""
    _, which = posterior.fold.training.distinct()
    alike = (np.flatnonzero(which == k).tolist() for k in range(which.max(initial=-1) + 1))
    found = [
        (had and all(had[j] for j in rows) and had[rows[0]]) or theta_marginal(posterior, rows[0])
        for rows in alike
    ]
    return [found[k] for k in which]


def theta_marginal(posterior: Posterior, index: int) -> Tabulated:
    model, weights, basket = (
        posterior.model,
        posterior.weights,
        posterior.fold.training.take([index]),
    )
    known, likelihood, df = basket.known, model.likelihood(basket), model.structure.effects_df
    order = sum(posterior.finite.of_theta(known.design[0], known.weight[0], r) for r in (1, 2))
    needed = 0 if likelihood.two_sided[0] else order
    heaviest = posterior.points.take(np.array([weights.log.argmax()]))
    unit, middle = max(heaviest.tau.item(), 1e-100), heaviest.centre(known.design).item()

    def matters(part: _Parts) -> Bools:
        """A wide or distant component of little weight can still carry a moment. That is
        `needed` only on a logit or log scale, where distances have the unit 1."""
        size = part.sd / unit + np.abs(part.centre - middle)
        return part.log_weight + needed * np.log(1 + size) > LIGHTEST_LOG_WEIGHT

    parts = _Parts.joined(part.take(matters(part)) for part in _parts(posterior, index, needed))
    normal = (parts.added > 0) | (model.endpoint.conjugate & ~parts.heavy)
    mean, variance = _laplace(likelihood, parts.centre, parts.sd, parts.unknown, normal)
    batches = np.eye(weights.batches) if weights.random else np.ones((weights.batches, 1))

    def summed(some: Bools, log: Floats, mean: Floats, variance: Floats) -> _DensitySum:
        which, factor, widened = extrapolated(variance[some], parts.added[some])
        at = np.flatnonzero(some)[which]
        return _DensitySum(log[at], mean[at], widened, factor[:, None] * batches[parts.batch[at]])

    updated = summed(normal, parts.log_weight, mean, variance)
    before = parts.log_factor, parts.centre, parts.sd**2
    priors = summed(~normal & ~parts.heavy, *before), replace(summed(parts.heavy, *before), df=df)

    def density(x: Floats) -> Floats:
        log_likelihood = likelihood.log(x)
        return sum((each.density(x, log_likelihood) for each in priors), updated.density(x))

    return _tabulated(density, parts.log_weight, mean, variance + parts.added, order)


def _parts(posterior: Posterior, index: int, order: int) -> Iterator[_Parts]:
    """A Student-t is split into its normal scales only where some must be widened, or where a
    moment of this `order` barely exists."""
    model, points, weights = posterior.model, posterior.points, posterior.weights
    basket, df = posterior.fold.training.take([index]), model.structure.effects_df
    known, log_marginal = basket.known, posterior.log_marginals[index]
    log_factor, alone = weights.log - log_marginal, -np.inf
    if (weight := known.weight[0]) < 1:  # the same at every point, so once a batch is enough
        alone = model.log_nonexchangeable(basket).item()
        shares = weights.by_batch(np.exp(log_factor + alone))
        batch = np.flatnonzero(shares)
        log = np.log(shares[batch])
        yield _Parts.of(log, log - alone + np.log1p(-weight), known.nex_mean, known.nex_sd, batch)
    if weight == 0:
        return
    spacing, centre = posterior.spacing(known.design[0]), points.centre(known.design)[0]
    log_weight = weights.log + np.log(np.maximum(-np.expm1(alone - log_marginal), 1e-300))
    whole = log_weight, log_factor + np.log(weight), centre, points.tau, weights.batch
    if df is None:
        unknown = points.centre_variance(known.design)[0]
        yield _Parts.of(*whole, added=widening(points.tau, spacing), unknown=unknown)
        return
    split = (widening(points.tau, spacing * (1 + 3 / df)) > 0) | (df < order + 1)
    yield _Parts.of(*whole, heavy=True).take(~split)
    if len(at := np.flatnonzero(split)):
        prior, log_each, log_weight = components(posterior, index, at)
        rows = slice(prior.exchangeable)
        scales = log_weight[rows], (log_weight - log_each)[rows], centre[at], prior.sd[rows]
        yield _Parts.of(*scales, weights.batch[at], added=widening(prior.sd[rows], spacing[at]))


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
    posterior: Posterior, index: int, at: Ints | slice
) -> tuple[Components, Floats, Floats]:
    """A training basket's normal components at some points, its outcome's log probability under
    each, and their log posterior weights."""
    model, df = posterior.model, posterior.model.structure.effects_df
    basket, log_marginal = posterior.fold.training.take([index]), posterior.log_marginals[index, at]
    points, log_weight = posterior.points.take(at), posterior.weights.log[at]
    scales, count = all_scales(df), len(bulk_scales(df).factor)
    kernel = model.marginal_kernel(basket)
    while True:  # an outlier is explained by Student-t scales of tiny prior weight
        prior = model.structure.effect(basket.known, points, scales.first(count))
        if len(prior.mean) == 1:
            return prior, log_marginal[None], log_weight[None]
        found, shared = np.empty_like(prior.mean), slice(prior.exchangeable)
        found[shared] = kernel(prior.mean[shared], prior.sd[shared])
        found[prior.exchangeable :] = model.log_nonexchangeable(basket) - prior.log_share[-1]
        joint = prior.log_share + found
        left_out = np.exp(log_weight) @ -np.expm1(log_sum(joint) - log_marginal)
        if left_out < SCALES_LEFT_OUT or count >= len(scales.factor):
            return prior, found, log_weight + (joint - log_sum(joint))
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
