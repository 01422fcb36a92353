"""Integration over `tau` and the coefficients, by the trapezoid rule on a lattice that a flood fill
lays out from where the mass should be.

Which tiles are used, and how fine they are, follows from the training baskets and the tilts alone.
"""

import itertools
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from loboo_stan.engines.quadrature.layout import Layout
from loboo_stan.engines.quadrature.nodes import Nodes
from loboo_stan.engines.quadrature.tiles import Tile, TileTable
from loboo_stan.folds.masking import Fold, Observed
from loboo_stan.model.points import Points, Tilts
from loboo_stan.model.scale_mixture import bulk_scales
from loboo_stan.numerics.arrays import Floats, Ints, log_sum
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.numerics.weights import Weights

DROP = 18.0
ROBUST_DROP = 24.0
"""A plateau of many light nodes can surround a robust model's peak."""
MOST_NODES = 2_000_000
MOST_LIKELIHOODS = 40_000_000
MOST_IMBALANCE = 0.04
PROBE_DROP = 10.0


class TooLargeError(UnresolvedError):
    """The model is within Stan's reach, but not within quadrature's."""

    remedy = "use engine `stan`"


@dataclass(frozen=True)
class _Patch:
    """Tiles that were evaluated together."""

    keys: list[Tile]
    t: Floats
    steps: Floats
    points: Points
    grown: Floats
    log_masses: Floats
    """By target, tile and node."""


