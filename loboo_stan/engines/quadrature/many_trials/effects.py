"""A grid for one basket's effect: even where data and priors put it, and ever wider outside."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.engines.quadrature.many_trials.axis import StretchedAxis
from loboo_stan.engines.quadrature.many_trials.baskets import information, own_effects
from loboo_stan.engines.quadrature.many_trials.lattice import MOST_ENTRIES, Lattice
from loboo_stan.engines.quadrature.many_trials.trials import TrialData
from loboo_stan.model.points import Points
from loboo_stan.model.scale_mixture import bulk_scales
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats
from loboo_stan.numerics.mixtures import RICHARDSON, WIDENINGS, widening
from loboo_stan.numerics.trapezoid import UnresolvedError

STEP = 0.7
"""In standard deviations of the sharpest posterior that the trials allow."""
GROWTH = 5.0
WIDEST = 1e10
"""In ranges of the baskets' own estimates. So wide a normal is as good as flat over them."""


@dataclass(frozen=True)
class EffectGrid:
    axis: StretchedAxis
    widest: float
    """Stands for any larger standard deviation."""

    @classmethod
    def of(cls, data: TrialData, lattice: Lattice, finer: int) -> "EffectGrid":
        model, known = data.variant.model, data.variant.everything.known
        each, own = information(data), own_effects(data)
        widest = WIDEST * max(np.ptp(own), each.min() ** -0.5)
        marks, precision, reach = [own.min(), own.max()], 0.0, 0.0
        if model.structure.names:
            marks += lattice.likely_centres.tolist()
            others = (each.sum(axis=1) - each.max(axis=1)).max() + model.structure.scale[0] ** -2
            precision = 1 / (lattice.points.tau.min() ** 2 + 1 / others)
            tails = (
                6.0
                if model.structure.effects_df is None
                else 6 + 1e6 ** (1 / model.structure.effects_df)
            )
            far = np.abs(lattice.points.coefficients[:, 0] - marks[0])
            reach = (far + tails * np.minimum(lattice.points.tau, widest)).max()
        if model.structure.exnex:
            marks += [known.nex_mean.min(), known.nex_mean.max()]
            precision = max(precision, known.nex_sd.min() ** -2)
            reach = max(reach, 6 * known.nex_sd.max())
        step = STEP / np.sqrt((precision + each.max()) * finer)
        axis = StretchedAxis.of(min(marks), max(marks), step, GROWTH, reach)
        if len(axis.index) * len(lattice.points) > MOST_ENTRIES:
            raise UnresolvedError("it needs too many nodes")
        return cls(axis, widest)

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
