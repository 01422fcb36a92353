"""A coarse search for a posterior's modes, by Laplace's method at a few values of `tau`.

From a random start, all chains can settle in a mode that has next to no mass, and agree there. And
no chain visits a distant mode of little mass, which can still decide a surprising basket's score.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from loboo_stan.engines.approximation import approximate, starts
from loboo_stan.folds.masking import Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points
from loboo_stan.numerics.arrays import Floats

TAU_VALUES = 12
ROUNDS = 8


@dataclass(frozen=True)
class Modes:
    """Of the coefficients given `tau`, the heaviest first. Many are the same mode."""

    points: Points
    sd: Floats
    log_mass: Floats

    @classmethod
    def of(cls, model: HierarchicalModel, data: Observed) -> "Modes":
        structure, prior = model.structure, model.structure.tau_prior
        marks = [prior.landmarks[0], prior.near(model.observed_range(data) or 1.0)]
        count, start = 1 if prior.fixed else TAU_VALUES, None
        coordinate = np.linspace(min(marks) - 1.5, max(marks) + 1.5, count)
        if structure.robust:
            each = starts(model, data)
            start, coordinate = np.tile(each, (count, 1)), coordinate.repeat(len(each))
        found = approximate(model, data, tau := prior.tau(coordinate), ROUNDS, start)
        points = Points(tau, found.mean)
        log_mass = model.log_marginal(data, points).sum(axis=0)
        log_mass += prior.log_density(coordinate) + structure.log_prior(found.mean)
        log_mass -= np.linalg.slogdet(found.precision)[1] / 2
        order = np.argsort(-log_mass, kind="stable")
        sd = np.linalg.inv(found.precision).diagonal(0, 1, 2) ** 0.5
        return cls(points.take(order), sd[order], log_mass[order])


def initial_values(model: HierarchicalModel, training: Observed) -> dict[str, Any]:
    """The contents of init.json. The baskets' effects start at random."""
    if not model.structure.names:
        return {}
    found = Modes.of(model, training).points
    tau, mu, *beta = (float(f"{value:.10g}") for value in (found.tau[0], *found.coefficients[0]))
    return {"mu": mu, "beta": beta} | ({} if model.structure.tau_prior.fixed else {"tau": tau})
