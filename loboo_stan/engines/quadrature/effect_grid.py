"""A grid for one basket's effect: even where data and priors put it, and ever wider outside."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.engines.quadrature.stretched_axis import StretchedAxis
from loboo_stan.model.points import Points
from loboo_stan.model.scale_mixture import bulk_scales
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats
from loboo_stan.numerics.mixtures import RICHARDSON, WIDENINGS, widening

GROWTH = 5.0


@dataclass(frozen=True)
class EffectGrid:
    axis: StretchedAxis
    widest: float
    """Stands for any larger standard deviation."""

    @property
    def theta(self) -> Floats:
        return self.axis.nodes

    def below(self, masses: Floats, theta: Floats) -> Floats:
        """Each row's mass below its `theta`."""
        if (theta == theta[0]).all():
            return masses @ self.shares_below(theta[:1])[0]
        return np.einsum("tg,tg->t", masses, self.shares_below(theta))

    def shares_below(self, theta: Floats) -> Floats:
        """Of each cell, by integrating the sinc interpolant: one row a `theta`."""
        index = self.axis.index_of(np.clip(theta, *self.theta[[0, -1]]))
        return 0.5 + special.sici(np.pi * (index[:, None] - self.axis.index))[0] / np.pi

    def normal_masses(self, mean: Floats, variance: Floats) -> Floats:
        """In each cell, one row a distribution."""
        log_density = (self.theta - mean[:, None]) ** 2 / (-2 * variance[:, None])
        log_density -= (np.log(variance) / 2 + LOG_ROOT_2PI)[:, None]
        density = np.exp(np.maximum(log_density, -300.0))  # underflow is slow
        return density * self.axis.at(self.axis.index)[1]

    def prior_masses(self, points: Points, spacing: Floats, effects_df: float | None) -> Floats:
        """Of an exchangeable effect in each cell, given each point's `tau` and its one centre.

        Where `tau` is below the centres' `spacing`, the normals are widened and extrapolated back
        as they are for `run`'s densities. So only an average of the rows is a distribution.
        """
        masses = np.zeros((len(points), len(self.theta)))
        if not points.coefficients.size:
            return masses
        mean, scales = points.coefficients[:, 0], bulk_scales(effects_df)
        for scale, share in zip(scales.factor, np.exp(scales.log_weight), strict=True):
            sd = np.minimum(scale * points.tau, self.widest)
            added = widening(sd, spacing)
            narrow = added > 0
            masses[~narrow] += share * self.normal_masses(mean[~narrow], sd[~narrow] ** 2)
            for times, factor in zip(WIDENINGS, RICHARDSON, strict=True):
                variance = sd[narrow] ** 2 + times * added[narrow]
                masses[narrow] += share * factor * self.normal_masses(mean[narrow], variance)
        return masses
