"""A model for fits with very many points, whose integrals over a basket's effect are interpolated.

Such an integral depends on a point only through a mean and an sd, however many covariates or
Student-t scales there are. All folds share the interpolants, each of which sees one basket alone.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from loboo_stan.folds.masking import Observed
from loboo_stan.model.hierarchical import HierarchicalModel, Kernel, KernelOf
from loboo_stan.model.points import Points
from loboo_stan.model.scale_mixture import bulk_scales
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.chebyshev import Interpolant

FEWEST_FOR_TAILS = 10_000
"""Normals. Only one fold needs a basket's tail, so with fewer its interpolant would not pay."""


@dataclass(frozen=True)
class InterpolatedModel(HierarchicalModel):
    _interpolants: dict[tuple[str, bytes], Interpolant] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, model: HierarchicalModel) -> HierarchicalModel:
        closed_form = model.endpoint.conjugate and model.structure.effects_df is None
        if isinstance(model, cls) or closed_form or not model.structure.names:
            return model
        return cls(model.endpoint, model.structure)

    def log_tail(self, baskets: Observed, points: Points, upper: bool) -> Floats:
        if len(points) * len(bulk_scales(self.structure.effects_df).factor) < FEWEST_FOR_TAILS:
            return HierarchicalModel(self.endpoint, self.structure).log_tail(baskets, points, upper)
        return super().log_tail(baskets, points, upper)

    def _slow_kernel(
        self, name: str, kernel_of: KernelOf, baskets: Observed, beside: Floats | float
    ) -> Kernel:
        known = baskets.known
        facts = np.column_stack([baskets.outcome, known.size, known.offset, known.control])
        keys = [(name, row.tobytes()) for row in facts]
        for j, key in enumerate(keys):
            if key not in self._interpolants:
                self._interpolants[key] = self._interpolant(kernel_of, baskets.take([j]))
        others = np.broadcast_to(beside, len(keys))
        each = [partial(self._interpolants[k], beside=b) for k, b in zip(keys, others, strict=True)]

        def kernel(mean: Floats, sd: Floats) -> Floats:
            mean, sd = np.broadcast_arrays(mean, sd)
            rows = (a.reshape(len(each), a.size // max(len(each), 1)) for a in (mean, sd))
            return np.reshape([f(*row) for f, *row in zip(each, *rows, strict=True)], mean.shape)

        return kernel

    def _interpolant(self, kernel_of: KernelOf, basket: Observed) -> Interpolant:
        exact, likelihood = kernel_of(basket), self.likelihood(basket)
        own = likelihood.own_estimate
        width = likelihood.resolution(own).item() ** -0.5
        return Interpolant(lambda mean, sd: exact(mean[None], sd[None])[0], own.item(), width)
