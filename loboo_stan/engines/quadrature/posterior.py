"""A posterior as the weighted nodes of a trapezoid rule."""

import io
import math
from dataclasses import dataclass

import numpy as np

from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.quadrature.conjugate import integrate_tau, is_conjugate
from loboo_stan.engines.quadrature.lattice import integrate_lattice
from loboo_stan.engines.quadrature.nodes import Nodes
from loboo_stan.engines.quadrature.tau_axis import TauAxis
from loboo_stan.engines.quadrature.tiles import TileTable
from loboo_stan.folds.masking import Fold, Known, Observed
from loboo_stan.model.finiteness import moment_tilts
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Tilts
from loboo_stan.numerics.arrays import Floats, log_sum
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.marginals import Marginal, Tabulated

FRINGE = 16.5
"""Nodes this many log units below the peak are the last before the lattice ends."""
MOST_ON_FRINGE = 2e-5


class Integrator:
    """Integrates any fold of one model. Its folds share an axis for `tau`, and a lattice."""

    def __init__(
        self,
        model: HierarchicalModel,
        everything: Observed,
        axis: TauAxis,
        known: Known | None = None,
    ) -> None:
        """`known`, if given, lays out the lattice in place of the baskets' actual sizes."""
        self.model, self.axis = model, axis
        on_lattice = model.structure.names and not is_conjugate(model)
        self.table = TileTable(model, everything, axis, known) if on_lattice else None

    def integrate(
        self,
        fold: Fold,
        tilts: Tilts | None,
        finer: int = 0,
        unmasked: Observed | None = None,
        share: float = 1.0,
    ) -> "QuadraturePosterior":
        """Each level `finer` halves the lattice's step. Marginal densities need one, and at -1
        it is only a sketch. The lattice may have this `share` of the most nodes."""
        if self.table is None:
            nodes = integrate_tau(self.model, self.axis, fold.training, tilts)
        else:
            nodes = integrate_lattice(self.table, fold, tilts, finer, unmasked, share)
        return QuadraturePosterior(self, fold, nodes)


@dataclass
class QuadraturePosterior(Posterior):
    integrator: Integrator
    fold: Fold
    nodes: Nodes

    def __post_init__(self) -> None:
        self.model, rows = self.integrator.model, self.nodes.rows
        self.points, self.weights = self.nodes.points, self.nodes.weights
        total = log_sum(rows.log_values[0]) + np.log(rows.step)
        deviations = self.weights.shares - 1 / self.weights.batches
        self.log_evidence = Estimate.of(self.weights, total, deviations, 1.0)

    def spacing(self, design: Floats) -> Floats:
        return self.nodes.spacing(design)

    def tau_marginal(self) -> Marginal:
        return Tabulated(self.nodes.rows, self.integrator.axis.tau)

    def covers(self, row: int) -> bool:
        terms = self.weights.log + self.log_marginals[row]
        fringe = self.weights.log < self.weights.log.max() - FRINGE
        return bool(np.exp(terms[fringe] - log_sum(terms)).sum() < MOST_ON_FRINGE)

    def reaching(self, tilts: Tilts, unmasked: Observed) -> Posterior:
        return self.integrator.integrate(self.fold, tilts, unmasked=unmasked)

    def resolving(self, growth: float) -> Posterior:
        if growth < 2:
            return self
        finer = math.ceil(math.log(growth, 4))
        return self.integrator.integrate(self.fold, moment_tilts(self.model, self.fold), finer)

    def log_marginal(self, baskets: Observed) -> Floats:
        found = self.nodes.tabulated(baskets.known.rows) if self.nodes.tabulated else None
        return super().log_marginal(baskets) if found is None else found

    def files(self) -> dict[str, bytes]:
        """The nodes that carry weight. They are evidence only: a review computes them again."""
        kept = self.weights.log > -20
        points, file = self.points.take(kept), io.BytesIO()
        arrays = {"tau": points.tau, "coefficients": points.coefficients}
        if points.covariance is not None:
            arrays["covariance"] = points.covariance
        np.savez(file, log_weight=self.weights.log[kept], **arrays)  # type: ignore[arg-type]
        return {"nodes.npz": file.getvalue()}
