"""What a distribution of an effect is worth as a prior: its effective sample size.

The expected local information ratio, ELIR (Neuenschwander et al. 2020, Biometrics 76:578), is the
prior mean of the prior's information over one patient's. It is taken on the link scale.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.endpoints.conjugate_priors import Conjugate
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Known
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats, Ints, carrying
from loboo_stan.numerics.condensing import condensed
from loboo_stan.numerics.estimates import Estimate, total
from loboo_stan.numerics.mixtures import RICHARDSON, WIDENINGS, NormalMixture, widening
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.predictions.prediction import existing_moments

BODY = 0.9999
LARGEST_TAIL_SHARE = 0.05
"""An ELIR is given only if no more of it than this comes from outside the central `BODY`."""
FRINGE = 1e-6
"""So far out, a posterior's points thin out. What lies beyond counts as error."""
FIRST_STEP, HALVINGS, MOST_IMBALANCE = 0.1, 5, 0.03
GRID_ERROR, MOST_LAST_TERM = 1e-4, 0.003
EVEN_WIDTHS = 4.0
"""The grid is nearly even for this many widths of the peak."""
FINE_STEP = 0.005
FURTHEST = 1e6
"""In widths of the peak."""
BLOCK = 65_536
_ONE_ORDER_LESS = np.array([3.0, -3.0, 1.0, 0.0])


@dataclass(frozen=True)
class SampleSize:
    elir: Estimate | None = None
    """None where it is infinite, or its tails rule it."""
    moment: Estimate | None = None
    """That of the conjugate prior with the same mean and variance, if those exist."""


def sample_size(posterior: Posterior, basket: Known, conjugate: Conjugate) -> SampleSize:
    """Of the effect of a basket that has given no data."""
    if conjugate.unit is None:
        return SampleSize()
    design, weight, found = basket.design[0], basket.weight[0], None
    if conjugate.steady or posterior.finite.of_mean_outcome("exponential", design, weight, 1):
        eta = posterior.unseen_effect(basket).shifted(float(basket.offset[0]))
        found = elir_of_normals(eta, conjugate)
    return SampleSize(found, _moment_matched(posterior, basket, conjugate))


def _moment_matched(posterior: Posterior, basket: Known, conjugate: Conjugate) -> Estimate | None:
    try:
        moments, exists = existing_moments(posterior, basket, conjugate.variable)
    except UnresolvedError:  # a variance that no number can hold is as good as infinite
        return None
    mean, variance = moments.mean, moments.between + moments.shared
    if exists < 2 or not variance.value > 0:
        return None
    if conjugate.steady:  # the points need not reach all that a heavy tail adds to the variance
        light = ~carrying(posterior.weights.log)
        sd = posterior.model.structure.effect(basket, posterior.points.take(light)).sd[0]
        variance += Estimate(0.0, bound=float(posterior.weights.values[light] @ sd**2))
    size, by_mean = conjugate.matched_size(mean.value, variance.value)
    by_variance = (conjugate.matched_size(mean.value, variance.value * (1 - 1e-6))[0] - size) / 1e-6
    return mean.mapped(size, by_mean) + variance.mapped(0.0, -by_variance / variance.value)


def elir_of_normals(eta: NormalMixture, conjugate: Conjugate) -> Estimate | None:
    """On ever finer grids, until one resolves every peak that matters."""
    sd = np.sqrt(eta.sd**2 + widening(eta.sd, eta.spacing))
    if not sd.all():  # bare draws have no density
        return None
    heights = eta.weights.values / sd
    centre, width = heights @ eta.mean / heights.sum(), 1 / heights.sum()
    # Against an information that falls exponentially, a normal counts most a variance away.
    reach = np.abs(eta.mean - centre) + sd * (6 if conjugate.steady else 6 + np.minimum(sd, 30))
    for step in FIRST_STEP / 2.0 ** np.arange(HALVINGS + 1):
        gap = EVEN_WIDTHS * width * step  # narrower components would fall between the nodes
        grid = _grid(centre, EVEN_WIDTHS * width, reach.max(), step)
        smooth = replace(eta, spacing=np.maximum(eta.spacing, gap))
        found, imbalance, last_term = _on_grid(smooth, conjugate, *grid)
        blurred = last_term > MOST_LAST_TERM and heights[sd < gap / 2].sum() * width > 1e-3
        if imbalance < MOST_IMBALANCE and not blurred:
            break
    return found


