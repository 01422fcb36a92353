"""Log-concave functions that have no formula, as quintic pieces on a sinh-stretched grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.endpoints.integrands import Curve
from loboo_stan.numerics import elementary
from loboo_stan.numerics.arrays import Floats

FIRST_STEP, HALVINGS = 0.08, 3
TOLERANCE = 1e-6
"""Of the log at the peak. More is allowed the further it has fallen."""
_TO_POWERS = np.linalg.inv(np.vander(np.arange(-2.0, 4.0), increasing=True))
_ERROR_BY_DIFFERENCE = 5 / 1024
"""Midway between nodes, in sixth differences."""


@dataclass(frozen=True)
class TabulatedCurve(Curve):
    """Beyond its reach, a curve goes on in a straight line."""

    pieces: Floats
    """Of all the curves: one row a power, and one column a piece."""

    @classmethod
    def sampled(
        cls, log: Callable[[Floats], Floats], centre: float, width: float, reach: float
    ) -> "TabulatedCurve":
        step = FIRST_STEP
        half = int(np.arcsinh(reach / width) / step) + 1
        for _ in range(HALVINGS + 1):
            x = width * np.sinh(step * np.arange(-half - 2, half + 3))
            values = log(centre + x)
            error = _ERROR_BY_DIFFERENCE * np.abs(np.diff(values, 6))
            spacing, fall = step, values.max() - values[3:-3]
            if (error < TOLERANCE * (1 + fall) * (1 + fall / 10)).all():
                break
            step, half = step / 2, 2 * half
        pieces = _TO_POWERS @ np.lib.stride_tricks.sliding_window_view(values, 6).T
        falls = np.maximum(values[[2, -3]] - values[[0, -1]], 0.0)
        left, right = np.where(falls > TOLERANCE, falls, 0.0) / (x[-1] - x[-3])
        count = pieces.shape[1]
        table = np.array([centre, width, x[-3], spacing, count / 2, count - 1, left, -right])
        return cls(table[:, None], pieces)

    @classmethod
    def joined(cls, curves: Sequence["TabulatedCurve"]) -> "TabulatedCurve":
        table = np.hstack([each.table for each in curves])
        last = table[5]
        before = np.cumsum(last + 1) - (last + 1)
        return cls(np.vstack([table, before]), np.hstack([each.pieces for each in curves]))

    def _place(self, x: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The distance within reach, in widths; the piece; the place in it; what is beyond."""
        centre, width, reach, step, middle, last, _, _, *before = self.table
        beyond = x - centre
        within = np.clip(beyond, -reach, reach)
        beyond -= within
        within /= width
        place = elementary.asinh(within)
        place /= step
        place += middle
        piece = np.minimum(np.trunc(place), last)
        place -= piece
        return within, (piece + before[0] if before else piece).astype(np.intp), place, beyond

    def log(self, x: Floats) -> Floats:
        _, piece, place, beyond = self._place(x)
        total = self.pieces[-1].take(piece)
        for power in self.pieces[-2::-1]:
            total *= place
            total += power.take(piece)
        if beyond.any():
            total += beyond * np.where(beyond < 0, *self.table[6:8])
        return total

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        within, piece, place, beyond = self._place(x)
        _, a, b, c, d, e = self.pieces.take(piece, axis=1)
        first = a + place * (2 * b + place * (3 * c + place * (4 * d + place * 5 * e)))
        second = 2 * b + place * (6 * c + place * (12 * d + place * 20 * e))
        stretch, (width, _, step) = np.hypot(1, within), self.table[1:4]
        spacing = width * step * stretch
        information = (first * step * within / stretch - second) / spacing**2
        slope = np.where(beyond == 0, first / spacing, np.where(beyond < 0, *self.table[6:8]))
        return slope, np.maximum(information, 0.0) * (beyond == 0)
