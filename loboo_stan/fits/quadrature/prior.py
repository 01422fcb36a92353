"""The prior as a fit to no data, for a basket with covariates at their centres."""

from dataclasses import replace

import numpy as np

from loboo_stan.fits.fit import moment_tilts
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.points import Points
from loboo_stan.fits.quadrature.engine import Quadrature, QuadratureFit
from loboo_stan.fits.quadrature.nodes import Nodes
from loboo_stan.fits.scales import bulk_scales
from loboo_stan.folds.masking import Known, Observed, mask
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.weights import Weights


def prior_fit(hierarchy: Hierarchy, weight: float) -> QuadratureFit:
    only_mu = {name: getattr(hierarchy, name)[:1] for name in ("names", "location", "scale", "df")}
    hierarchy = replace(hierarchy, **only_mu)
    count, one = len(hierarchy.names), np.ones(1)
    basket = Known(np.zeros(1, dtype=int), one, 0 * one, np.ones((1, count)), weight * one)
    engine = Quadrature(hierarchy, Observed(basket, 0 * one))
    fold = mask(Observed(replace(basket, size=0 * one), 0 * one), [""], [])
    tilts, axis = moment_tilts(hierarchy, fold), engine.axis

    def log_masses(t: Floats) -> Floats:
        mass = axis.log_prior(t)[None]
        at_centre = Points(axis.tau(t), np.tile(hierarchy.location, (len(t), 1)))
        return mass if tilts is None else np.vstack([mass, mass + tilts(at_centre)])

    rows = axis.tabulate(log_masses, hierarchy, fold.training)
    mixture = bulk_scales(None if np.isinf(hierarchy.df).all() else float(hierarchy.df[0]))
    row, scale = np.indices((len(rows.index), len(mixture.factor))).reshape(2, -1)
    covariance = (mixture.factor[scale, None] * hierarchy.scale)[..., None] ** 2
    location = np.tile(hierarchy.location, (len(row), 1))
    points = Points(axis.tau(rows.nodes)[row], location, covariance.reshape(len(row), count, count))
    parts = min(len(rows.index), 2)
    log_weight = rows.log_values[0, row] + mixture.log_weight[scale]
    weights = Weights.of(log_weight, rows.index[row] % parts, parts, sampled=False)
    nodes = Nodes(points, weights, rows, 0.0, np.zeros((1, count, 0)), 0 * row)
    return QuadratureFit(engine, fold, nodes)
