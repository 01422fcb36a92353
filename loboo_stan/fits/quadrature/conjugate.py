"""The normal model with normal priors: the coefficients integrate out, leaving `tau` alone."""

import numpy as np

from loboo_stan.fits.approximation import approximate
from loboo_stan.fits.fit import Tilts
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.points import Points
from loboo_stan.fits.quadrature.nodes import Nodes
from loboo_stan.fits.tau_axis import TauAxis
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, log_sum
from loboo_stan.numerics.weights import Weights


def is_conjugate(hierarchy: Hierarchy) -> bool:
    normal_priors = bool(np.isinf(hierarchy.df).all())
    return hierarchy.endpoint.conjugate and normal_priors and not hierarchy.robust


def integrate_tau(
    hierarchy: Hierarchy, axis: TauAxis, training: Observed, tilts: Tilts | None
) -> Nodes:
    """Also serves independent baskets, which have no coefficients to integrate."""
    found: list[tuple[Floats, Points]] = []

    def log_masses(t: Floats) -> Floats:
        tau = axis.tau(t)
        given = approximate(hierarchy, training, tau, rounds=1)
        at_mode = hierarchy.log_marginal(training, Points(tau, given.mean)).sum(axis=0)
        volume = -0.5 * np.linalg.slogdet(given.precision)[1]
        mass = axis.log_prior(t) + hierarchy.log_prior(given.mean) + at_mode + volume
        points = Points(tau, given.mean, np.linalg.inv(given.precision))
        found.append((t, points))
        return mass[None] if tilts is None else np.vstack([mass, mass + tilts(points)])

    rows = axis.tabulate(log_masses, hierarchy, training)
    tried = np.concatenate([t for t, _ in found])
    order = np.argsort(tried)
    points = Points.joined([p for _, p in found]).take(
        order[np.searchsorted(tried[order], rows.nodes)]
    )
    parts = min(len(points), 2)
    weights = Weights.of(rows.log_values[0], rows.index % parts, parts, sampled=False)
    evidence = float(log_sum(rows.log_values[0]) + np.log(rows.step))
    steps = np.zeros((1, len(hierarchy.names), 0))
    return Nodes(points, weights, rows, evidence, steps, np.zeros(len(points), dtype=int))
