"""What the later steps need of a posterior, whichever engine made it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.folds.masking import Fold, Known, Observed
from loboo_stan.model.finiteness import Finiteness
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points, Tilts
from loboo_stan.numerics.arrays import Floats, carrying
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.marginals import Marginal
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import Weights

Result = TypeVar("Result")


class Posterior(ABC):
    """Of the shared parameters given a fold's training baskets, as weighted points."""

    model: HierarchicalModel
    fold: Fold
    points: Points
    weights: Weights
    log_evidence: Estimate
    """Up to a constant that is the same for every fit of a model, by either engine."""

    @abstractmethod
    def spacing(self, design: Floats) -> Floats:
        """At each point, the smallest change of mu + x·beta that the points resolve."""

    @abstractmethod
    def tau_marginal(self) -> Marginal:
        """Of a `tau` that is not fixed."""

    @abstractmethod
    def covers(self, row: int) -> bool:
        """Whether the points cover the posterior times a training basket's likelihood."""

    @abstractmethod
    def reaching(self, tilts: Tilts, unmasked: Observed) -> "Posterior":
        """The same posterior, on points that also cover it times the likelihoods, `tilts`, of
        these baskets. It is never another fit, and changes nothing in this one."""

    def resolving(self, growth: float) -> "Posterior":
        """The same posterior, on points close enough to predict from `growth` times the
        information that they were laid out for."""
        return self

    def refined(self) -> "Posterior | None":
        """The same on more points, if more would help and are allowed."""
        return None

    def settled(
        self,
        compute: Callable[["Posterior"], Result],
        enough: Callable[[Result], bool],
        improve: Callable[["Posterior", Result], Result] | None = None,
    ) -> tuple["Posterior", Result]:
        """Computes again on ever more points, until the result is precise enough. `improve`
        takes over after the first time, and is handed the last result."""
        posterior, found = self, compute(self)
        while not enough(found) and (finer := posterior.refined()) is not None:
            posterior, found = finer, improve(finer, found) if improve else compute(finer)
        return posterior, found

    @cached_property
    def _remembered(self) -> dict[Hashable, Any]:
        return {}

    def remembered(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """A summary that several steps need is computed once."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    @cached_property
    def finite(self) -> Finiteness:
        return Finiteness(self.model, self.fold.training)

    def known_moments(self, basket: Known, endpoint: Endpoint) -> int:
        """How many of the mean and the variance of an unseen basket's mean outcome can be had."""
        facts = endpoint.growth, basket.design[0], basket.weight[0]
        return sum(self.finite.of_mean_outcome(*facts, order) for order in (1, 2))

    def log_marginal(self, baskets: Observed) -> Floats:
        """log p(outcome | point) of any of the trial's baskets, one a row."""
        return self.model.log_marginal(baskets, self.points)

    @cached_property
    def log_marginals(self) -> Floats:
        """Of the training baskets."""
        distinct, which = self.fold.training.distinct()
        return self.log_marginal(distinct)[which]

    def unseen_effect(self, basket: Known, smoothed: bool = True) -> NormalMixture:
        """`theta` of a basket that has given no data. It need not be `smoothed` over the gaps
        between points if sampling noise will be added."""
        components = self.model.structure.effect(basket, self.points)
        return components.averaged(
            self.weights, self.spacing(basket.design[0]) if smoothed else 0.0
        )

    def coefficient_marginal(self, index: int) -> NormalMixture:
        pick, kept = np.eye(len(self.model.structure.names))[index], carrying(self.weights.log)
        points = self.points.take(kept)
        sd = np.sqrt(points.centre_variance(pick[None])[0]) + np.zeros(len(points))
        spacing = self.spacing(pick)[kept]
        return NormalMixture(self.weights.take(kept), points.coefficients[:, index], sd, spacing)
