"""Basket likelihoods on tiles of a lattice that priors and sizes fix, shared by a model's folds.

This table holds every basket, so it must not let one reach a fold that holds it out. An entry
depends on its own basket and node alone, and a fold's sum is built from running totals that stop
short of its held-out rows: the total less one's own would let the outcome into the last bits.
"""

import itertools

import numpy as np

from loboo_stan.engines.quadrature.stretch import Stretch
from loboo_stan.engines.quadrature.tau_axis import TauAxis, nominal_resolution
from loboo_stan.folds.masking import Known, Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points
from loboo_stan.numerics.arrays import Floats, Ints

STEP = 0.85
"""In conditional standard deviations of the sharpest posterior that the sizes allow."""
EDGES = {1: 8, 2: 6, 3: 4}
"""Nodes along a tile's edge, by the number of coefficients."""
MOST_KEPT = 12_000_000

Tile = tuple[float, ...]
"""Position on the tau axis, level (each doubles the step), radius of even steps, and indices."""


class TileTable:
    def __init__(
        self, model: HierarchicalModel, everything: Observed, axis: TauAxis, known: Known | None
    ) -> None:
        self.model, self.axis, self.known = model, axis, known or everything.known
        self.dimension = len(model.structure.names)
        self.edge = EDGES[self.dimension]
        self.corner_offsets = np.array(
            list(itertools.product(range(self.edge), repeat=self.dimension))
        )
        self._noise = 1 / nominal_resolution(model, self.known)
        self._distinct, self._twin = everything.distinct()
        self.clear()

    def clear(self) -> None:
        self._slots: dict[Tile, int] = {}
        self._stored = np.empty((0, 3, len(self.known), len(self.corner_offsets)))

    def basis(self, t: Floats) -> Floats:
        """Columns are the steps of the lattice at level 0, for each position on the tau axis."""
        precision = self.model.structure.precision(self.known.design, self.axis.tau(t), self._noise)
        if self.dimension == 1:
            return STEP / np.sqrt(precision)
        return STEP * np.linalg.inv(np.linalg.cholesky(precision)).swapaxes(1, 2)

    def points(
        self, tau: Floats, steps: Floats, corners: Ints, stretch: Stretch | None
    ) -> tuple[Points, Floats]:
        """The nodes of tiles, given each tile's tau, lattice steps and index, and how much the
        step of `mu` has grown at each."""
        indices = (corners[:, None, :] * self.edge + self.corner_offsets).astype(float)
        grown = np.ones(indices.shape[:2])
        if stretch is not None:
            indices[..., 0], grown = stretch.position(indices[..., 0], steps[:, :1, 0])
        coefficients = self.model.structure.location + steps[:, None, :, 0] * indices[:, :, :1]
        for p in range(1, self.dimension):
            coefficients += steps[:, None, :, p] * indices[:, :, p : p + 1]
        return Points(tau.repeat(indices.shape[1]), coefficients.reshape(-1, self.dimension)), grown

    def log_likelihood(self, tiles: list[Tile], points: Points, without: Ints) -> Floats:
        """Summed over all baskets but the rising rows `without`; one row a tile."""
        per_tile = len(self.corner_offsets)
        at_once = max(MOST_KEPT // (4 * per_tile * len(self.known)), 1)
        if len(tiles) > at_once:
            rest = points.take(slice(at_once * per_tile, None))
            head = self.log_likelihood(tiles[:at_once], points, without)
            return np.vstack([head, self.log_likelihood(tiles[at_once:], rest, without)])
        slots = self._find(tiles, points)
        own, before, after = (self._stored[:, kind] for kind in range(3))
        if not len(without):
            return before[slots, -1] + own[slots, -1]
        total = before[slots, without[0]] + after[slots, without[-1]]
        for row in sorted(set(range(without[0], without[-1])) - set(without.tolist())):
            total += own[slots, row]
        return total

    def lookup(self, tiles: list[Tile], tile: Ints, within: Ints, rows: Ints) -> Floats | None:
        """Baskets' own log likelihoods at some nodes of these tiles, if they are still kept."""
        slots = np.array([self._slots.get(key, -1) for key in tiles])
        return None if slots.min() < 0 else self._stored[slots[tile], 0, rows[:, None], within]

    def _find(self, tiles: list[Tile], points: Points) -> Ints:
        per_tile, count = len(self.corner_offsets), len(self.known)
        if (len(self._slots) + len(tiles)) * per_tile * count > MOST_KEPT:
            self._slots = {}
        if missing := [k for k, tile in enumerate(tiles) if tile not in self._slots]:
            nodes = (np.array(missing)[:, None] * per_tile + np.arange(per_tile)).ravel()
            found = self.model.log_marginal(self._distinct, points.take(nodes))[self._twin]
            used, needed = len(self._slots), len(self._slots) + len(missing)
            if needed > len(self._stored):
                grown = np.empty(
                    (min(4 * needed, MOST_KEPT // (per_tile * count) + 1), *self._stored.shape[1:])
                )
                grown[:used] = self._stored[:used]
                self._stored = grown
            own, before, after = self._stored[used:needed].swapaxes(0, 1)
            own[:] = found.reshape(count, len(missing), per_tile).swapaxes(0, 1)
            before[:, 0] = after[:, -1] = 0.0
            np.cumsum(own[:, :-1], axis=1, out=before[:, 1:])
            np.cumsum(own[:, :0:-1], axis=1, out=after[:, -2::-1])
            self._slots.update((tiles[k], used + n) for n, k in enumerate(missing))
        return np.array([self._slots[tile] for tile in tiles])
