"""A coarse search for a posterior's modes, by Laplace's method at a few values of `tau`.

From a random start, all chains can settle in a mode that has next to no mass, and agree there. And
no chain visits a distant mode of little mass, which can still decide a surprising basket's score.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from loboo_stan.engines.approximation import approximate, covariance, starts
from loboo_stan.folds.masking import Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points
from loboo_stan.numerics.arrays import Floats

TAU_VALUES = 12, 24
"""The fewest and the most."""
ROUNDS = 8
MOST_SUBSETS = 56


@dataclass(frozen=True)
class Modes:
    """Of the coefficients given `tau`, the heaviest first. Many are the same mode."""

    points: Points
    covariance: Floats
    log_mass: Floats

    @classmethod
    def of(cls, model: HierarchicalModel, data: Observed) -> "Modes":
        structure, prior = model.structure, model.structure.tau_prior
        marks = [prior.landmarks[0], prior.near(model.observed_range(data) or 1.0)]
        # Baskets that agree can pull tau down to their own noise.
        likelihood = model.likelihood(data)
        noise = likelihood.resolution(likelihood.own_estimate).max() ** -0.5
        low, high = min(min(marks) - 1.5, prior.near(noise)), max(marks) + 1.5
        count, start = 1 if prior.fixed else int(np.clip(high - low, *TAU_VALUES)), None
        coordinate = np.linspace(low, high, count)
        if structure.robust:
            each = np.vstack([starts(model, data), *_elemental_fits(model, data)])
            start, coordinate = np.tile(each, (count, 1)), coordinate.repeat(len(each))
        found = approximate(model, data, tau := prior.tau(coordinate), ROUNDS, start)
        points = Points(tau, found.mean)
        log_mass = model.log_marginal(data, points).sum(axis=0)
        log_mass += prior.log_density(coordinate) + structure.log_prior(found.mean)
        log_mass -= np.linalg.slogdet(found.precision)[1] / 2
        order = np.argsort(-log_mass, kind="stable")
        return cls(points.take(order), covariance(found.precision)[order], log_mass[order])

    def scattered(
        self, model: HierarchicalModel, rng: np.random.Generator, count: int
    ) -> tuple[Points, Floats]:
        """So many points from each mode's normal approximation, with its log mass."""
        prior, at = model.structure.tau_prior, np.arange(len(self.points)).repeat(count)
        z = special.ndtri(rng.random((len(at), 1 + self.covariance.shape[1])))
        tau = self.points.tau[at]
        if not prior.fixed:
            tau = prior.tau(prior.coordinate(tau) + z[:, 0] / 2)
        offsets = (np.linalg.cholesky(self.covariance)[at] @ z[:, 1:, None])[..., 0]
        return Points(tau, self.points.coefficients[at] + offsets), self.log_mass[at]

    def initial_values(self, fixed_tau: bool) -> dict[str, Any]:
        """The contents of init.json. The baskets' effects start at random."""
        best = self.points.tau[0], *self.points.coefficients[0]
        tau, mu, *beta = (float(f"{value:.10g}") for value in best)
        return {"mu": mu, "beta": beta} | ({} if fixed_tau else {"tau": tau})


def _elemental_fits(model: HierarchicalModel, data: Observed) -> list[Floats]:
    """Coefficients that pass through as many baskets as there are coefficients. With covariates,
    any such set can raise a mode of its own."""
    count, rows = len(model.structure.names), np.flatnonzero(data.informative).tolist()
    if count == 1:
        return []
    subsets = list(itertools.islice(itertools.combinations(rows, count), MOST_SUBSETS + 1))
    if len(subsets) > MOST_SUBSETS:
        order = np.random.default_rng(0).random((MOST_SUBSETS, len(rows))).argsort()
        subsets = np.take(rows, order[:, :count]).tolist()
    return [approximate(model, data.take(each), np.zeros(1), rounds=1).mean for each in subsets]
