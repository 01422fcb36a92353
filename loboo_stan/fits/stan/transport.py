"""The parametrisation that Stan samples in, chosen from the training baskets.

See stan_models/include/transport.stanfunctions. It affects speed, and never the posterior.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from loboo_stan.fits.approximation import approximate
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.stan.anchors import ROUNDS, anchors, distinct_starts
from loboo_stan.fits.tau_axis import TauAxis
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, log_sum
from loboo_stan.numerics.marginals import Tabulated

KNOTS = np.arange(-4.5, 4.6, 0.5)


def parametrisation(hierarchy: Hierarchy, training: Observed) -> dict[str, Any]:
    axis = TauAxis.of(hierarchy, training.known)
    chosen = distinct_starts(hierarchy, training, axis)

    def log_masses(t: Floats) -> Floats:
        masses = anchors(hierarchy, training, axis.tau(t), chosen).log_mass
        return (axis.log_prior(t) + log_sum(masses))[None]

    place = KNOTS
    if not hierarchy.spread.fixed:
        rows = axis.tabulate(log_masses, hierarchy, training, roughness=0.15)
        # A spline cannot leap a deep valley between two modes, so it crosses a shallow one.
        log = rows.log_values[0]
        rims = np.minimum(np.maximum.accumulate(log), np.maximum.accumulate(log[::-1])[::-1])
        rows = replace(rows, log_values=np.maximum(log, rims - 1.0)[None])
        place = Tabulated(rows, np.asarray).invert(special.ndtr(KNOTS))
    tau = axis.tau(place)
    found = anchors(hierarchy, training, tau, chosen)
    log_share = np.maximum(found.log_mass - log_sum(found.log_mass), -8.0)
    root = np.linalg.cholesky(np.linalg.inv(found.precision))
    row, column = np.tril_indices(len(hierarchy.names))
    scale = root[..., row, column]
    scale[..., row == column] = np.log(scale[..., row == column])
    table = np.concatenate([log_share[..., None], found.mean, scale], axis=2)
    transport = np.vstack([place, *table.swapaxes(1, 2)])
    return {
        "K": len(table),
        "knots": len(KNOTS),
        "transport": transport.tolist(),
        "axis_low": -1e3 if hierarchy.spread.fixed else axis.low,
        "axis_high": 1e3 if hierarchy.spread.fixed else axis.high,
        "point": _points(hierarchy, training, tau[len(tau) // 2]).tolist(),
        "apart_point": _apart_points(hierarchy, training).tolist(),
    }


def _points(hierarchy: Hierarchy, training: Observed, tau: float) -> Floats:
    """Where to approximate each likelihood. A basket that can break away keeps its own estimate."""
    endpoint, outcome, size = hierarchy.endpoint, training.outcome, training.known.size
    own = endpoint.own_eta(outcome, size)
    if hierarchy.robust:
        return own
    return _short_of_the_flat(
        training, hierarchy, approximate(hierarchy, training, np.array([tau]), ROUNDS).eta[0]
    )


def _apart_points(hierarchy: Hierarchy, training: Observed) -> Floats:
    endpoint, known, prior = hierarchy.endpoint, training.known, hierarchy.nonexchangeable
    eta = endpoint.own_eta(training.outcome, known.size)
    if prior is None:
        return np.zeros_like(eta)
    for _ in range(ROUNDS):
        slope, information = endpoint.slopes(training.outcome, known.size, eta)
        pull = (known.offset + prior.mean - eta) / prior.sd**2
        eta = eta + np.clip((slope + pull) / (information + prior.sd**-2), -2, 2)
    return _short_of_the_flat(training, hierarchy, eta)


def _short_of_the_flat(training: Observed, hierarchy: Hierarchy, eta: Floats) -> Floats:
    """Stan follows the centre along the flat side of a one-sided likelihood by itself."""
    endpoint, outcome, size = hierarchy.endpoint, training.outcome, training.known.size
    own = endpoint.own_eta(outcome, size)
    flat = ~endpoint.two_sided(outcome, size) & ((eta < own) == (outcome == 0))
    return np.where(flat, own, eta)
