"""A few rows of nodes in place of all those whose `tau` is small, which are most of a lattice.

There every posterior average is smooth in tau², so a Gauss rule for the rows' prior serves
(Golub and Welsch 1969).
"""

from dataclasses import dataclass

import numpy as np

from loboo_stan.numerics.arrays import Floats, log_sum

GAUSS_NODES = 3


@dataclass(frozen=True)
class TauRule:
    tau: Floats
    """Rising."""
    log_prior: Floats
    alternating: Floats
    """The difference between a row's shares in the two interleaved halves of the axis."""

    def merged(self, below: float) -> "TauRule":
        small = self.tau < below
        log_total, square = log_sum(np.append(self.log_prior[small], -1e300)), self.tau[small] ** 2
        mass = np.exp(self.log_prior[small] - log_total)
        if len(np.unique(square[mass > 1e-6])) <= GAUSS_NODES:
            return self
        # The polynomials that are orthonormal under the prior, times its root, at the rows.
        powers = np.vander(square / square[-1], GAUSS_NODES, increasing=True)
        basis = np.linalg.qr(np.sqrt(mass)[:, None] * powers)[0]
        nodes, vectors = np.linalg.eigh(basis.T * square @ basis)
        alternating = (self.alternating[small] * basis[:, 0]) @ basis @ vectors / vectors[0]
        return TauRule(
            np.append(np.sqrt(nodes), self.tau[~small]),
            np.append(log_total + 2 * np.log(np.abs(vectors[0])), self.log_prior[~small]),
            np.append(alternating, self.alternating[~small]),
        )