def _on_grid(
    eta: NormalMixture, conjugate: Conjugate, at: Floats, cell: Floats
) -> tuple[Estimate | None, float, float]:
    """The ELIR, the grid's imbalance, and the relative size of the extrapolation's last term.

    With g for one unit's variance, the ELIR is the integral of g p'²/p - g p''. The second term is
    integrated by parts, as finitely many points give p'' poorly.
    """
    weights, added = eta.weights, widening(eta.sd, eta.spacing)

    def densities(some: Ints, times: float) -> Floats:
        terms = some, np.ones(len(some)), eta.sd[some] ** 2 + times * added[some]
        return _densities(at, *condensed(weights, terms, eta.mean))

    narrow = [densities(np.flatnonzero(added), k) for k in (WIDENINGS if added.any() else [0.0])]
    both = densities(np.flatnonzero(added == 0), 0.0) + narrow
    density, slope = both.swapaxes(0, 1)  # by widening, batch and node
    whole = density.sum(axis=1, keepdims=True)
    score = slope.sum(axis=1, keepdims=True) / np.where(whole > 1e-250, whole, np.inf)
    g, g_slope, g_bend = conjugate.unit_variance(at)
    # The batches sum to the integrand, and each is its own first-order share of it.
    terms = (g * score * (2 * slope - score * density) - g_bend * density) * cell
    mass, integrand = whole[0, 0] * cell, terms[0].sum(axis=0)
    imbalance = max(_imbalance(mass), _imbalance(integrand))
    so_far = _midpoint_sums(integrand) + (g_slope * density[0] - g * slope[0]).sum(axis=0)
    if (fringe := _fringe(mass, so_far, integrand.sum())) is None:
        return None, imbalance, 0.0
    if weights.fewest:  # a slope from draws is noisy, and its square too large by that variance
        noise = (slope - score * density) ** 2 / np.where(whole > 1e-250, whole, np.inf)
        terms -= g * noise * cell * weights.batches / (weights.batches - 1)
    each = [weights.total(by_batch) for by_batch in terms.sum(axis=2)]
    found, last_term = _unwidened([Estimate.of(weights, *pair, pair[0]) for pair in each])
    if found is not None:
        relative = GRID_ERROR + imbalance**2 + (2 + 100 * last_term) * last_term
        found += Estimate(0.0, bound=fringe + relative * found.value)
    return found, imbalance, last_term


def elir_of_conjugates(conjugate: Conjugate, weight: Floats, a: Floats, b: Floats) -> float | None:
    """Each component's information, less what their disagreement costs."""
    centre, width = min(zip(*conjugate.peak(a, b), strict=True), key=lambda peak: peak[1])
    at, cell = _grid(centre, width, FURTHEST * width if conjugate.steady else 100.0, FINE_STEP)
    log, score, bend = conjugate.log_density(at, a[:, None], b[:, None])
    each = weight[:, None] * np.exp(log) * cell
    mass, some = each.sum(axis=0), each.any(axis=0)
    disagreement = score[:, some] - (each * score).sum(axis=0)[some] / mass[some]
    integrand = -(each[:, some] * (bend[:, some] + disagreement**2)).sum(axis=0)
    integrand *= conjugate.unit_variance(at[some])[0]
    found = float(integrand.sum())
    return None if _fringe(mass[some], _midpoint_sums(integrand), found) is None else found


def _grid(centre: float, width: float, reach: float, step: float) -> tuple[Floats, Floats]:
    """The nodes and weights of a sinh-stretched trapezoid rule."""
    count = math.ceil(math.asinh(min(reach / width, FURTHEST)) / step)
    t = step * np.arange(-count, count + 1)
    return centre + width * np.sinh(t), width * np.cosh(t) * step


def _densities(at: Floats, matrix: Floats, mean: Floats, sd: Floats) -> Floats:
    """Each batch's density, and its slope."""
    found = np.zeros((2, len(matrix), len(at)))
    at_once = max(BLOCK // len(at), 32)
    for some in (slice(k, k + at_once) for k in range(0, len(mean), at_once)):
        z = (at - mean[some, None]) / sd[some, None]
        terms = np.exp(-0.5 * np.minimum(z * z, 1000.0) - LOG_ROOT_2PI)
        heights = matrix[:, some] / sd[some]
        found[0] += heights @ terms
        found[1] -= (heights / sd[some]) @ (terms * z)
    return found


def _midpoint_sums(terms: Floats) -> Floats:
    return np.cumsum(terms) - terms / 2


def _fringe(mass: Floats, so_far: Floats, whole: float) -> float | None:
    """How much of an ELIR lies beyond the `FRINGE`, or None unless its body decides it."""
    below, above = (np.log(np.maximum(_midpoint_sums(m), 1e-300)) for m in (mass, mass[::-1]))

    def beyond(level: float) -> float:
        low = np.interp(math.log(level), below, so_far)
        high = np.interp(math.log(level), above, so_far[::-1])
        return float(abs(low) + abs(whole - high))

    decided = max(beyond((1 - BODY) / 2), beyond(FRINGE)) < LARGEST_TAIL_SHARE * whole
    return beyond(FRINGE) if decided else None


def _imbalance(terms: Floats) -> float:
    """Between the odd and even nodes. The error of all together is about its square."""
    return float(abs(terms[::2].sum() - terms[1::2].sum()) / max(np.abs(terms).sum(), 1e-300))


def _unwidened(sizes: list[Estimate]) -> tuple[Estimate | None, float]:
    """The reciprocal is extrapolated: for a normal prior it is linear in the added variance."""
    if len(sizes) == 1:
        return sizes[0], 0.0
    values = np.array([each.value for each in sizes])
    if values.min() <= 0 or (inverse := float(RICHARDSON @ (1 / values))) <= 0:
        return None, 1.0
    slopes = RICHARDSON / (values * inverse) ** 2
    moved = total(each.mapped(0.0, slope) for each, slope in zip(sizes, slopes, strict=True))
    return moved + Estimate(1 / inverse), abs(1 - float(_ONE_ORDER_LESS @ (1 / values)) / inverse)
