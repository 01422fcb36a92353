"""Smooth marginal densities from lattice nodes.

Where `tau` is below the lattice's step, the nodes' normal distributions form a comb. Each such
tooth is widened by one to four times a variance that closes the gaps, and the four results are
extrapolated back to no widening.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from loboo_stan.fits.components import Components
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.quadrature.nodes import Nodes
from loboo_stan.fits.scales import bulk_scales, scales
from loboo_stan.folds.masking import Known, Observed
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats, log_sum
from loboo_stan.numerics.marginals import Tabulated
from loboo_stan.numerics.trapezoid import tabulate

WIDENING = 0.8
"""In lattice steps."""
WIDENINGS = np.arange(1.0, 5.0)[:, None]
EXTRAPOLATION = np.array([4.0, -6.0, 4.0, -1.0])[:, None]
LIGHTEST = -21.0
BLOCK = 65_536


@dataclass(frozen=True)
class Normals:
    """A sum of normal densities, whose weights may be negative."""

    log_weight: Floats
    mean: Floats
    variance: Floats
    sign: Floats

    @classmethod
    def smoothed(cls, log_weight: Floats, mean: Floats, variance: Floats, gap: Floats) -> "Normals":
        """`gap` is the variance that closes the comb, and 0 where there is none."""
        comb, plain = gap > 0, gap == 0
        teeth = (
            log_weight[comb] + np.log(np.abs(EXTRAPOLATION)),
            mean[comb] + 0 * WIDENINGS,
            variance[comb] + WIDENINGS * gap[comb],
            np.sign(EXTRAPOLATION) + 0 * gap[comb],
        )
        rest = log_weight[plain], mean[plain], variance[plain], np.ones(plain.sum())
        return cls(*(np.concatenate([a.ravel(), b]) for a, b in zip(teeth, rest, strict=True)))

    def density(self, x: Floats, log_factor: Floats | None = None) -> Floats:
        level = self.log_weight - 0.5 * np.log(self.variance) - LOG_ROOT_2PI
        rate, total = -0.5 / self.variance, np.zeros(len(x))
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
            total += np.exp(terms, out=terms) @ self.sign[some]
        return total


def closing_gap(sd: Floats, spacing: Floats) -> Floats:
    return np.where(sd < WIDENING * spacing, (WIDENING * spacing) ** 2, 0.0)


def centre_marginal(nodes: Nodes, design: Floats) -> Tabulated:
    """Of mu + x·beta, or of one coefficient."""
    points, kept = nodes.points, nodes.weights.log > LIGHTEST
    mean = points.centre(design[None])[0]
    variance = points.centre_variance(design[None])[0] + 0 * mean
    gap = (WIDENING * nodes.spacing(design)) ** 2
    return _from_normals(nodes.weights.log[kept], mean[kept], variance[kept], gap[kept])


def unseen_theta_marginal(hierarchy: Hierarchy, nodes: Nodes, basket: Known) -> Tabulated:
    parts = Components.of(hierarchy, basket, nodes.points)
    log_weight = parts.log_share + nodes.weights.log
    gap = closing_gap(parts.sd, _spacing(nodes, basket, parts))
    variance, kept = parts.sd**2 + parts.centre_variance, log_weight > LIGHTEST
    return _from_normals(log_weight[kept], parts.mean[kept], variance[kept], gap[kept])


def theta_marginal(
    hierarchy: Hierarchy, nodes: Nodes, basket: Observed, log_marginal: Floats, order: int
) -> Tabulated:
    """The posterior of a training basket's effect, far enough out for moments of this order."""
    endpoint, known = hierarchy.endpoint, basket.known
    outcome, size, offset = basket.outcome[0], known.size[0], known.offset[0]
    parts, log_likelihood, log_weight = _posterior_components(
        hierarchy, nodes, basket, log_marginal
    )
    heft = np.log1p(parts.sd / parts.sd[:, [nodes.weights.log.argmax()]].clip(1e-100))
    kept = log_weight + (0 if endpoint.two_sided(outcome, size) else order) * heft > LIGHTEST
    spacing = _spacing(nodes, known, parts)[kept]
    log_weight, centre, sd = log_weight[kept], parts.mean[kept], parts.sd[kept]
    gap = closing_gap(sd, spacing)
    # Given a comb's tooth, or a normal likelihood, the effect is normal.
    normal = (gap > 0) | endpoint.conjugate
    eta = np.where(normal, offset + centre, endpoint.own_eta(outcome, size))
    for _ in range(1 if endpoint.conjugate else 3):
        slope, information = endpoint.slopes(outcome, size, eta)
        shrink = 1 / (1 + information * sd**2)
        mean = (centre + sd**2 * (slope + information * (eta - offset))) * shrink
        eta = np.where(normal, offset + mean, eta)
    variance = shrink * sd**2 + shrink**2 * (parts.centre_variance + 0 * parts.sd)[kept]
    exact = Normals.smoothed(log_weight[normal], mean[normal], variance[normal], gap[normal])
    log_cavity = (log_weight - log_likelihood[kept])[~normal]
    cavity = Normals(log_cavity, centre[~normal], sd[~normal] ** 2, np.ones(len(log_cavity)))

    def density(x: Floats) -> Floats:
        return exact.density(x) + cavity.density(
            x, endpoint.log_likelihood(outcome, size, offset + x)
        )

    return _tabulated(density, log_weight, mean, variance + gap, order)


