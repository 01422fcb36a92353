"""How fine a fit's lattice is, and the tiles from which its flood fill starts."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from loboo_stan.engines.approximation import approximate, main_modes, starts
from loboo_stan.engines.quadrature.stretch import Stretch
from loboo_stan.engines.quadrature.tiles import STEP, TileTable
from loboo_stan.folds.masking import Fold, Observed
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.trapezoid import UnresolvedError

MOST_SCATTERED = 30
LEVELS_WITH_COVARIATES = 4
"""To a doubling of the step. More waste fewer nodes, but fewer folds then share a level."""


@dataclass(frozen=True)
class Layout:
    table: TileTable
    fold: Fold
    finer: int
    unmasked: Observed | None

    @property
    def scattered(self) -> bool:
        """Any basket may raise a peak of its own, so the whole range between them is searched."""
        return self.table.model.structure.robust and len(self.fold.training.known) <= MOST_SCATTERED

    @cached_property
    def stretch(self) -> Stretch | None:
        training = self.fold.training
        baskets = training if self.unmasked is None else training.plus(self.unmasked)
        return Stretch.of(self.table.model, baskets)

    def guess(self, tau: Floats, basis: Floats) -> tuple[list[tuple[Floats, Floats]], Floats]:
        """Means and precisions at which to start, and each row's level."""
        table, model, fold = self.table, self.table.model, self.fold
        training, held_out = fold.training, fold.held_out
        rounds = 1 if model.structure.robust else 30
        found = approximate(model, training, tau, rounds)
        guesses = [(found.mean, found.precision)]
        centres = found.mean
        if model.structure.robust:
            modes = starts(model, training)
            if not self.scattered:
                modes = main_modes(model, training, np.quantile(tau, [0, 0.5]))
            guesses += [(mode + 0 * found.mean, found.precision) for mode in modes]
            centres = modes[:, None] + 0 * found.mean
        if self.unmasked is not None:
            alone = (
                training.plus(self.unmasked.take([j])) for j in range(len(self.unmasked.known))
            )
            joined = (approximate(model, each, tau, rounds) for each in alone)
            guesses += [(each.mean, each.precision) for each in joined]
        noise = np.empty((len(tau), len(table.known)))
        noise[:, training.known.rows] = 1 / model.likelihood(training).resolution(found.theta)
        if len(held_out):  # its predictive distribution must be smooth on the lattice too
            endpoint = model.endpoint_for(held_out)
            eta = (held_out.offset + centres @ held_out.design.T).reshape(
                -1, len(tau), len(held_out)
            )
            low, high = eta.min(axis=0) - 1.5, eta.max(axis=0) + 1.5
            around = [low, high, np.clip(0.0, low, high)]
            if self.unmasked is not None:
                actual = self.unmasked.known.size
                around.append(endpoint.own_eta(self.unmasked.outcome, actual) + 0 * low)
                held_out = replace(held_out, size=np.maximum(held_out.size, actual))
            noise[:, held_out.rows] = 1 / endpoint.resolution(held_out.size, np.stack(around)).max(
                axis=0
            )
        precision = model.structure.precision(table.known.design, tau, noise)
        hessian = basis.swapaxes(1, 2) @ precision @ basis / STEP**2
        sharpest = hessian[:, 0, 0] if table.dimension == 1 else np.linalg.eigvalsh(hessian)[:, -1]
        levels = 1 if table.dimension == 1 else LEVELS_WITH_COVARIATES
        return guesses, np.floor(levels * (0.01 - np.log2(sharpest) / 2)) / levels - self.finer

    def seeds(self, guesses: list[tuple[Floats, Floats]], steps: Floats) -> set[tuple[int, ...]]:
        table = self.table
        inverse = np.linalg.inv(steps)
        seeds: set[tuple[int, ...]] = set()
        for mean, precision in guesses:
            centre = (inverse @ (mean - table.model.structure.location)[..., None])[..., 0]
            if self.stretch is not None:
                centre[:, 0] = self.stretch.index(centre[:, 0], steps[:, 0, 0])
            if np.abs(centre).max() > 1e13:
                raise UnresolvedError("the data lie too many steps from the prior")
            sd = (steps.swapaxes(1, 2) @ precision @ steps).diagonal(0, 1, 2) ** -0.5
            reach = np.minimum((6.0 if table.dimension == 1 else 2.0) * sd, 40)
            low = np.floor((centre - reach) / table.edge).astype(int).tolist()
            high = (np.floor((centre + reach) / table.edge).astype(int) + 1).tolist()
            for row, ends in enumerate(zip(low, high, strict=True)):
                seeds.update(itertools.product((row,), *map(range, *ends)))
        return seeds
