"""Every training basket's median effect and its probability below a bound, all at once.

Influence needs these of every basket in every fold, which are too many for a marginal each. Baskets
with the same covariates share the normals that the points give an effect, on one grid. A basket
whose check fails there, or that has too few others to share with, gets its own marginal.
"""

import numpy as np
from scipy import special

from loboo_stan.engines.basket_effect import LIGHTEST_LOG_WEIGHT, theta_marginal
from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.quadrature.effect_grid import GROWTH, EffectGrid
from loboo_stan.engines.quadrature.stretched_axis import StretchedAxis
from loboo_stan.model.points import Points
from loboo_stan.numerics.arrays import Floats, Ints, standard_normal_density
from loboo_stan.numerics.drawn import Weighted
from loboo_stan.numerics.marginals import quantiles
from loboo_stan.numerics.mixtures import smoothing_error

FIELDS = np.dtype(
    [(name, float) for name in ("median", "median_error", "below", "error", "random")]
)
"""`error` is that of `below`, and `random` the part of it that more points would shrink."""
FEWEST_SHARING = 5
STEP = 0.42
"""In sds of the sharpest posterior."""
MOST_NODES = 1_000
MOST_ENTRIES = 30_000_000
TOLERANCE = 3e-5
NEWTON_STEPS = 5


def medians_and_chances(posterior: Posterior, bounds: Floats) -> Floats:
    """One record of `FIELDS` a training basket."""
    training = posterior.fold.training
    facts = np.column_stack([training.distinct()[1], bounds])
    _, first, twin = np.unique(facts, axis=0, return_index=True, return_inverse=True)
    found = np.full(len(first), np.nan, FIELDS)
    with np.errstate(all="ignore"):  # whatever is not a number fails the check
        if posterior.points.covariance is not None:
            found = _conjugate(posterior, first, bounds[first])
        elif posterior.model.structure.names:
            group = np.unique(training.known.design[first], axis=0, return_inverse=True)[1].ravel()
            for each in np.flatnonzero(np.bincount(group) >= FEWEST_SHARING):
                rows = first[group == each]
                found[group == each] = _on_one_grid(posterior, rows, bounds[rows])
    for k in np.flatnonzero(np.isnan(found["error"])).tolist():
        found[k] = of_marginal(theta_marginal(posterior, first[k]), bounds[first[k]])
    return found[twin.ravel()]


def of_marginal(theta: Weighted, bound: float) -> Floats:
    at = np.array([bound])
    columns = *quantiles(theta, np.array([0.5])), *theta.cdf(at), theta.random_error(at)
    return np.array(tuple(each.item() for each in columns), FIELDS)


def _conjugate(posterior: Posterior, rows: Ints, bounds: Floats) -> Floats:
    """Given `tau`, each effect is normal. A `NormalMixture` each would be many times slower."""
    baskets, points = posterior.fold.training.take(rows), posterior.points
    known, weights = baskets.known, posterior.weights.values
    shrinkage = 1 / (1 + (points.tau / known.size[:, None]) ** 2)
    own = (baskets.outcome - known.offset)[:, None]
    mean = own + shrinkage * (points.centre(known.design) - own)
    sd = np.sqrt(shrinkage * points.tau**2 + shrinkage**2 * points.centre_variance(known.design))

    def cdf(x: Floats) -> Floats:
        return special.ndtr((x[:, None] - mean) / sd) @ weights

    def density(x: Floats) -> Floats:
        return standard_normal_density((x[:, None] - mean) / sd) / sd @ weights

    median = (mean / sd) @ weights / (sd**-1 @ weights)
    for _ in range(NEWTON_STEPS):
        median -= (cdf(median) - 0.5) / density(median)
    return _records(median, density(median), cdf(bounds), np.abs(cdf(median) - 0.5), (0.0, 0.0))


