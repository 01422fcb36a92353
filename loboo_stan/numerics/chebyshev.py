"""A smooth function of a normal's mean and sd, by Chebyshev interpolation in small cells."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev

from loboo_stan.numerics.arrays import Floats, Ints

DEGREE = 7
"""In both variables together. Two more nodes than that show what the polynomial leaves out."""
TOLERANCE = 3e-7
"""Of a logarithm near 0. It grows by as much again for every 5 below."""
SD_CELL, MEAN_CELL, EVEN_WIDTHS = 0.5, 0.8, 6.0
"""A cell's sides, in log sds and in widths. Beyond `EVEN_WIDTHS`, cells grow geometrically."""
SD_CELLS, MEAN_CELLS = 48, 112
"""They reach sds of 1e10 widths, and means 5,000 widths away."""
SPLIT = 3
BLOCK = 16_384

_NODES = chebyshev.chebpts1(DEGREE + 2)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, DEGREE + 1))
_TO_POWERS = np.linalg.solve(
    np.vander(_NODES, increasing=True), chebyshev.chebvander(_NODES, DEGREE + 1)
)
_KEPT = np.add.outer(*[np.arange(DEGREE + 2)] * 2) <= DEGREE
_UNSEEN, _ROUGH = 0, 1

Exact = Callable[[Floats, Floats], Floats]


class Interpolant:
    """Of a log probability that changes over `width` about `centre` when the sd is 0.

    A cell is fitted when a point first falls in it, and one that fits badly is split. A part that
    still does is left to `exact`. So a point's result does not depend on which others were asked
    for, as the no-leak rule needs.
    """

    def __init__(self, exact: Exact, centre: float, width: float, split: int = 1) -> None:
        self._exact, self._centre, self._width = exact, centre, width
        self._sides = SD_CELL / split, MEAN_CELL / EVEN_WIDTHS / split
        self._rows, self._columns = SD_CELLS * split, MEAN_CELLS * split
        self._slot = np.zeros(self._rows * self._columns + 1, dtype=np.int32)
        self._slot[-1] = _ROUGH  # all that lies outside the cells
        self._powers = np.zeros((_KEPT.sum(), 2))

    @cached_property
    def _finer(self) -> Exact:
        whole = self._rows == SD_CELLS
        return Interpolant(self._exact, self._centre, self._width, SPLIT) if whole else self._exact

    def __call__(self, mean: Floats, sd: Floats) -> Floats:
        u = np.arcsinh(sd * (2 / self._width)) / self._sides[0]
        v = (mean - self._centre) / (EVEN_WIDTHS * np.sqrt(sd * sd + self._width**2))
        v = np.arcsinh(v) / self._sides[1] + self._columns / 2
        inside = (u < self._rows) & (v >= 0) & (v < self._columns)
        cell = np.where(inside, np.floor(u) * self._columns + np.floor(v), -1).astype(int)
        if len(unseen := np.unique(cell[self._slot[cell] == _UNSEEN])):
            self._fit(unseen)
        slot, found = self._slot[cell].astype(int), np.empty(len(cell))
        u, v = 2 * (u - np.floor(u)) - 1, 2 * (v - np.floor(v)) - 1
        for some in (slice(first, first + BLOCK) for first in range(0, len(cell), BLOCK)):
            found[some] = self._horner(slot[some], u[some], v[some])
        if len(rough := np.flatnonzero(slot == _ROUGH)):
            found[rough] = self._finer(mean[rough], sd[rough])
        return found

    def _fit(self, cells: Ints) -> None:
        u, v = (each[:, None] + (_NODES + 1) / 2 for each in np.divmod(cells, self._columns))
        sd = np.sinh(u * self._sides[0])[:, :, None] * (self._width / 2)
        widths = EVEN_WIDTHS * np.sinh((v[:, None] - self._columns / 2) * self._sides[1])
        mean = self._centre + widths * np.sqrt(sd * sd + self._width**2)
        values = self._exact(mean.ravel(), (sd + 0 * mean).ravel()).reshape(mean.shape)
        series = _TO_SERIES @ np.maximum(values, -1e100) @ _TO_SERIES.T
        left_out = np.abs(series * ~_KEPT).reshape(len(cells), -1).sum(axis=1)
        good = left_out < TOLERANCE * (1 + np.abs(values).min(axis=(1, 2)) / 5)
        powers = _TO_POWERS @ (series[good] * _KEPT) @ _TO_POWERS.T
        self._slot[cells] = np.where(good, self._powers.shape[1] + good.cumsum() - 1, _ROUGH)
        self._powers = np.hstack([self._powers, powers[:, _KEPT].T])

    def _horner(self, slot: Ints, u: Floats, v: Floats) -> Floats:
        powers, total = iter(self._powers[::-1]), np.zeros(len(slot))
        for degree in range(DEGREE + 1):
            inner = next(powers)[slot]
            for _ in range(degree):
                inner *= v
                inner += next(powers)[slot]
            total *= u
            total += inner
        return total
