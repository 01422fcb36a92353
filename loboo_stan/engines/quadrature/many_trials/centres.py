"""With covariates, the centres mu + x·beta at which a row's baskets are integrated.

A node matters to a basket only through that centre. So likelihoods come to the nodes from one axis
of centres by Lagrange interpolation, and the transpose takes the nodes' weights back to it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from loboo_stan.engines.quadrature.many_trials.layout import WIDENED_STEP, Layout, Row
from loboo_stan.engines.quadrature.stretched_axis import StretchedAxis
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.lagrange import stencil

STEP = 0.19
"""In widths of the sharpest likelihood."""
GROWTH = 7.0
WINDOW = 2.3
"""The sd of the filter's window, in steps of the lattice."""


@dataclass(frozen=True)
class Centres:
    values: Floats
    spacing: Floats
    to_nodes: list[sparse.csr_array]
    """For each basket, one row a node and one column a centre."""
    lattice_steps: Floats
    """For each basket, in steps of this axis."""

    @classmethod
    def of(cls, row: Row, layout: Layout) -> "Centres":
        wanted = layout.x @ row.coefficients.T
        step = min(STEP * layout.width(row.tau), float(layout.step(row.sd, row.tau, WIDENED_STEP)))
        low, high = row.likely + np.array([-1, 1]) * min(row.tau, np.abs(wanted).max())
        reach = 3 * max(wanted.max() - high, low - wanted.min(), step * GROWTH)
        axis = StretchedAxis.of(low, high, step, GROWTH, reach)
        multiples, weights = stencil(axis.index_of(wanted), 1.0)
        index = np.arange(multiples.min(), multiples.max() + 1)
        starts = np.arange(0, weights[0].size + 1, weights.shape[2])
        shape = wanted.shape[1], len(index)
        by_kind = [
            sparse.csr_array((w.ravel(), (m - index[0]).ravel(), starts), shape)
            for m, w in zip(multiples, weights, strict=True)
        ]
        to_nodes = [by_kind[kind] for kind in layout.kind]
        return cls(*axis.at(index), to_nodes, row.centre_steps / step)

    @cached_property
    def from_nodes(self) -> list[sparse.csc_array]:
        return [each.T for each in self.to_nodes]

    def filtered(self, values: Floats, basket: int) -> Floats:
        """Weights that come back from the lattice ripple with its period. This takes that ripple
        out of their sum with `values`, one row a centre, by a sinc with a Gaussian window."""
        distance = np.arange(len(values)) / max(self.lattice_steps[basket], 1.0)
        window = np.exp(-0.5 * np.minimum(distance / WINDOW, 20) ** 2)
        matrix = linalg.toeplitz(np.sinc(distance) * window)
        return matrix / matrix.sum(axis=1, keepdims=True) @ values