def _on_one_grid(posterior: Posterior, rows: Ints, bounds: Floats) -> Floats:
    model, baskets = posterior.model, posterior.fold.training.take(rows)
    known, likelihood = baskets.known, model.likelihood(baskets)
    kept = posterior.weights.log > LIGHTEST_LOG_WEIGHT
    weights, points = posterior.weights.take(kept), posterior.points.take(kept)
    points = Points(points.tau, points.centre(known.design[:1]).T)
    if (grid := _grid(posterior, rows, points, weights.values)) is None:
        return np.full(len(rows), np.nan, FIELDS)
    spacing = np.maximum(posterior.spacing(known.design[0])[kept], grid.axis.step)
    prior = grid.prior_masses(points, spacing, model.structure.effects_df)
    own = np.exp(likelihood.log(grid.theta[:, None])).T
    apart = own * (1 - known.weight[:, None]) * grid.normal_masses(known.nex_mean, known.nex_sd**2)
    own *= known.weight[:, None]
    inverse = np.exp(-posterior.log_marginals[rows][:, kept])
    masses = (
        own * ((inverse * weights.values) @ prior) + apart * (inverse @ weights.values)[:, None]
    )
    total = masses.sum(axis=1)
    masses /= total[:, None]
    median, density, miss = _medians(grid, masses)
    doubt = miss + np.abs(total - 1) + np.abs(masses @ (-1.0) ** grid.axis.index) / 10

    def random_error(x: Floats) -> Floats | float:
        if not weights.random:
            return 0.0
        shares = grid.shares_below(x)
        each = inverse.T * (prior @ (own * shares).T + (apart * shares).sum(axis=1))
        return weights.error(weights.average(each)[1], 0.0)

    random = random_error(median), random_error(bounds)
    return _records(median, density, grid.below(masses, bounds), doubt, random)


def _grid(posterior: Posterior, rows: Ints, points: Points, weights: Floats) -> EffectGrid | None:
    """None if it would be too large."""
    baskets, centre = posterior.fold.training.take(rows), points.coefficients[:, 0]
    likelihood, known = posterior.model.likelihood(baskets), baskets.known
    own, mean = likelihood.own_estimate, float(weights @ centre)
    small, large = np.quantile(points.tau, [1e-4, 1], weights=weights, method="inverted_cdf")
    variance = small**2 + weights @ (centre - mean) ** 2 / 2
    if posterior.model.structure.effects_df is not None:
        variance, large = variance - small**2 / 2, 5 * large
    if posterior.model.structure.exnex:
        variance, large = min(variance, known.nex_sd.min() ** 2), max(large, known.nex_sd.max())
    step = STEP / np.sqrt(1 / variance + likelihood.resolution(own).max())
    low, high = min(own.min(), mean), max(own.max(), mean)
    if not high - low < step * MOST_NODES:
        return None
    widest = 1e10 * step
    axis = StretchedAxis.of(low, high, step, GROWTH, np.ptp(centre) + 6 * min(large, widest))
    return EffectGrid(axis, widest) if len(axis.index) * len(points) < MOST_ENTRIES else None


def _medians(grid: EffectGrid, masses: Floats) -> tuple[Floats, Floats, Floats]:
    """From a straight line through the middle cell, by a step of Newton's method on the sinc
    interpolant. With the density there, and the error that the step leaves."""
    cumulative, axis = masses.cumsum(axis=1), grid.axis
    cell, rows = np.argmax(cumulative > 0.5, axis=1), np.arange(len(masses))
    index = axis.index[cell] + 0.5 - (cumulative[rows, cell] - 0.5) / masses[rows, cell]
    height = np.einsum("jg,jg->j", masses, np.sinc(index[:, None] - axis.index))
    miss = 0.5 - grid.below(masses, axis.at(index)[0])
    median, step = axis.at(index + miss / height)
    return median, height / step, 3 * miss**2


def _records(
    median: Floats,
    density: Floats,
    below: Floats,
    doubt: Floats,
    random: tuple[Floats | float, Floats | float],
) -> Floats:
    found = np.empty(len(median), FIELDS)
    found["median"], found["below"], found["random"] = median, np.clip(below, 0, 1), random[1]
    found["median_error"] = (smoothing_error(np.array(0.5)) + doubt + random[0]) / density
    error = smoothing_error(found["below"]) + doubt + random[1]
    found["error"] = np.where(doubt < TOLERANCE, error, np.nan)
    return found
