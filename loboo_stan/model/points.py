"""Values of the shared parameters: draws, nodes or importance samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.numerics.arrays import Bools, Floats, Ints

Tilts = Callable[["Points"], Floats]
"""Logs of functions, one a row, whose posterior means must be had as well as the posterior."""


@dataclass(frozen=True)
class Points:
    tau: Floats
    coefficients: Floats
    """One row a point: `mu`, then the covariates' coefficients."""
    covariance: Floats | None = None
    """Where the coefficients are integrated out exactly, theirs about the values above."""

    @classmethod
    def joined(cls, pieces: Sequence["Points"]) -> "Points":
        covariances = [p.covariance for p in pieces if p.covariance is not None]
        return cls(
            np.concatenate([p.tau for p in pieces]),
            np.concatenate([p.coefficients for p in pieces]),
            np.concatenate(covariances) if covariances else None,
        )

    def __len__(self) -> int:
        return len(self.tau)

    def take(self, kept: Bools | Ints | slice) -> "Points":
        covariance = None if self.covariance is None else self.covariance[kept]
        return Points(self.tau[kept], self.coefficients[kept], covariance)

    def centre(self, design: Floats) -> Floats:
        """mu + x·beta, one row a basket."""
        total = np.zeros((len(design), len(self)))
        # Not a matrix product, whose rounding may depend on the other rows and columns.
        for column, coefficient in zip(design.T, self.coefficients.T, strict=True):
            total += column[:, None] * coefficient
        return total

    def centre_variance(self, design: Floats) -> Floats:
        if self.covariance is None:
            return np.zeros((len(design), 1))
        return np.einsum("jp,npq,jq->jn", design, self.covariance, design)
