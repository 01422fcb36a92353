"""Laying out the one grid that serves every basket's effect in every trial."""

import numpy as np

from loboo_stan.engines.quadrature.effect_grid import GROWTH, EffectGrid
from loboo_stan.engines.quadrature.many_trials.baskets import information, own_effects
from loboo_stan.engines.quadrature.many_trials.lattice import MOST_ENTRIES, Lattice
from loboo_stan.engines.quadrature.many_trials.trials import TrialData
from loboo_stan.engines.quadrature.stretched_axis import StretchedAxis
from loboo_stan.numerics.trapezoid import UnresolvedError

STEP = 0.7
"""In standard deviations of the sharpest posterior that the trials allow."""
WIDEST = 1e10
"""In ranges of the baskets' own estimates. So wide a normal is as good as flat over them."""


def effect_grid(data: TrialData, lattice: Lattice, finer: int) -> EffectGrid:
    model, known = data.variant.model, data.variant.everything.known
    each, own = information(data), own_effects(data)
    widest = WIDEST * max(np.ptp(own), each.min() ** -0.5)
    marks, precision, reach = [own.min(), own.max()], 0.0, 0.0
    if model.structure.names:
        marks += lattice.likely_centres.tolist()
        others = (each.sum(axis=1) - each.max(axis=1)).max() + model.structure.scale[0] ** -2
        precision = 1 / (lattice.points.tau.min() ** 2 + 1 / others)
        tails = (
            6.0
            if model.structure.effects_df is None
            else 6 + 1e6 ** (1 / model.structure.effects_df)
        )
        far = np.abs(lattice.points.coefficients[:, 0] - marks[0])
        reach = (far + tails * np.minimum(lattice.points.tau, widest)).max()
    if model.structure.exnex:
        marks += [known.nex_mean.min(), known.nex_mean.max()]
        precision = max(precision, known.nex_sd.min() ** -2)
        reach = max(reach, 6 * known.nex_sd.max())
    step = STEP / np.sqrt((precision + each.max()) * finer)
    axis = StretchedAxis.of(min(marks), max(marks), step, GROWTH, reach)
    if len(axis.index) * len(lattice.points) > MOST_ENTRIES:
        raise UnresolvedError("it needs too many nodes")
    return EffectGrid(axis, widest)
