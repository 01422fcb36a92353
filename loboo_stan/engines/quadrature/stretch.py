"""Steps of `mu` that are even among the baskets and grow geometrically beyond them, so that a
lattice can follow a vague or heavy-tailed prior out."""

import math
from dataclasses import dataclass

import numpy as np

from loboo_stan.folds.masking import Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.numerics.arrays import Floats

GROWTH, SLOW_GROWTH = 12.0, 200.0
MARGIN = 3.0
"""In growth lengths, so that the steps among the baskets have not begun to grow."""
FURTHEST = 100.0
"""In growth lengths. The lattice ends there."""


def stretched(index: Floats, even: Floats | float, growth: float) -> tuple[Floats, Floats]:
    """Positions, and their steps, which start to grow `even` growth lengths from the centre."""
    right, left = (np.exp(np.minimum(side * index / growth - even, FURTHEST)) for side in (1, -1))
    return index + growth * (right - left), 1 + right + left


@dataclass(frozen=True)
class Stretch:
    radius: float
    """How far from its prior's centre `mu` has even steps."""
    growth: float
    """Beyond that, they grow by a factor of e in this many nodes."""

    @classmethod
    def of(cls, model: HierarchicalModel, baskets: Observed) -> "Stretch | None":
        """None if the prior ends soon enough."""
        structure, design = model.structure, baskets.known.design
        own = model.likelihood(baskets).own_estimate - design @ structure.location
        reach = np.where(np.isinf(structure.df), 6, 30)[1:] * structure.scale[1:]
        furthest = (np.abs(own) + np.abs(design[:, 1:]) @ reach).max() + 3 * model.endpoint.additive
        radius = 4.0 ** math.ceil(math.log(max(2 * furthest, structure.scale[0] / 100), 4))
        if np.isinf(structure.df[0]) and 3 * structure.scale[0] < radius:
            return None
        # Only the moments of a rate, where they exist, can peak far beyond the baskets.
        far = model.endpoint.growth == "exponential" and structure.tau_prior.gaussian_tail[0]
        return cls(radius, SLOW_GROWTH if far else GROWTH)

    def position(self, index: Floats, step: Floats) -> tuple[Floats, Floats]:
        """Of these nodes, in even steps, and how much the step has grown at each."""
        found, grown = stretched(index, self.radius / step / self.growth + MARGIN, self.growth)
        return found, np.where(grown >= math.exp(FURTHEST), 1e-300, grown)

    def index(self, position: Floats, step: Floats) -> Floats:
        """The inverse, by Newton's method."""
        even = self.radius / step + MARGIN * self.growth
        beyond = np.maximum(np.abs(position) - even, 0) / self.growth
        found = np.clip(position, -even, even) + np.sign(position) * self.growth * np.log1p(beyond)
        for _ in range(3):
            reached, slope = self.position(found, step)
            found = found + (position - reached) / np.maximum(slope, 1.0)
        return found
