"""The parametrisation that Stan samples in, chosen from the training baskets.

See stan_models/include/transport.stanfunctions. It affects speed, and never the posterior.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from loboo_stan.fits.approximation import approximate, starts
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.points import Points
from loboo_stan.fits.tau_axis import TauAxis
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, log_sum
from loboo_stan.numerics.marginals import Tabulated

KNOTS = np.arange(-4.5, 4.6, 0.5)
MOST_ANCHORS = 10
ROUNDS = 25


@dataclass(frozen=True)
class Anchors:
    """Modes of the coefficients; the arrays run over anchors, then over values of `tau`."""

    mean: Floats
    precision: Floats
    log_mass: Floats

    def separation(self) -> Floats:
        """Squared distance of each anchor from each other, in the first one's own units."""
        gap = self.mean[:, None] - self.mean[None]
        return np.einsum("abrp,arpq,abrq->abr", gap, self.precision, gap)


def parametrisation(hierarchy: Hierarchy, training: Observed) -> dict[str, Any]:
    axis = TauAxis.of(hierarchy, training.known)
    chosen = _distinct_starts(hierarchy, training, axis)

    def log_masses(t: Floats) -> Floats:
        masses = _anchors(hierarchy, training, axis.tau(t), chosen).log_mass
        return (axis.log_prior(t) + log_sum(masses))[None]

    coordinate = KNOTS
    if not hierarchy.spread.fixed:
        rows = axis.tabulate(log_masses, hierarchy, training, roughness=0.15)
        coordinate = Tabulated(rows, axis.coordinate).invert(special.ndtr(KNOTS))
    tau = hierarchy.spread.tau(coordinate)
    anchors = _anchors(hierarchy, training, tau, chosen)
    log_share = np.maximum(anchors.log_mass - log_sum(anchors.log_mass), -8.0)
    root = np.linalg.cholesky(np.linalg.inv(anchors.precision))
    row, column = np.tril_indices(len(hierarchy.names))
    scale = root[..., row, column]
    scale[..., row == column] = np.log(scale[..., row == column])
    table = np.concatenate([log_share[..., None], anchors.mean, scale], axis=2)
    transport = np.vstack([coordinate, *table.swapaxes(1, 2)])
    return {
        "K": len(table),
        "knots": len(KNOTS),
        "transport": transport.tolist(),
        "point": _points(hierarchy, training, tau[len(tau) // 2]).tolist(),
        "apart_point": _apart_points(hierarchy, training).tolist(),
    }


def _modes(hierarchy: Hierarchy, training: Observed, tau: Floats, begin: Floats | None) -> Anchors:
    count = 1 if begin is None else len(begin)
    start = None if begin is None else begin.repeat(len(tau), axis=0)
    taus = np.tile(tau, count)
    found = approximate(hierarchy, training, taus, ROUNDS, start)
    log_mass = hierarchy.log_marginal(training, Points(taus, found.mean)).sum(axis=0)
    log_mass += hierarchy.log_prior(found.mean) - 0.5 * np.linalg.slogdet(found.precision)[1]
    arrays = found.mean, found.precision, log_mass
    return Anchors(*(a.reshape(count, len(tau), *a.shape[1:]) for a in arrays))


def _distinct_starts(hierarchy: Hierarchy, training: Observed, axis: TauAxis) -> Floats | None:
    """Starts that lead to separate modes of some mass, if the model can have several."""
    if not (hierarchy.robust and hierarchy.names):
        return None
    t = np.zeros(1) if axis.spread.fixed else np.linspace(axis.low - 1, axis.high - 1, 12)
    begin = starts(hierarchy, training)
    found = _modes(hierarchy, training, axis.tau(t), begin)
    log_mass, separation = found.log_mass + axis.log_prior(t), found.separation()
    best = log_mass.max(axis=0)
    counts = (log_mass > best - 4) & (best > best.max() - 12)
    # Of starts that meet in one mode, keep the one that follows a mode over most values of tau.
    merit = (np.exp(log_mass - best) * counts) @ np.exp((best - best.max()) / 3)
    chosen: list[int] = []
    for start in np.argsort(-merit, kind="stable").tolist():
        nearest = np.minimum(separation[start, chosen], separation[chosen, start])
        if len(chosen) < MOST_ANCHORS and (counts[start] & (nearest > 4).all(axis=0)).any():
            chosen.append(start)
    return begin[chosen]


def _anchors(
    hierarchy: Hierarchy, training: Observed, tau: Floats, begin: Floats | None
) -> Anchors:
    found = _modes(hierarchy, training, tau, begin)
    if begin is None:
        return found
    log_mass = found.log_mass - log_sum(-0.5 * found.separation(), axis=1)  # twins share a mode
    # If no basket is exchangeable, the coefficients keep their prior: a wide, low plateau.
    plateau = hierarchy.log_apart(training).sum() + np.log(hierarchy.scale).sum()
    if plateau == -np.inf or len(training.known) > 30:
        return Anchors(found.mean, found.precision, log_mass)
    rows = np.ones((1, len(tau), 1))
    return Anchors(
        np.vstack([found.mean, rows * hierarchy.location]),
        np.vstack([found.precision, rows[..., None] * np.diag(hierarchy.scale**-2.0)]),
        np.vstack([log_mass, np.full(len(tau), plateau)]),
    )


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
