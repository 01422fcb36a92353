"""The prior as a posterior given no data, for a basket with covariates at their centres."""

from dataclasses import replace

import numpy as np

from loboo_stan.engines.quadrature.nodes import Nodes
from loboo_stan.engines.quadrature.posterior import Integrator, QuadraturePosterior
from loboo_stan.engines.quadrature.tau_axis import TauAxis
from loboo_stan.folds.masking import Known, Observed, mask
from loboo_stan.model.finiteness import moment_tilts
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points
from loboo_stan.model.scale_mixture import bulk_scales
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.weights import Weights


def prior_distribution(
    model: HierarchicalModel, weight: float, nex_mean: float, nex_sd: float
) -> QuadraturePosterior:
    """A trapezoid rule over `tau`, with the prior of `mu` as a scale mixture of normals."""
    only_mu = {n: getattr(model.structure, n)[:1] for n in ("names", "location", "scale", "df")}
    structure = replace(model.structure, **only_mu)
    model, count, one = replace(model, structure=structure), len(structure.names), np.ones(1)
    facts = np.ones((1, count)), weight * one, nex_mean * one, nex_sd * one
    control = np.array([[0.0, 0.0, 0.0, 1.0]])[:, : 2 * len(model.endpoint.control_roles)]
    basket = Known(np.zeros(1, dtype=int), one, 0 * one, *facts, control)
    fold = mask(Observed(replace(basket, size=0 * one), 0 * one), [""], [])
    tilts, axis = moment_tilts(model, fold), TauAxis.of(model, basket)

    def log_masses(t: Floats) -> Floats:
        mass = axis.log_prior(t)[None]
        at_centre = Points(axis.tau(t), np.tile(structure.location, (len(t), 1)))
        return mass if tilts is None else np.vstack([mass, mass + tilts(at_centre)])

    rows = axis.tabulate(log_masses, model, fold.training)
    mixture = bulk_scales(None if np.isinf(structure.df).all() else float(structure.df[0]))
    row, scale = np.indices((len(rows.index), len(mixture.factor))).reshape(2, -1)
    covariance = (mixture.factor[scale, None] * structure.scale)[..., None] ** 2
    location = np.tile(structure.location, (len(row), 1))
    points = Points(axis.tau(rows.nodes)[row], location, covariance.reshape(len(row), count, count))
    batches = min(len(rows.index), 2)
    log_weight = rows.log_values[0, row] + mixture.log_weight[scale]
    weights = Weights.of(log_weight, rows.index[row] % batches, batches, random=False)
    nodes = Nodes(points, weights, rows, np.zeros((1, count, 0)), 0 * row)
    return QuadraturePosterior(Integrator(model, Observed(basket, 0 * one), axis), fold, nodes)