@dataclass
class _FloodFill:
    table: TileTable
    fold: Fold
    tilts: Tilts | None
    layout: Layout
    share: float
    """Of the most nodes, what this fit may have."""
    patches: list[_Patch] = field(default_factory=list)
    peaks: Floats = field(default_factory=lambda: np.full(1, -1e300))
    nodes: int = 0

    @property
    def drop(self) -> float:
        return ROBUST_DROP if self.table.model.structure.robust else DROP

    def rows(self, t: Floats) -> Floats:
        """The log mass of each target at these positions on the tau axis."""
        table, model = self.table, self.table.model
        tau, basis = table.axis.tau(t), table.basis(t)
        guesses, level = self.layout.guess(tau, basis)
        steps = basis * np.exp2(level)[:, None, None]
        log_cell = table.axis.log_prior(t) + np.log(steps.diagonal(0, 1, 2)).sum(axis=1)
        stretch = self.layout.stretch
        row_keys = [
            (*row, stretch.radius if stretch else 0.0)
            for row in zip(t.tolist(), level.tolist(), strict=True)
        ]
        seen: set[tuple[int, ...]] = set()
        fresh = self.layout.seeds(guesses, steps)
        totals = np.full((1, len(t)), -np.inf)
        probe, rows_like_it, spent = -1, 0.0, 0
        for wave in itertools.count():
            if not (waiting := sorted(fresh := fresh - seen)):
                break
            first = [tile for tile in waiting if tile[0] == probe]
            tiles, spent = first or waiting, spent + len(first)
            seen.update(tiles)
            self._spend(len(tiles), spent * rows_like_it)
            numbers = np.array(tiles)
            row, corners = numbers[:, 0], numbers[:, 1:]
            points, grown = table.points(tau[row], steps[row], corners, stretch)
            keys = [row_keys[tile[0]] + tile[1:] for tile in tiles]
            mass = table.log_likelihood(keys, points, self.fold.held_out.rows)
            mass += log_cell[row, None] + model.structure.log_prior(points.coefficients).reshape(
                mass.shape
            )
            if stretch is not None:
                mass += np.log(grown)
            masses = mass[None]
            if self.tilts is not None:
                masses = np.vstack([masses, mass + self.tilts(points).reshape(-1, *mass.shape)])
            self.patches.append(_Patch(keys, t[row], steps[row], points, grown, masses))
            totals = totals + np.zeros((len(masses), 1))
            np.logaddexp.at(totals.T, row, log_sum(masses, axis=2).T)
            fresh |= self._neighbours(numbers, masses, seen, wave)
            if table.dimension > 1 and len(self.patches) == 1:
                probe, rows_like_it = _probe(row, mass, steps)
        return totals

    def _spend(self, tiles: int, foreseen: float) -> None:
        table, per_tile = self.table, len(self.table.corner_offsets)
        self.nodes += tiles * per_tile
        each = len(table.known) * len(bulk_scales(table.model.structure.effects_df).factor)
        most = int(self.share * min(MOST_NODES, MOST_LIKELIHOODS // each))
        if max(self.nodes, foreseen * per_tile) > most:
            raise TooLargeError(f"it needs more than {most:,} nodes")

    def _neighbours(
        self, tiles: Ints, masses: Floats, seen: set[tuple[int, ...]], wave: int
    ) -> set[tuple[int, ...]]:
        """Tiles across any face that still has mass, or towards which a target is rising."""
        table = self.table
        tops = masses.max(axis=2)
        self.peaks = np.maximum(self.peaks, tops.max(axis=1))
        bar = np.minimum(self.peaks[:, None] - self.drop, tops)
        # So far down, rounding flattens a tile, and every face would seem to be rising.
        bar[tops < self.peaks[:, None] - 1e8] = np.inf
        if not self.layout.scattered:  # every mode has a seed, so only a row's best tile need climb
            best = np.full((len(tops), tiles[:, 0].max() + 1), -np.inf)
            np.maximum.at(best.T, tiles[:, 0], tops.T)
            bar = np.where(tops < best[:, tiles[:, 0]], self.peaks[:, None] - self.drop, bar)
        live = (masses >= np.maximum(bar, -1e300)[:, :, None]).any(axis=0)
        stride = 1 + (wave * wave // 8 if table.dimension == 1 else 0)  # long plateaus, few waves
        found: set[tuple[int, ...]] = set()
        for p in range(table.dimension):
            for face, direction in ((0, -1), (table.edge - 1, 1)):
                across = tiles[live[:, table.corner_offsets[:, p] == face].any(axis=1)]
                across[:, p + 1] += direction
                unseen = set(map(tuple, across.tolist())) - seen
                found |= unseen
                found.update((r, i + direction * k) for k in range(1, stride) for r, i in unseen)
        return found

    def integrate(self) -> Nodes:
        table = self.table
        rows = table.axis.tabulate(self.rows, table.model, self.fold.training)
        t = np.concatenate([patch.t for patch in self.patches])
        masses = np.concatenate([patch.log_masses for patch in self.patches], axis=1)
        row = np.rint(t / rows.step).astype(int)
        used = (row >= rows.index[0]) & (row <= rows.index[-1])
        kept = (masses > (self.peaks - self.drop - 4)[:, None, None]).any(axis=0) & used[:, None]
        tile, within = np.nonzero(kept)
        # A tile's edge is even, so a node's parity is that of its place in the tile.
        batch = ((table.corner_offsets % 2) @ (1 << np.arange(table.dimension)))[within]
        batches = 1 << table.dimension
        if len(rows.index) > 1:
            batch, batches = batch + batches * (row[tile] % 2), 2 * batches
        return Nodes(
            Points.joined([patch.points for patch in self.patches]).take(kept.ravel()),
            Weights.of(masses[0][kept], batch, batches, random=False),
            rows,
            np.concatenate([patch.steps for patch in self.patches]),
            tile,
            np.concatenate([patch.grown for patch in self.patches])[kept],
            partial(table.lookup, [k for patch in self.patches for k in patch.keys], tile, within),
        )


def _probe(row: Ints, log_mass: Floats, steps: Floats) -> tuple[int, float]:
    """The finest row of some weight, which is filled first to foresee the lattice's size. Each
    heavier row is taken to need as large a volume, so the whole is this many times its size."""
    tops = np.full(len(steps), -np.inf)
    np.maximum.at(tops, row, log_mass.max(axis=1))
    log_cell = np.log(steps.diagonal(0, 1, 2)).sum(axis=1)
    probe = int(np.where(tops >= tops.max() - PROBE_DROP, log_cell, np.inf).argmin())
    return probe, float(np.exp(log_cell[probe] - log_cell[tops >= tops[probe]]).sum())


def integrate_lattice(
    table: TileTable,
    fold: Fold,
    tilts: Tilts | None,
    finer: int,
    unmasked: Observed | None = None,
    share: float = 1.0,
) -> Nodes:
    """`unmasked` are the baskets whose likelihoods the tilts are, after a prediction is made."""
    for extra in range(5):
        layout = Layout(table, fold, finer + extra, unmasked)
        nodes = _FloodFill(table, fold, tilts, layout, share).integrate()
        if nodes.imbalance < MOST_IMBALANCE or finer < 0:
            return nodes
    raise UnresolvedError("it is too sharp to resolve")
