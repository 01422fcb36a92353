"""A grid for one basket's effect: even where data and priors put it, and ever wider outside."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from loboo_stan.engines.quadrature.many_trials.lattice import (
    MOST_ENTRIES,
    Lattice,
    information,
    own_effects,
)
from loboo_stan.engines.quadrature.many_trials.trials import TrialData
from loboo_stan.engines.quadrature.stretch import stretched
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats
from loboo_stan.numerics.mixtures import RICHARDSON, WIDENINGS, widening
from loboo_stan.numerics.trapezoid import UnresolvedError

STEP = 0.7
"""In standard deviations of the sharpest posterior that the trials allow."""
GROWTH = 5.0
"""Outside the even part, the step grows by a factor of e in this many nodes."""
WIDEST = 1e10
"""In ranges of the baskets' own estimates. So wide a normal is as good as flat over them."""
MOST_NODES = 20_000
NODES_AT_ONCE = 512


@dataclass(frozen=True)
class EffectGrid:
    centre: float
    step: float
    even: float
    """Nodes from the centre to either end of the even part."""
    count: int
    """Nodes on either side of the centre."""
    widest: float
    """Stands for any larger standard deviation."""

    @classmethod
    def of(cls, data: TrialData, lattice: Lattice, finer: int) -> "EffectGrid":
        model, known = data.variant.model, data.variant.everything.known
        each, own = information(data), own_effects(data)
        widest = WIDEST * max(np.ptp(own), each.min() ** -0.5)
        marks, precision, reach = [own.min(), own.max()], 0.0, 0.0
        if model.structure.names:
            centres = lattice.pilot_means @ known.design.T
            marks += [centres.min(), centres.max()]
            others = (each.sum(axis=1) - each.max(axis=1)).max() + model.structure.scale[0] ** -2
            precision = 1 / (lattice.points.tau.min() ** 2 + 1 / others)
            tails = (
                6.0
                if model.structure.effects_df is None
                else 6 + 1e6 ** (1 / model.structure.effects_df)
            )
            far = np.abs(lattice.points.centre(known.design) - marks[0]).max(axis=0)
            reach = (far + tails * np.minimum(lattice.points.tau, widest)).max()
        if model.structure.exnex:
            marks += [known.nex_mean.min(), known.nex_mean.max()]
            precision = max(precision, known.nex_sd.min() ** -2)
            reach = max(reach, 6 * known.nex_sd.max())
        step = STEP / np.sqrt((precision + each.max()) * finer)
        even = (max(marks) - min(marks)) / (2 * step) + 2 * GROWTH
        count = even + GROWTH * np.log(2 + reach / (step * GROWTH))
        if not 2 * count < min(MOST_NODES, MOST_ENTRIES / len(lattice.points)):
            raise UnresolvedError("it needs too many nodes")
        return cls((max(marks) + min(marks)) / 2, step, even, int(count) + 1, widest)

    @cached_property
    def index(self) -> Floats:
        return np.arange(-self.count, self.count + 1.0)

    @cached_property
    def theta(self) -> Floats:
        return self._at(self.index)[0]

    def _at(self, index: Floats) -> tuple[Floats, Floats]:
        """The effect, and the step there."""
        position, grown = stretched(index, self.even / GROWTH, GROWTH)
        return self.centre + self.step * position, self.step * grown

    def below(self, masses: Floats, theta: Floats) -> Floats:
        """Each row's mass below its `theta`."""
        if (theta == theta[0]).all():
            return masses @ self.shares_below(theta[:1])[0]
        return np.einsum("tg,tg->t", masses, self.shares_below(theta))

    def shares_below(self, theta: Floats) -> Floats:
        """Of each cell, by integrating the sinc interpolant: one row a `theta`."""
        theta = np.clip(theta, *self.theta[[0, -1]])
        index = np.interp(theta, self.theta, self.index)
        for _ in range(2):
            reached, step = self._at(index)
            index += (theta - reached) / step
        return 0.5 + special.sici(np.pi * (index[:, None] - self.index))[0] / np.pi

    def prior_masses(self, variant: Variant, lattice: Lattice, row: int) -> Floats:
        """Of a basket's effect in each cell of the grid, given each node of the lattice.

        Where `tau` is below the lattice's step, the normals are widened and extrapolated back as
        they are for `run`'s densities. So only a posterior average of the rows is a distribution.
        """
        basket = variant.everything.known.take([row])
        spacing, width = lattice.spacing(basket.design[0]), self._at(self.index)[1]
        masses = np.zeros((len(lattice.points), len(self.index)))
        for first in range(0, len(masses), NODES_AT_ONCE):
            some = slice(first, first + NODES_AT_ONCE)
            effect = variant.model.structure.effect(basket, lattice.points.take(some))
            rows = zip(np.exp(effect.log_share), effect.mean, effect.sd, strict=True)
            for k, (share, mean, sd) in enumerate(rows):
                sd = np.minimum(sd, self.widest)
                added = widening(sd, spacing[some] * (k < effect.exchangeable))
                square, narrow = (self.theta - mean[:, None]) ** 2, added > 0
                masses[some][~narrow] += share * _normal(square[~narrow], sd[~narrow] ** 2)
                for times, factor in zip(WIDENINGS, RICHARDSON, strict=True):
                    widened = _normal(square[narrow], sd[narrow] ** 2 + times * added[narrow])
                    masses[some][narrow] += share * factor * widened
        masses *= width
        return masses


def _normal(square: Floats, variance: Floats) -> Floats:
    log_density = square / (-2 * variance[:, None]) - (np.log(variance) / 2 + LOG_ROOT_2PI)[:, None]
    return np.exp(np.maximum(log_density, -300.0))  # underflow is slow
