"""Fits of one model by quadrature."""

from dataclasses import replace

from loboo_stan.engines.engine import Fit, Pending
from loboo_stan.engines.quadrature.conjugate import is_conjugate
from loboo_stan.engines.quadrature.posterior import Integrator, QuadraturePosterior
from loboo_stan.engines.quadrature.tau_axis import TauAxis
from loboo_stan.engines.quadrature.tiles import EDGES
from loboo_stan.folds.partitions import Group
from loboo_stan.model.finiteness import moment_tilts
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.interpolated import InterpolatedModel
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.numerics.trapezoid import UnresolvedError

FOLD_SHARE = 0.25
"""Of the most nodes. The full-data fit has half the step along at least two axes."""


def unsupported(model: HierarchicalModel) -> str | None:
    """Why quadrature cannot do this model, if it cannot."""
    if is_conjugate(model) or len(model.structure.names) <= max(EDGES):
        return None
    return (
        f"it has {len(model.structure.names) - 1} covariate coefficients, and quadrature takes at "
        f"most {max(EDGES) - 1} unless the endpoint, priors and basket effects are all normal"
    )


class QuadratureEngine:
    name = "quadrature"
    second_opinion = None

    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        axis = TauAxis.of(variant.model, variant.announced)
        self.model, structure = variant.model, variant.model.structure
        if len(structure.names) > 1 or structure.effects_df is not None:
            self.model = InterpolatedModel.of(self.model)
        self._integrator = Integrator(self.model, variant.everything, axis, variant.announced)
        self._posteriors: dict[Group, QuadraturePosterior | str] = {}

    def start(self, group: Group) -> Pending:
        return lambda: self._fit(group)

    def release(self) -> None:
        self._posteriors.clear()
        if self._integrator.table is not None:
            self._integrator.table.clear()

    def posterior(self, group: Group) -> QuadraturePosterior | str:
        """Or why there is none."""
        if group not in self._posteriors:
            finer = int(self.variant.needs_marginals(group))
            self._posteriors[group] = self._integrate(group, finer)
        return self._posteriors[group]

    def sketch(self, group: Group) -> QuadraturePosterior | None:
        """Enough to show the posterior's shape, if it could be integrated. A fold with covariates
        gets a coarse lattice, and must be no harder than a full-data fit may be. Whether that one
        could be made is not asked, as it depends on the held-out outcomes."""
        axes = len(self.model.structure.names)
        if axes < 2 or self.variant.needs_marginals(group):
            found = self.posterior(group)
        else:
            found = self._integrate(group, finer=-1, share=FOLD_SHARE / 2**axes)
        return None if isinstance(found, str) else found

    def _integrate(self, group: Group, finer: int, share: float = 1.0) -> QuadraturePosterior | str:
        fold = self.variant.fold(group)
        tilts = moment_tilts(self.variant.model, fold)
        try:
            found = self._integrator.integrate(fold, tilts, finer, share=share)
        except UnresolvedError as error:
            return f"quadrature cannot fit this model, as {error}; {error.remedy}"
        if group is FULL and found.nodes.tabulated:
            _ = found.log_marginals  # now, as the folds may crowd them out of the shared table
        return found

    def _fit(self, group: Group) -> Fit:
        if isinstance(found := self.posterior(group), str):
            return Fit.of(self, group, None, found)
        return replace(Fit.of(self, group, found), evidence=found.files)
