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
WIDEST_PEAK = 5.0
"""In the sds that the baskets would give if all agreed. That peak may be too light to show."""
FURTHEST_TAU = 1e5
"""In multiples of an absurd `tau`."""


def too_large(model: HierarchicalModel, training: Observed, sizes: Floats) -> str | None:
    """`sizes` are those of the baskets that may be predicted."""
    sizes = np.append(sizes, training.known.size)
    endpoint, control = model.endpoint, training.known.control[:, : 1 + model.endpoint.whole_size]
    counts = [training.outcome * endpoint.discrete, sizes * endpoint.whole_size, control.ravel()]
    if np.concatenate(counts).max() > LARGEST_COUNT:
        return "its counts are too large for Stan's integers"
    return None


def out_of_reach(posterior: QuadraturePosterior) -> str | None:
    model, training, structure = posterior.model, posterior.fold.training, posterior.model.structure
    tau = posterior.points.tau[:1]
    if not structure.tau_prior.fixed:
        tau = posterior.tau_marginal().quantile(LEVELS)[0]
        if tau[-1] > FURTHEST_TAU * model.absurd_tau(training):
            return "the posterior of tau reaches further than chains can follow"
        if found := _shape_fault(structure.tau_prior.coordinate(tau)):
            return f"the posterior of tau has {found} that chains could miss"
    if not (structure.robust or np.isfinite(structure.df).any()):
        return None  # given tau, the coefficients are log-concave
    likelihood = model.likelihood(training)
    noise = 1 / likelihood.resolution(likelihood.own_estimate)
    precision = structure.precision(training.known.design, tau[[len(tau) // 2]], noise)[0]
    picks, sds = np.eye(len(precision)), np.sqrt(np.linalg.inv(precision).diagonal())
    for name, pick, sd in zip(structure.names, picks, sds, strict=True):
        if found := _shape_fault(_cell_quantiles(posterior, pick), WIDEST_PEAK * sd):
            return f"the posterior of {name} has {found} that chains could miss"
    return None


def _shape_fault(quantiles: Floats, widest_peak: float = np.inf) -> str | None:
    gaps = np.maximum(np.diff(quantiles), 1e-300)
    density = np.diff(LEVELS) / gaps
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    if (peaks / density).max() > DEEPEST_VALLEY:
        return "separate modes"
    width = min(0.4 / density.max(), widest_peak)  # a normal distribution's sd
    return "a long plateau" if 4 * gaps.max() > LONGEST_TAIL * width else None


def _cell_quantiles(posterior: QuadraturePosterior, pick: Floats) -> Floats:
    """Of a coefficient, with each node's weight spread evenly over its cell."""
    kept = posterior.weights.values > 1e-9
    centre, width = (posterior.points.coefficients @ pick)[kept], posterior.spacing(pick)[kept]
    height = posterior.weights.values[kept] / width
    edges = np.concatenate([centre - width / 2, centre + width / 2])
    order = np.argsort(edges, kind="stable")
    density = np.maximum(np.concatenate([height, -height])[order].cumsum()[:-1], 0)
    cumulative = np.append(0, np.cumsum(density * np.diff(edges[order])))
    return np.interp(LEVELS * cumulative[-1], cumulative, edges[order])
