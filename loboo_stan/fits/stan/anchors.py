"""Normal approximations that between them cover the coefficients' posterior given `tau`."""

from dataclasses import dataclass

import numpy as np

from loboo_stan.fits.approximation import approximate, starts
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.points import Points
from loboo_stan.fits.tau_axis import TauAxis
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, log_sum

MOST_MODES = 10
MOST_WITH_PLATEAU = 30
"""Training baskets. With more, it is most unlikely that none of them is exchangeable."""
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


def anchors(hierarchy: Hierarchy, training: Observed, tau: Floats, begin: Floats | None) -> Anchors:
    """`begin` comes from `distinct_starts`."""
    found = _modes(hierarchy, training, tau, begin)
    found = _with_flat_side(hierarchy, training, tau, found)
    log_mass = found.log_mass - log_sum(-0.5 * found.separation(), axis=1)  # twins share a mode
    # If no basket is exchangeable, the coefficients keep their prior: a wide, low plateau.
    plateau = hierarchy.log_apart(training).sum() + np.log(hierarchy.scale).sum()
    if begin is None or plateau == -np.inf or len(training.known) > MOST_WITH_PLATEAU:
        return Anchors(found.mean, found.precision, log_mass)
    wide = _plateau(hierarchy, training, tau, plateau)
    return Anchors(
        np.vstack([found.mean, wide.mean]),
        np.vstack([found.precision, wide.precision]),
        np.vstack([log_mass, wide.log_mass]),
    )


def _plateau(hierarchy: Hierarchy, training: Observed, tau: Floats, log_mass: float) -> Anchors:
    """The prior itself. If that is far wider than the data, narrower anchors about them step down
    from it, or their peaks would be needles in the prior's coordinates."""
    endpoint, known, widest = hierarchy.endpoint, training.known, hierarchy.scale[0]
    eta = endpoint.own_eta(training.outcome, known.size)
    span = np.ptp(eta - known.offset) + endpoint.resolution(known.size, eta).min() ** -0.5
    steps = min(max(int(np.log(widest / span) / np.log(3.0) + 0.3), 0), MOST_MODES // 2)
    width = np.geomspace(widest, span, steps + 1)[:, None]
    mean = np.tile(hierarchy.location, (steps + 1, len(tau), 1))
    precision = np.tile(np.diag(hierarchy.scale**-2.0), (steps + 1, len(tau), 1, 1))
    mean[1:, :, 0], precision[:, :, 0, 0] = np.mean(eta - known.offset), width**-2.0
    # Their shares exceed their masses, so that the wider ones have little claim near the data.
    return Anchors(mean, precision, log_mass + 0.3 * np.log(width / widest) + 0 * tau)


def distinct_starts(hierarchy: Hierarchy, training: Observed, axis: TauAxis) -> Floats | None:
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
        if len(chosen) < MOST_MODES and (counts[start] & (nearest > 4).all(axis=0)).any():
            chosen.append(start)
    return begin[chosen]


def _modes(hierarchy: Hierarchy, training: Observed, tau: Floats, begin: Floats | None) -> Anchors:
    count = 1 if begin is None else len(begin)
    start = None if begin is None else begin.repeat(len(tau), axis=0)
    found = approximate(hierarchy, training, np.tile(tau, count), ROUNDS, start)
    mean, precision = (
        a.reshape(count, len(tau), *a.shape[1:]) for a in (found.mean, found.precision)
    )
    return _weighed(hierarchy, training, tau, mean, precision)


def _weighed(
    hierarchy: Hierarchy, training: Observed, tau: Floats, mean: Floats, precision: Floats
) -> Anchors:
    points = Points(np.tile(tau, len(mean)), np.concatenate(mean))
    log_mass = hierarchy.log_marginal(training, points).sum(axis=0).reshape(mean.shape[:2])
    log_mass += hierarchy.log_prior(mean) - 0.5 * np.linalg.slogdet(precision)[1]
    return Anchors(mean, precision, log_mass)


def _with_flat_side(
    hierarchy: Hierarchy, training: Observed, tau: Floats, found: Anchors
) -> Anchors:
    """If nobody responds, or everybody does, `mu` has a wall on one side and only its prior on the
    other. Under a wide prior, anchors that widen with their distance from the wall span both."""
    endpoint, known = hierarchy.endpoint, training.known
    outcome, size = training.outcome.sum(keepdims=True), known.size.sum(keepdims=True)
    if not hierarchy.names or not size[0] or endpoint.two_sided(outcome, size)[0]:
        return found
    wall = endpoint.own_eta(outcome, size)[0] - known.offset.mean()
    away = 1.0 if outcome[0] else -1.0
    tail = 1.5 * 1000 ** (1 / hierarchy.df[0])
    furthest = away * (hierarchy.location[0] - wall) + min(tail, 2000) * hierarchy.scale[0]
    if furthest < 3:
        return found
    count = min(int(np.log(furthest / 1.5) / np.log(2.5)) + 1, MOST_MODES + 2)
    distance = np.hypot(np.geomspace(1.5, furthest / 1.5, count)[:, None], tau)
    distance = np.minimum(distance, furthest / 1.5)
    mean = found.mean[:1].repeat(count, axis=0)
    precision = np.zeros((*mean.shape, mean.shape[-1])) + np.diag(hierarchy.scale**-2.0)
    mean[..., 0], precision[..., 0, 0] = wall + away * distance, (0.5 * distance) ** -2.0
    both = np.vstack([found.mean, mean]), np.vstack([found.precision, precision])
    return _weighed(hierarchy, training, tau, *both)
