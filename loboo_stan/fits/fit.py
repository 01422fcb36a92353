"""What the later steps need of a fit, whichever engine made it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from loboo_stan.fits.finiteness import Finiteness
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.points import Points
from loboo_stan.folds.masking import Fold, Known, Observed
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.marginals import Marginal
from loboo_stan.numerics.weights import Weights
from loboo_stan.records.diagnostics import FitDiagnostics

Tilts = Callable[[Points], Floats]
"""Logs of functions, one a row, whose posterior means must be had as well as the posterior."""


@dataclass(frozen=True)
class Attempt:
    """The evidence of a fit, good or bad."""

    diagnostics: FitDiagnostics
    model_input: Callable[[], dict[str, Any]]
    files: Callable[[], dict[str, bytes]]
    fit: "Fit | None"


class Fit(ABC):
    """The posterior given a fold's training baskets. Marginals index those baskets."""

    hierarchy: Hierarchy
    fold: Fold
    points: Points
    weights: Weights

    @cached_property
    def finite(self) -> Finiteness:
        return Finiteness(self.hierarchy, self.fold.training)

    def log_marginal(self, baskets: Observed) -> Floats:
        """Of any of the trial's baskets, at the fit's points."""
        return self.hierarchy.log_marginal(baskets, self.points)

    @cached_property
    def log_marginals(self) -> Floats:
        """Of the training baskets."""
        return self.log_marginal(self.fold.training)

    def for_moments(self) -> tuple[Points, Weights]:
        """Points that reach far enough for every moment that exists."""
        return self.points, self.weights

    def for_tails(self, tilts: Tilts) -> tuple[Points, Weights]:
        """Points that give the means of these functions more precisely, if any can."""
        return self.points, self.weights

    @abstractmethod
    def tau_marginal(self) -> Marginal: ...

    @abstractmethod
    def coefficient_marginal(self, index: int) -> Marginal: ...

    @abstractmethod
    def theta_marginal(self, index: int) -> Marginal: ...

    @abstractmethod
    def new_theta_marginal(self) -> Marginal: ...


def new_basket(training: Known) -> Known:
    """A basket with covariates at their centres and baseline levels."""
    design = np.zeros((1, training.design.shape[1]))
    design[:, :1] = 1.0
    weight = training.weight.mean(keepdims=True)
    return Known(np.array([-1]), np.ones(1), np.zeros(1), design, weight)


def moment_tilts(hierarchy: Hierarchy, fold: Fold, margin: float = np.inf) -> Tilts | None:
    """Functions that grow like the highest moments that exist, for the held-out baskets or, in
    the full-data fit, a new one. A power is left out if `margin` times its order exists too."""
    finite = Finiteness(hierarchy, fold.training)
    growth = hierarchy.endpoint.growth
    targets = fold.held_out if len(fold.held_out) else new_basket(fold.training.known)

    def order(exists: Callable[[float], bool]) -> int:
        highest = 2 if exists(2) else int(exists(1))
        return 0 if exists(min(margin * highest, 1e3)) else highest

    needs_tau = not hierarchy.spread.fixed and (growth == "linear" or not len(fold.held_out))
    tau_order = order(finite.of_tau) if needs_tau else 0
    orders = np.zeros(len(targets))
    for j, (design, weight) in enumerate(zip(targets.design, targets.weight, strict=True)):
        if weight > 0 and growth == "exponential":
            orders[j] = sum(finite.of_mean_outcome(growth, design, 1.0, r) for r in (1, 2))
        elif weight > 0 and (growth == "linear" or not len(fold.held_out)):
            orders[j] = order(partial(finite.of_centre, design))
    if not tau_order and not orders.any():
        return None
    design, powers = targets.design[orders > 0], orders[orders > 0, None]

    def tilts(points: Points) -> Floats:
        centre = points.centre(design)
        if growth == "exponential":
            # The cut-off comes where this would cancel the prior to less than rounding error.
            rows = powers * centre + (powers * points.tau) ** 2 * (0.5 - 1e-12)
        else:
            distance = centre - (design @ hierarchy.location)[:, None]
            rows = powers * np.log(np.hypot(distance, hierarchy.scale[0]))
        if tau_order:
            rows = np.vstack([rows, tau_order * np.log(np.maximum(points.tau, 1e-300))])
        return rows

    return tilts
