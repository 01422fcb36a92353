"""The model of a user's own Stan program, which is known only through its draws."""

from dataclasses import dataclass, field

import numpy as np

from loboo_stan.folds.masking import Known, Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points
from loboo_stan.model.scale_mixture import ScaleMixture
from loboo_stan.model.structure import Components, Structure
from loboo_stan.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True, kw_only=True)
class DrawnEffects(Points):
    """At each draw, the normal distribution of each predicted basket's effect. Its sd is 0 where
    the program only draws the effect."""

    mean: Floats
    sd: Floats
    """One row a predicted basket."""
    places: dict[int, int] = field(default_factory=dict)
    """Each basket's row in those, by its row of the data."""

    @classmethod
    def of(cls, rows: list[int], mean: Floats, sd: Floats) -> "DrawnEffects":
        count, places = mean.shape[1], {row: place for place, row in enumerate(rows)}
        return cls(np.zeros(count), np.empty((count, 0)), mean=mean, sd=sd, places=places)

    def take(self, kept: Bools | Ints | slice) -> "DrawnEffects":
        return self.of(list(self.places), self.mean[:, kept], self.sd[:, kept])

    def normals(self, baskets: Known) -> tuple[Floats, Floats]:
        at = [self.places[row] for row in baskets.rows.tolist()]
        return self.mean[at], self.sd[at]


class ProgramStructure(Structure):
    """It names no shared parameter, as nothing is known of the program's."""

    def effect(
        self, basket: Known, points: Points, scales: ScaleMixture | None = None
    ) -> Components:
        mean, sd = _normals(basket, points)
        return Components(np.zeros((1, 1)), mean, sd, np.zeros((1, 1)), exchangeable=1)


class ProgramModel(HierarchicalModel):
    def log_marginal(self, baskets: Observed, points: Points) -> Floats:
        return self.likelihood(baskets).log_marginal(*_normals(baskets.known, points))

    def log_tail(self, baskets: Observed, points: Points, upper: bool) -> Floats:
        mean, sd = _normals(baskets.known, points)
        return self.sampling_plan(baskets.known).log_tail(baskets.outcome, mean, sd, upper)


def _normals(baskets: Known, points: Points) -> tuple[Floats, Floats]:
    assert isinstance(points, DrawnEffects)
    return points.normals(baskets)
