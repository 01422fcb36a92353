"""Fits of one model by quadrature."""

import io
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from loboo_stan.fits.fit import Attempt, Fit, Tilts, moment_tilts, new_basket
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.inputs import json_bytes, model_input
from loboo_stan.fits.quadrature import densities
from loboo_stan.fits.quadrature.conjugate import integrate_tau, is_conjugate
from loboo_stan.fits.quadrature.lattice import TooLargeError, integrate_lattice
from loboo_stan.fits.quadrature.nodes import Nodes
from loboo_stan.fits.quadrature.tiles import EDGES, TileTable
from loboo_stan.fits.tau_axis import TauAxis
from loboo_stan.folds.masking import Fold, Observed
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.marginals import Constant, Marginal, Tabulated
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.records.diagnostics import FitDiagnostics


def unsupported(hierarchy: Hierarchy) -> str | None:
    """Why quadrature cannot do this model, if it cannot."""
    if is_conjugate(hierarchy) or len(hierarchy.names) <= max(EDGES):
        return None
    return (
        f"it has {len(hierarchy.names) - 1} covariate coefficients, and quadrature takes at most "
        f"{max(EDGES) - 1} unless the endpoint, priors and basket effects are all normal"
    )


class Quadrature:
    def __init__(self, hierarchy: Hierarchy, everything: Observed) -> None:
        self.hierarchy = hierarchy
        self.axis = TauAxis.of(hierarchy, everything.known)
        on_lattice = hierarchy.names and not is_conjugate(hierarchy)
        self.table = TileTable(hierarchy, everything, self.axis) if on_lattice else None

    def integrate(
        self,
        fold: Fold,
        tilts: Tilts | None,
        fine: bool = False,
        unmasked: Observed | None = None,
    ) -> Nodes:
        """A `fine` lattice has half the step, as marginal densities need."""
        if self.table is None:
            return integrate_tau(self.hierarchy, self.axis, fold.training, tilts)
        return integrate_lattice(self.table, fold, tilts, int(fine), unmasked)

    def release(self) -> None:
        if self.table is not None:
            self.table.clear()

    def attempt(self, fold: Fold, path: str, marginals: bool) -> Attempt:
        fit, problems = None, []
        try:
            nodes = self.integrate(fold, moment_tilts(self.hierarchy, fold), fine=marginals)
            fit = QuadratureFit(self, fold, nodes)
        except TooLargeError as error:
            problems = [f"quadrature cannot fit this model, as {error}; use engine `stan`"]
        except UnresolvedError as error:
            problems = [
                f"quadrature could not integrate the posterior, as {error}; a very vague prior is "
                "the likely cause, so narrow it or use engine `stan`"
            ]
        count = None if fit is None else len(fit.points)
        error_found = None if fit is None else fit.error
        diagnostics = FitDiagnostics(path, list(fold.labels), [], count, error_found, problems)

        given = partial(model_input, self.hierarchy, fold.training)

        def files() -> dict[str, bytes]:
            found = {
                "input.json": json_bytes(given()),
                "diagnostics.json": json_bytes(asdict(diagnostics)),
            }
            return found if fit is None else found | {"nodes.npz": fit.packed()}

        return Attempt(diagnostics, given, files, fit)


@dataclass
class QuadratureFit(Fit):
    engine: Quadrature
    fold: Fold
    nodes: Nodes

    def __post_init__(self) -> None:
        self.hierarchy = self.engine.hierarchy
        self.points, self.weights = self.nodes.points, self.nodes.weights

    @property
    def error(self) -> float:
        """Of the log evidence."""
        return float(self.weights.error(self.weights.shares - 1 / self.weights.parts, 1.0))

    def packed(self) -> bytes:
        """The nodes that carry weight. They are evidence only: a review computes them again."""
        kept = self.weights.log > -20
        points, file = self.points.take(kept), io.BytesIO()
        arrays = {"tau": points.tau, "coefficients": points.coefficients}
        if points.covariance is not None:
            arrays["covariance"] = points.covariance
        np.savez(file, allow_pickle=False, log_weight=self.weights.log[kept], **arrays)
        return file.getvalue()

    def log_marginal(self, baskets: Observed) -> Floats:
        found = self.nodes.tabulated(baskets.known.rows) if self.nodes.tabulated else None
        return super().log_marginal(baskets) if found is None else found

    def tau_marginal(self) -> Marginal:
        if self.hierarchy.spread.fixed:
            return Constant(float(self.points.tau[0]))
        return Tabulated(self.nodes.rows, self.engine.axis.tau)

    def coefficient_marginal(self, index: int) -> Marginal:
        return densities.centre_marginal(self.nodes, np.eye(len(self.hierarchy.names))[index])

    def theta_marginal(self, index: int) -> Marginal:
        basket = self.fold.training.take([index])
        design, weight = basket.known.design[0], basket.known.weight[0]
        order = sum(self.finite.of_theta(design, weight, order) for order in (1, 2))
        return densities.theta_marginal(
            self.hierarchy, self.nodes, basket, self.log_marginals[index], order
        )

    def new_theta_marginal(self) -> Marginal:
        basket = new_basket(self.fold.training.known)
        return densities.unseen_theta_marginal(self.hierarchy, self.nodes, basket)
