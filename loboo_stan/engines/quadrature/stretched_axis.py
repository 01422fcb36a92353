"""Nodes that are even in the middle, and ever further apart outside."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loboo_stan.engines.quadrature.stretch import stretched
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.trapezoid import UnresolvedError

MOST_NODES = 20_000
MARGIN = 2.0
"""In growth lengths, so that the steps have hardly grown at the ends of the even part."""


@dataclass(frozen=True)
class StretchedAxis:
    centre: float
    step: float
    growth: float
    """Outside the even part, the step grows by a factor of e in this many nodes."""
    even: float
    """Growth lengths from the centre to where the step has doubled."""
    count: int
    """Nodes on either side of the centre."""

    @classmethod
    def of(
        cls, low: float, high: float, step: float, growth: float, reach: float
    ) -> "StretchedAxis":
        """Even from `low` to `high`, and going on for at least `reach` beyond them."""
        even = (high - low) / (2 * step * growth) + MARGIN
        count = growth * (even + np.log(2 + reach / (step * growth)))
        if not 2 * count < MOST_NODES:
            raise UnresolvedError("it needs too many nodes")
        return cls((high + low) / 2, step, growth, even, int(count) + 1)

    @cached_property
    def index(self) -> Floats:
        return np.arange(-self.count, self.count + 1.0)

    @cached_property
    def nodes(self) -> Floats:
        return self.at(self.index)[0]

    def at(self, index: Floats) -> tuple[Floats, Floats]:
        """The position, and the step there."""
        position, grown = stretched(index, self.even, self.growth)
        return self.centre + self.step * position, self.step * grown

    def index_of(self, position: Floats) -> Floats:
        """By Newton's method, of positions within the axis."""
        index = np.interp(position, self.nodes, self.index)
        for _ in range(2):
            reached, step = self.at(index)
            index += (position - reached) / step
        return index
