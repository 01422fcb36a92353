"""A grid for one basket's effect: even where data and priors put it, and ever wider outside."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from loboo_stan.fits.components import Components
from loboo_stan.fits.quadrature.densities import EXTRAPOLATION, WIDENINGS, closing_gap
from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Floats
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.results.variants import Variant
from loboo_stan.simulation.shared.lattice import MOST_ENTRIES, Lattice, information, own_effects

STEP = 0.7
"""In standard deviations of the sharpest posterior that the trials allow."""
GROWTH = 5.0
"""Outside the even part, the step grows by a factor of e in this many nodes."""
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

    @classmethod
    def of(cls, variant: Variant, lattice: Lattice, outcome: Floats, finer: int) -> "EffectGrid":
        hierarchy, known = variant.hierarchy, variant.everything.known
        each, own = information(variant, outcome), own_effects(variant, outcome)
        marks, precision, reach = [own.min(), own.max()], 0.0, 0.0
        if hierarchy.names:
            centres = lattice.pilot_means @ known.design.T
            marks += [centres.min(), centres.max()]
            others = (each.sum(axis=1) - each.max(axis=1)).max() + hierarchy.scale[0] ** -2
            precision = 1 / (lattice.points.tau.min() ** 2 + 1 / others)
            tails = 6.0 if hierarchy.effects_df is None else 6 + 1e6 ** (1 / hierarchy.effects_df)
            far = np.abs(lattice.points.centre(known.design) - marks[0]).max(axis=0)
            reach = (far + tails * lattice.points.tau).max()
        if (apart := hierarchy.nonexchangeable) is not None:
            marks.append(apart.mean)
            precision, reach = max(precision, apart.sd**-2), max(reach, 6 * apart.sd)
        step = STEP / np.sqrt((precision + each.max()) * finer)
        even = (max(marks) - min(marks)) / (2 * step) + 2 * GROWTH
        count = even + GROWTH * np.log(2 + reach / (step * GROWTH))
        if not 2 * count < min(MOST_NODES, MOST_ENTRIES / max(len(lattice.points), outcome.size)):
            raise UnresolvedError("it needs too many nodes")
        return cls((max(marks) + min(marks)) / 2, step, even, int(count) + 1)

    @cached_property
    def index(self) -> Floats:
        return np.arange(-self.count, self.count + 1.0)

    @cached_property
    def theta(self) -> Floats:
        return self._at(self.index)[0]

    def _at(self, index: Floats) -> tuple[Floats, Floats]:
        """The effect, and the step there."""
        right, left = np.exp((index - self.even) / GROWTH), np.exp((-index - self.even) / GROWTH)
        theta = self.centre + self.step * (index + GROWTH * (right - left))
        return theta, self.step * (1 + right + left)

    def below(self, masses: Floats, theta: Floats) -> Floats:
        """Each row's mass below its `theta`, by integrating the sinc interpolant."""
        theta = np.clip(theta[:1] if (theta == theta[0]).all() else theta, *self.theta[[0, -1]])
        index = np.interp(theta, self.theta, self.index)
        for _ in range(2):
            reached, step = self._at(index)
            index += (theta - reached) / step
        shares = 0.5 + special.sici(np.pi * (index[:, None] - self.index))[0] / np.pi
        return np.einsum("...g,...g->...", masses, shares)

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
            parts = Components.of(variant.hierarchy, basket, lattice.points.take(some))
            for k, (share, mean, sd) in enumerate(
                zip(np.exp(parts.log_share), parts.mean, parts.sd, strict=True)
            ):
                gap = closing_gap(sd, spacing[some] * (k < parts.exchangeable))
                square, comb = (self.theta - mean[:, None]) ** 2, gap > 0
                masses[some][~comb] += share * _normal(square[~comb], sd[~comb] ** 2)
                for times, factor in zip(WIDENINGS, EXTRAPOLATION, strict=True):
                    tooth = _normal(square[comb], sd[comb] ** 2 + times * gap[comb])
                    masses[some][comb] += share * factor * tooth
        masses *= width
        return masses


def _normal(square: Floats, variance: Floats) -> Floats:
    log_density = square / (-2 * variance[:, None]) - (np.log(variance) / 2 + LOG_ROOT_2PI)[:, None]
    return np.exp(np.maximum(log_density, -300.0))  # underflow is slow
