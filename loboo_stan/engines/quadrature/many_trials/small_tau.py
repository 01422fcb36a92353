"""One row of nodes in place of all those whose `tau` the data cannot tell from 0.

They are about half of a lattice. There a likelihood is linear in tau², so one row at its prior
mean stands for them all.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.engines.quadrature.nodes import Nodes
from loboo_stan.engines.quadrature.tau_axis import TauAxis
from loboo_stan.model.points import Points
from loboo_stan.numerics.arrays import Floats, Ints, log_sum

MOST_CHANGE = 3e-6
"""Of any pilot fit's log evidence."""


@dataclass(frozen=True)
class Rule:
    """Arrays have one entry a node."""

    source: Ints
    """Its place among the nodes that it was made from."""
    points: Points
    log_prior: Floats
    batches: Floats
    """Its share in each interleaved sub-lattice."""
    log_likelihoods: Floats
    """One row a pilot fit."""

    @property
    def log_evidences(self) -> Floats:
        return log_sum(self.log_prior + self.log_likelihoods, axis=1)


def merge_small_tau(
    nodes: Nodes,
    axis: TauAxis,
    small: float,
    log_likelihoods: Floats,
    log_likelihoods_at: Callable[[Points], Floats],
) -> Rule:
    """The nodes are those of the first pilot fit. They stay as they are if any pilot would move."""
    weights = nodes.weights
    batches = np.eye(weights.batches)[weights.batch]
    log_prior = weights.log - log_likelihoods[0]
    whole = Rule(np.arange(len(batches)), nodes.points, log_prior, batches, log_likelihoods)
    for limit in (small, small / 2):
        if len(below := np.unique(nodes.points.tau[nodes.points.tau < limit])) > 1:
            merged = _merged(whole, nodes, axis, below[-1], log_likelihoods_at)
            if np.abs(merged.log_evidences - whole.log_evidences).max() < MOST_CHANGE:
                return merged
    return whole


def _merged(
    whole: Rule,
    nodes: Nodes,
    axis: TauAxis,
    top: float,
    log_likelihoods_at: Callable[[Points], Floats],
) -> Rule:
    """The row at `top` takes over the prior mass of those below it."""
    tau = axis.tau(nodes.rows.nodes)
    rows = np.arange(np.abs(tau - top).argmin() + 1)
    log_mass = axis.log_prior(nodes.rows.nodes[rows])
    share = np.exp(log_mass - log_sum(log_mass))
    source = np.flatnonzero(whole.points.tau >= top)
    points, log_prior, batches = (
        whole.points.take(source),
        whole.log_prior[source],
        whole.batches[source],
    )
    row = points.tau == top
    points = replace(points, tau=np.where(row, np.sqrt(share @ tau[rows] ** 2), points.tau))
    log_prior[row] += log_sum(log_mass) - log_mass[-1]
    # Odd rows have the second half of the sub-lattices.
    odd, within = share @ (nodes.rows.index[rows] % 2), sum(np.hsplit(batches[row], 2))
    batches[row] = np.hstack([(1 - odd) * within, odd * within])
    log_likelihoods = whole.log_likelihoods[:, source]
    log_likelihoods[:, row] = log_likelihoods_at(points.take(row))
    return Rule(source, points, log_prior, batches, log_likelihoods)
