"""The normal model with normal priors: the coefficients integrate out, leaving `tau` alone."""

import numpy as np

from loboo_stan.engines.approximation import approximate
from loboo_stan.engines.quadrature.nodes import Nodes
from loboo_stan.engines.quadrature.tau_axis import TauAxis
from loboo_stan.folds.masking import Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points, Tilts
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats
from loboo_stan.numerics.weights import Weights


def is_conjugate(model: HierarchicalModel) -> bool:
    normal_priors = bool(np.isinf(model.structure.df).all())
    return model.endpoint.conjugate and normal_priors and not model.structure.robust


def integrate_tau(
    model: HierarchicalModel, axis: TauAxis, training: Observed, tilts: Tilts | None
) -> Nodes:
    """A trapezoid rule over `tau`, with the coefficients' exact normal posterior at each node.
    Independent baskets have neither, and so one node."""
    found: list[tuple[Floats, Points]] = []

    def log_masses(t: Floats) -> Floats:
        tau = axis.tau(t)
        given = approximate(model, training, tau, rounds=1)
        at_mode = model.log_marginal(training, Points(tau, given.mean)).sum(axis=0)
        volume = given.mean.shape[1] * LOG_ROOT_2PI - np.linalg.slogdet(given.precision)[1] / 2
        mass = axis.log_prior(t) + model.structure.log_prior(given.mean) + at_mode + volume
        points = Points(tau, given.mean, np.linalg.inv(given.precision))
        found.append((t, points))
        return mass[None] if tilts is None else np.vstack([mass, mass + tilts(points)])

    rows = axis.tabulate(log_masses, model, training)
    tried = np.concatenate([t for t, _ in found])
    order = np.argsort(tried)
    points = Points.joined([p for _, p in found]).take(
        order[np.searchsorted(tried[order], rows.nodes)]
    )
    batches = min(len(points), 2)
    weights = Weights.of(rows.log_values[0], rows.index % batches, batches, random=False)
    steps = np.zeros((1, len(model.structure.names), 0))
    return Nodes(points, weights, rows, steps, np.zeros(len(points), dtype=int))
