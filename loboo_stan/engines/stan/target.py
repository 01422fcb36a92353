"""A fold's posterior, with the effects integrated out, in coordinates in which it is nearly normal.

The coefficients are standardised given `tau`, which removes the funnel. An asinh about the bulk of
the draws then pulls each coordinate in, so that no tail is very long.
"""

from dataclasses import dataclass

import numpy as np

from loboo_stan.engines.approximation import approximate
from loboo_stan.engines.stan.modes import Modes
from loboo_stan.folds.masking import Fold
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points, Tilts
from loboo_stan.numerics import elementary
from loboo_stan.numerics.arrays import Bools, Floats

AT_ONCE = 2_000_000
FURTHEST = 40.0
LEAST_LOG_DENSITY = -1e12
"""Below this, a tilt that cancels the density would leave only rounding error."""
DROP = 25.0
"""Points that are sure to lie this many log units below the peak are left out."""
NEAR_SHARE = 0.05
PRUNED_AFTER = 2, 6, 18
"""Baskets."""


@dataclass(frozen=True)
class Target:
    model: HierarchicalModel
    fold: Fold
    modes: Modes
    shift: Floats
    """Of the coefficients, from their normal approximation."""
    centre: Floats
    scale: Floats
    """Of each coordinate; `tau`'s comes first, unless it is fixed."""
    moments: Tilts | None = None
    drop: float = DROP
    """These two say how far out the density is needed."""

    @classmethod
    def about(cls, model: HierarchicalModel, fold: Fold, modes: Modes, draws: Points) -> "Target":
        shift = np.median(draws.coefficients - _given_tau(model, fold, draws.tau)[0], axis=0)
        values = _standardised(model, fold, shift, draws)
        low, centre, high = np.quantile(values, [0.16, 0.5, 0.84], axis=0)
        return cls(model, fold, modes, shift, centre, high - low)

    def coordinates(self, points: Points) -> Floats:
        values = _standardised(self.model, self.fold, self.shift, points)
        return np.arcsinh((values - self.centre) / self.scale)

    def tau(self, x: Floats) -> Floats:
        """From its coordinate."""
        return self.model.structure.tau_prior.tau(self.centre[0] + self.scale[0] * np.sinh(x))

    def tau_coordinate(self, tau: Floats) -> Floats:
        found = self.model.structure.tau_prior.coordinate(tau)
        return np.arcsinh((found - self.centre[0]) / self.scale[0])

    def evaluate(self, x: Floats) -> tuple[Points, Floats]:
        """The points, and the log density at them."""
        at_once = AT_ONCE // (len(self.fold.training.known) + x.shape[1] ** 2) + 1
        found = [self._evaluate(some) for some in np.split(x, range(at_once, len(x), at_once))]
        return Points.joined([each[0] for each in found]), np.concatenate(
            [each[1] for each in found]
        )

    def _evaluate(self, x: Floats) -> tuple[Points, Floats]:
        model, prior = self.model, self.model.structure.tau_prior
        values = self.centre + self.scale * np.sinh(np.clip(x, -FURTHEST, FURTHEST))
        coordinate = np.zeros(len(x)) if prior.fixed else values[:, 0]
        mean, root = _given_tau(model, self.fold, tau := prior.tau(coordinate))
        offsets = np.linalg.solve(root, values[:, not prior.fixed :, None])[..., 0]
        points = Points(tau, mean + self.shift + offsets)
        total = (np.log(self.scale / 2) + elementary.logaddexp(x, -x)).sum(axis=1)  # the Jacobian
        total -= np.log(root.diagonal(0, 1, 2)).sum(axis=1)
        total += prior.log_density(coordinate) + model.structure.log_prior(points.coefficients)
        live = (total > LEAST_LOG_DENSITY) & (np.abs(x).max(axis=1) < FURTHEST)
        found = np.full(len(x), -np.inf)
        if live.any():
            distance = np.abs(x[live]).max(axis=1)
            near = distance <= np.quantile(distance, NEAR_SHARE)
            found[live] = self._with_likelihood(points.take(live), total[live], near)
        return points, np.where(found > LEAST_LOG_DENSITY, found, -np.inf)

    def _with_likelihood(self, points: Points, log_prior: Floats, near: Bools) -> Floats:
        """Far points are the costly ones. The `near` ones show how high the peak is, and the prior
        or a few baskets then rule most of the others out."""
        distinct, which = self.fold.training.distinct()
        copies, model = np.bincount(which), self.model
        ceilings = copies * model.likelihood(distinct).log_ceiling
        tilts = np.zeros((1, len(points)))
        if self.moments is not None:
            tilts = np.vstack([tilts, self.moments(points)])
        found = log_prior.copy()
        found[near] += copies @ model.log_marginal(distinct, points.take(near))
        floor = (found + tilts)[:, near].max(axis=1, keepdims=True) - self.drop
        live, rows = np.flatnonzero(~near), np.arange(len(copies))
        for some in np.split(rows, [k for k in PRUNED_AFTER if k < len(rows)]):
            highest = found[live] + tilts[:, live] + ceilings[some[0] :].sum()
            possible = (highest > floor).any(axis=0)
            found[live[~possible]], live = -np.inf, live[possible]
            found[live] += copies[some] @ model.log_marginal(distinct.take(some), points.take(live))
        return found


def _standardised(model: HierarchicalModel, fold: Fold, shift: Floats, points: Points) -> Floats:
    prior, (mean, root) = model.structure.tau_prior, _given_tau(model, fold, points.tau)
    values = (root @ (points.coefficients - mean - shift)[..., None])[..., 0]
    return values if prior.fixed else np.column_stack([prior.coordinate(points.tau), values])


def _given_tau(model: HierarchicalModel, fold: Fold, tau: Floats) -> tuple[Floats, Floats]:
    """The coefficients' rough means, and the matrices that standardise them. A robust model's are
    left as they are: an outlier would pull the means away, and a distant mode would be bent."""
    identity = np.eye(len(model.structure.names))
    if model.structure.robust:
        return np.zeros((len(tau), len(identity))), np.tile(identity, (len(tau), 1, 1))
    found = approximate(model, fold.training, tau, rounds=1)
    return found.mean, np.linalg.cholesky(found.precision * (1 + 1e-12 * identity)).swapaxes(1, 2)
