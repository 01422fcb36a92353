"""Posteriors that are not given to Stan, because chains would miss part of them and not show it.

The judgement rests on quadrature's posterior, and so on the fit's training data alone.
"""

import numpy as np
from scipy import special

from loboo_stan.engines.quadrature.posterior import QuadraturePosterior
from loboo_stan.folds.masking import Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.numerics.arrays import Floats

LARGEST_COUNT = 5e8
"""Stan's counts are 32-bit integers, and it draws none with a mean above twice this."""
LEVELS = special.expit(np.arange(-8.5, 8.6, 0.25))
"""Quantiles are looked at from 0.0002 to 0.9998."""
DEEPEST_VALLEY = 6.0
"""The lower of two peaks over the least density between them."""
LONGEST_TAIL = 20.0
"""How far a tail may run while its probability falls by a factor of e, in widths of the peak."""
FURTHEST_TAU = 1e5
"""In multiples of an absurd `tau`."""


def too_large(model: HierarchicalModel, training: Observed, sizes: Floats) -> str | None:
    counts = np.append(training.outcome, sizes * (model.endpoint.size_role == "n"))
    if model.endpoint.discrete and counts.max() > LARGEST_COUNT:
        return "its counts are too large for Stan's integers"
    return None


def out_of_reach(posterior: QuadraturePosterior) -> str | None:
    structure = posterior.model.structure
    if not structure.tau_prior.fixed:
        tau = posterior.tau_marginal().quantile(LEVELS)[0]
        if tau[-1] > FURTHEST_TAU * posterior.model.absurd_tau(posterior.fold.training):
            return "the posterior of tau reaches further than chains can follow"
        if found := _shape_fault(structure.tau_prior.coordinate(tau)):
            return f"the posterior of tau has {found} that chains could miss"
    if structure.robust or np.isfinite(structure.df).any():  # otherwise they are log-concave
        for name, pick in zip(structure.names, np.eye(len(structure.names)), strict=True):
            if found := _shape_fault(*_over_cells(posterior, pick)):
                return f"the posterior of {name} has {found} that chains could miss"
    return None


def _shape_fault(quantiles: Floats, spike: float = 0.0) -> str | None:
    """`spike` is the highest density, if it may be too narrow for the quantiles to show."""
    gaps = np.maximum(np.diff(quantiles), 1e-300)
    density = np.diff(LEVELS) / gaps
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    if (peaks / density).max() > DEEPEST_VALLEY:
        return "separate modes"
    width = 0.4 / max(density.max(), spike)  # a normal distribution's sd
    return "a long plateau" if 4 * gaps.max() > LONGEST_TAIL * width else None


def _over_cells(posterior: QuadraturePosterior, pick: Floats) -> tuple[Floats, float]:
    """A coefficient's quantiles and highest density, with each node's weight spread evenly over its cell."""
    kept = posterior.weights.values > 1e-9
    centre, width = (posterior.points.coefficients @ pick)[kept], posterior.spacing(pick)[kept]
    height = posterior.weights.values[kept] / width
    edges = np.concatenate([centre - width / 2, centre + width / 2])
    order = np.argsort(edges, kind="stable")
    density = np.maximum(np.concatenate([height, -height])[order].cumsum()[:-1], 0)
    cumulative = np.append(0, np.cumsum(density * np.diff(edges[order])))
    return np.interp(LEVELS * cumulative[-1], cumulative, edges[order]), float(density.max())
