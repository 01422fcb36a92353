"""A program's draws, as the posterior that the later steps ask for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.engines.draws import Draws
from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.program.stored import INTEGRATED
from loboo_stan.folds.masking import Fold, Known, Observed
from loboo_stan.model.finiteness import Finiteness
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Tilts
from loboo_stan.model.program import DrawnEffects
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.drawn import Drawn, chain_weights, supported_moments
from loboo_stan.numerics.marginals import Marginal

TYPICAL_ROW = -1


class _LeftToTheDraws(Finiteness):
    """A program's priors are not known, so they rule out no moment."""

    def of_tau(self, order: float) -> bool:
        return True

    def of_centre(self, design: Floats, order: float) -> bool:
        return True

    def of_mean_outcome(self, growth: str, design: Floats, weight: float, order: float) -> bool:
        return True


@dataclass
class ProgramPosterior(Posterior):
    model: HierarchicalModel
    fold: Fold
    draws: Draws
    predicted: list[int]
    """The row of each basket that the program predicted."""

    def __post_init__(self) -> None:
        draws, rows = self.draws, self.predicted
        drawn = draws["theta_new"].T
        mean, sd = (draws[n].T for n in INTEGRATED) if self.integrated else (drawn, 0 * drawn)
        if not self.fold.labels:  # a typical basket is each of the trial's in turn
            turn = np.arange(mean.shape[1])
            at = turn % len(self.fold.training.known), turn
            rows, mean, sd = [*rows, TYPICAL_ROW], *(np.vstack([a, a[at]]) for a in (mean, sd))
        self.effects = self.points = DrawnEffects.of(rows, mean, sd)
        self.weights = chain_weights(mean.shape[1])
        self._log_marginals: dict[bytes, Floats] = {}

    @property
    def integrated(self) -> bool:
        return INTEGRATED[0] in self.draws.arrays

    @cached_property
    def finite(self) -> Finiteness:
        return _LeftToTheDraws(self.model, self.fold.training)

    @cached_property
    def log_marginals(self) -> Floats:
        return self.log_marginal(self.fold.training)

    def log_marginal(self, baskets: Observed) -> Floats:
        """Several checks ask for the same."""
        key = np.stack([baskets.known.rows, baskets.known.size, baskets.outcome]).tobytes()
        if key not in self._log_marginals:
            self._log_marginals[key] = super().log_marginal(baskets)
        return self._log_marginals[key]

    def thetas(self) -> list[Drawn]:
        return [Drawn.of(each) for each in self.draws["theta"].T]

    def unseen_effect(self, basket: Known, smoothed: bool = True) -> Drawn:
        (mean,), (sd,) = self.effects.normals(basket)
        return Drawn(self.weights, mean, sd)

    def known_moments(self, basket: Known, endpoint: Endpoint) -> int:
        if endpoint.growth == "bounded":
            return 2
        effect = self.unseen_effect(basket)
        with np.errstate(over="ignore", invalid="ignore"):
            return supported_moments(*endpoint.mean_moments(effect.mean, effect.sd, 0 * effect.sd))

    def spacing(self, design: Floats) -> Floats:
        return np.zeros(len(self.points))

    def tau_marginal(self) -> Marginal:
        raise TypeError("A program has no `tau` that is known by that meaning.")

    def covers(self, row: int) -> bool:
        """There are no other points to be had. An average that these cannot carry says so."""
        return True

    def reaching(self, tilts: Tilts, unmasked: Observed) -> Posterior:
        return self