def _posterior_components(
    hierarchy: Hierarchy, nodes: Nodes, basket: Observed, log_marginal: Floats
) -> tuple[Components, Floats, Floats]:
    """The components, the outcome's log probability under each, and their log posterior weights."""
    every = scales(hierarchy.effects_df)
    count = len(bulk_scales(hierarchy.effects_df).factor)
    known = basket.known
    while True:  # an outlier is explained by Student-t scales of tiny prior weight
        parts = Components.of(hierarchy, known, nodes.points, every.first(count))
        if len(parts.mean) == 1:
            return parts, log_marginal[None], nodes.weights.log[None]
        together, mean = parts.exchangeable, known.offset + parts.mean
        found = hierarchy.endpoint.log_marginal(
            basket.outcome, known.size, mean[:together], parts.sd[:together]
        )
        if together < len(mean):
            found = np.vstack(
                [found, hierarchy.log_apart(basket) - parts.log_share[-1] + 0 * mean[-1]]
            )
        joint = parts.log_share + found
        log_weight = nodes.weights.log + joint - log_sum(joint)
        if not together or count >= len(every.factor):
            return parts, found, log_weight
        reached = log_marginal - log_sum(joint)
        if nodes.weights.values @ -np.expm1(-reached) < 3e-6:
            return parts, found, log_weight
        count *= 2


def _spacing(nodes: Nodes, basket: Known, parts: Components) -> Floats:
    spacing = np.zeros_like(parts.mean)
    spacing[: parts.exchangeable] = nodes.spacing(basket.design[0])
    return spacing


def _from_normals(log_weight: Floats, mean: Floats, variance: Floats, gap: Floats) -> Tabulated:
    normals = Normals.smoothed(log_weight, mean, variance, gap)
    return _tabulated(normals.density, log_weight, mean, variance + gap, order=0)


def _tabulated(
    density: Callable[[Floats], Floats],
    log_weight: Floats,
    mean: Floats,
    variance: Floats,
    order: int,
) -> Tabulated:
    """On a sinh-stretched grid about the sharpest part of roughly these normal components."""
    weight = np.exp(log_weight)
    height = weight / np.sqrt(variance)
    height /= height.sum()
    centre = height @ mean
    width = 2 * np.sqrt(height @ (mean - centre) ** 2 + (height @ np.sqrt(variance)) ** 2)
    seen = log_weight > -14
    reach = 5 * np.sqrt(variance[seen])
    first = (mean[seen] - reach).min() - centre, (mean[seen] + reach).max() - centre

    def log_masses(u: Floats) -> Floats:
        mass = np.log(np.maximum(density(centre + width * np.sinh(u)) * width, 1e-280))
        stretch = np.log(np.cosh(u))
        return np.stack([mass + stretch, mass + (1 + order) * stretch])

    start = np.arcsinh(first[0] / width) - 0.3, np.arcsinh(first[1] / width) + 0.3
    grid = tabulate(log_masses, 0.14, start, (-400, 400), roughness=5e-4)
    return Tabulated(grid, lambda u: centre + width * np.sinh(u))
