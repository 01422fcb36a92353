"""Where the chains start: the best of a coarse search over the shared parameters.

From a random start, all chains can settle in a mode that has next to no mass, and agree there.
"""

from typing import Any

import numpy as np

from loboo_stan.engines.approximation import approximate, starts
from loboo_stan.folds.masking import Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points

TAU_VALUES = 12
ROUNDS = 8


def initial_values(model: HierarchicalModel, training: Observed) -> dict[str, Any]:
    """The contents of init.json. The baskets' effects start at random."""
    structure, prior = model.structure, model.structure.tau_prior
    if not structure.names:
        return {}
    marks = [prior.landmarks[0], prior.near(model.observed_range(training) or 1.0)]
    coordinate = np.linspace(min(marks) - 1.5, max(marks) + 1.5, 1 if prior.fixed else TAU_VALUES)
    start = None
    if structure.robust:
        each = starts(model, training)
        start, coordinate = np.tile(each, (len(coordinate), 1)), coordinate.repeat(len(each))
    found = approximate(model, training, tau := prior.tau(coordinate), ROUNDS, start)
    log_mass = model.log_marginal(training, Points(tau, found.mean)).sum(axis=0)
    log_mass += prior.log_density(coordinate) + structure.log_prior(found.mean)
    best = np.argmax(log_mass - np.linalg.slogdet(found.precision)[1] / 2)  # Laplace's method
    mu, *beta = (float(f"{value:.10g}") for value in found.mean[best])
    return {"mu": mu, "beta": beta} | ({} if prior.fixed else {"tau": float(f"{tau[best]:.10g}")})
