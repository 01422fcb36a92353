"""The diagonal metric with which a built-in program starts.

The program's offsets and multipliers give unit scales to all but `tau`, which Stan cannot scale
since it has bounds. Left so, it sets the step size, and doubles the cost of a draw.
"""

import numpy as np

from loboo_stan.folds.masking import Observed
from loboo_stan.model.hierarchical import HierarchicalModel

WIDENING = 1.6
"""The posterior of log `tau` has a long left tail, in which a narrow metric would be slow."""
RIDGE_VARIANCE = 2.5
"""Under EXNEX with covariates, any few baskets can carry the coefficients along a ridge."""


def inverse_metric(
    model: HierarchicalModel, training: Observed, tau: float, predicted: int
) -> list[float]:
    """In the order of stan_models/include/parameters.stan, for a posterior near this `tau`."""
    structure, baskets = model.structure, len(training.known)
    effects = baskets * ((not structure.tau_prior.zero) + bool(training.known.weight.min() < 1))
    controls = (baskets + predicted) * bool(model.endpoint.control_roles)
    ridged = structure.exnex and len(structure.names) > 1
    coefficients = [RIDGE_VARIANCE if ridged else 1] * len(structure.names)
    of_tau = float(f"{_tau_variance(model, training, tau):.2g}")
    return [of_tau, *coefficients, *[1] * (effects + controls)]


def _tau_variance(model: HierarchicalModel, training: Observed, tau: float) -> float:
    """Of its coordinate, from Fisher's information were each likelihood normal."""
    prior, likelihood = model.structure.tau_prior, model.likelihood(training)
    if prior.fixed:
        return 1.0
    ratio = tau**2 * likelihood.resolution(likelihood.own_estimate)
    information = 1 + 2 * np.sum((training.known.weight * ratio / (1 + ratio)) ** 2)
    stretch = max(np.diff(prior.coordinate(tau * np.exp([-0.01, 0]))).item() / 0.01, 1.0)
    return min(1.0, (WIDENING * stretch) ** 2 / information)
