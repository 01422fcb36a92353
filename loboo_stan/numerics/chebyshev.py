"""A smooth function of a normal's mean and sd, by Chebyshev interpolation in small cells."""

from collections.abc import Callable
from functools import cached_property
from threading import Lock

import numpy as np
from numpy.polynomial import chebyshev

from loboo_stan.numerics import elementary
from loboo_stan.numerics.arrays import Floats, Ints

DEGREE = 7
"""In both variables together. Two more nodes than that show what the polynomial leaves out."""
TOLERANCE = 1e-6
"""Of a logarithm near 0. It grows by as much again for every 15 below."""
SD_CELL, MEAN_CELL, EVEN_WIDTHS = 0.4, 0.8, 6.0
"""A cell's sides, in log sds and in widths. Beyond `EVEN_WIDTHS`, cells grow geometrically."""
SD_CELLS, MEAN_CELLS = 700, 260
"""They reach sds of 1e120 widths, and means 1e8 widths away."""
SPLIT = 3
BLOCK = 16_384

_NODES = chebyshev.chebpts1(DEGREE + 2)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, DEGREE + 1))
_TO_POWERS = np.linalg.solve(
    np.vander(_NODES, increasing=True), chebyshev.chebvander(_NODES, DEGREE + 1)
)
_KEPT = np.add.outer(*[np.arange(DEGREE + 2)] * 2) <= DEGREE
_UNSEEN, _OUTSIDE = 0, 1

Exact = Callable[[Floats, Floats], Floats]
"""Of means and sds that broadcast: two vectors, or for each cell a row and a column."""


class Interpolant:
    """Of a log probability that changes over `width` about `centre` when the sd is 0.

    A cell is fitted when a point first falls in it, and one that fits badly is split. A part that
    still does is left to `exact`. So a point's result does not depend on which others were asked
    for, as the no-leak rule needs. Threads may share it.
    """

    def __init__(self, exact: Exact, centre: float, width: float, split: int = 1) -> None:
        self._exact, self._centre, self._width = exact, centre, width
        self._sides = SD_CELL / split, MEAN_CELL / EVEN_WIDTHS / split
        self._whole, self._rows, self._columns = split == 1, SD_CELLS, MEAN_CELLS * split
        self._slot = np.zeros((self._rows + 1) * self._columns, dtype=np.int32)
        middle = np.sinh((np.arange(self._rows + 1) + 0.5) * self._sides[0]) / 2
        self._unit = EVEN_WIDTHS * width * np.hypot(middle, 1)  # of the mean, in each row
        self._powers = np.zeros((_KEPT.sum(), 2))
        self._top, self._flaw = np.full((2, 2), np.inf)
        self._fitting = Lock()

    @cached_property
    def _finer(self) -> "Interpolant":
        return Interpolant(self._exact, self._centre, self._width, SPLIT)

    def __call__(self, mean: Floats, sd: Floats, beside: float = -np.inf) -> Floats:
        """`beside` is the log of a probability that is to be added, and hides smaller errors."""
        blocks = (slice(first, first + BLOCK) for first in range(0, len(mean) or 1, BLOCK))
        return np.concatenate([self._at(mean[some], sd[some], beside) for some in blocks])

    def _at(self, mean: Floats, sd: Floats, beside: float) -> Floats:
        u = np.minimum(elementary.asinh(sd * (2 / self._width)) / self._sides[0], self._rows)
        row = u.astype(int)
        v = elementary.asinh((mean - self._centre) / self._unit.take(row)) / self._sides[1]
        v = np.clip(v + self._columns / 2, 0, self._columns - 1)
        column = v.astype(int)
        cell = row * self._columns + column
        if len(unseen := np.unique(cell[self._slot.take(cell) == _UNSEEN])):
            with self._fitting:
                self._fit(unseen[self._slot[unseen] == _UNSEEN])
        slot = self._slot.take(cell).astype(int)
        found = self._horner(slot, 2 * (u - row) - 1, 2 * (v - column) - 1)
        np.minimum(found, self._top.take(slot), out=found)
        if len(rough := np.flatnonzero(self._flaw.take(slot) > beside)):
            at = mean[rough], sd[rough]
            found[rough] = self._finer(*at, beside) if self._whole else self._exact(*at)
        return found

    def _fit(self, cells: Ints) -> None:
        row, column = np.divmod(cells, self._columns)
        inner = (row < self._rows) & (column % (self._columns - 1) > 0)
        self._slot[cells[~inner]] = _OUTSIDE  # the border takes all that lies beyond it
        if not len(cells := cells[inner]):
            return
        row, column = row[inner, None, None], column[inner, None, None]
        u, v = row + (_NODES[:, None] + 1) / 2, column + (_NODES + 1) / 2 - self._columns / 2
        mean = self._centre + self._unit[row] * np.sinh(v * self._sides[1])
        values = self._exact(mean, np.sinh(u * self._sides[0]) * (self._width / 2))
        series = _TO_SERIES @ np.maximum(values, -1e100) @ _TO_SERIES.T
        left_out = np.abs(series * ~_KEPT).reshape(len(cells), -1).sum(axis=1)
        good = left_out < TOLERANCE * (1 + np.abs(values).min(axis=(1, 2)) / 15)
        top = np.maximum(values.max(axis=(1, 2)), -1e100) + 1
        flaw = np.where(good, -np.inf, top + np.log(np.clip(left_out, 1e-300, 1) / TOLERANCE))
        powers = _TO_POWERS @ (series * _KEPT) @ _TO_POWERS.T
        slots = len(self._top) + np.arange(len(cells))
        self._powers = np.hstack([self._powers, powers[:, _KEPT].T])
        self._top = np.append(self._top, top)
        self._flaw = np.append(self._flaw, np.nan_to_num(flaw, nan=np.inf, neginf=-np.inf))
        self._slot[cells] = slots  # last, as other threads read without the lock

    def _horner(self, slot: Ints, u: Floats, v: Floats) -> Floats:
        powers, total = iter(self._powers[::-1]), np.zeros(len(slot))
        for degree in range(DEGREE + 1):
            inner = next(powers).take(slot)
            for _ in range(degree):
                inner *= v
                inner += next(powers).take(slot)
            total *= u
            total += inner
        return total
