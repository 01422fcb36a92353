"""The outcome of an integration: weighted nodes, in rows of equal `tau`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from loboo_stan.model.points import Points
from loboo_stan.numerics.arrays import Floats, Ints
from loboo_stan.numerics.trapezoid import Grid
from loboo_stan.numerics.weights import Weights


@dataclass(frozen=True)
class Nodes:
    points: Points
    weights: Weights
    rows: Grid
    steps: Floats
    """The lattice's steps in each tile; zero where the coefficients are integrated out exactly."""
    tile: Ints
    grown: Floats | float = 1.0
    """How much the step of `mu` has grown at each node."""
    tabulated: Callable[[Ints], Floats | None] | None = None
    """The log likelihoods of the trial's rows at the nodes, while the shared table has them."""

    @property
    def imbalance(self) -> float:
        """How unevenly the interleaved sub-lattices share the posterior."""
        return float(np.abs(self.weights.shares - 1 / self.weights.batches).sum())

    def spacing(self, design: Floats) -> Floats:
        """At each node, the widest step that mu + x·beta takes along the lattice."""
        steps = np.abs(design @ self.steps)
        along_mu, others = (a.max(axis=1, initial=0.0)[self.tile] for a in np.hsplit(steps, [1]))
        return np.maximum(along_mu * self.grown, others)
