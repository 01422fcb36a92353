"""Which moments exist. Finitely many points always give a number, so the tails must decide."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from loboo_stan.folds.masking import Fold, Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points, Tilts
from loboo_stan.model.terms import typical_basket
from loboo_stan.numerics.arrays import Bools, Floats

MARGIN = 0.1
"""A moment that exists by less than this is decided by values of tau beyond 1e100, so it is
treated as not existing."""
LIGHT_TAILED = 1e3
"""The order of a moment that only a light tail has."""


@dataclass(frozen=True)
class Finiteness:
    """Answers for the posterior given `training`."""

    model: HierarchicalModel
    training: Observed

    @cached_property
    def _binding(self) -> Bools:
        """Baskets whose likelihood falls like 1/tau, as none does that may be nonexchangeable."""
        return self.model.likelihood(self.training).two_sided & (self.training.known.weight == 1)

    def of_tau(self, order: float) -> bool:
        return bool(
            self.model.structure.tau_prior.tail_index + self._binding.sum() > order + MARGIN
        )

    def of_centre(self, design: Floats, order: float) -> bool:
        """Of mu + x·beta, whose tails are heavy only through a Student-t prior."""
        heavy = np.isfinite(self.model.structure.df)
        if not design[heavy].any():
            return True
        df = self.model.structure.df[heavy].min()
        if math.isinf(self._leverage(design, self._binding)):
            return bool(df > order)
        return self.of_tau(order - df)

    def of_theta(self, design: Floats, weight: float, order: float) -> bool:
        """Of the effect of a basket that has no data."""
        df = self.model.structure.effects_df or math.inf
        return weight == 0 or (df > order and self.of_tau(order) and self.of_centre(design, order))

    def of_mean_outcome(self, growth: str, design: Floats, weight: float, order: float) -> bool:
        if growth == "bounded" or weight == 0:
            return True
        if growth == "linear":
            return self.of_theta(design, weight, order)
        if self.model.structure.effects_df is not None:
            return False
        # A count of zero bounds mu from above, but a slope in no fixed direction.
        known = self.training.known
        bounding = self.model.endpoint.decay(self.training.outcome, known.size) > order
        bounding &= known.weight == 1 if len(design) == 1 else self._binding
        needed = order**2 / 2 * (1 + self._leverage(design, bounding))
        rate, power = self.model.structure.tau_prior.gaussian_tail
        if math.isinf(needed):
            return False
        if math.isclose(rate, needed, rel_tol=1e-9):
            return int(self._binding.sum()) - power > 1
        return bool(rate > needed)

    def _leverage(self, design: Floats, baskets: Bools) -> float:
        """The variance of mu + x·beta in units of tau², if Student-t priors were flat and normal
        ones exact. Infinite where the baskets do not pin it down."""
        heavy = np.isfinite(self.model.structure.df)
        wanted = design[heavy]
        if not wanted.any():
            return 0.0
        seen = self.training.known.design[baskets][:, heavy]
        combination = np.linalg.pinv(seen.T) @ wanted
        reached = np.allclose(seen.T @ combination, wanted, atol=1e-9 * np.abs(wanted).max())
        return float(combination @ combination) if reached else math.inf


def moment_tilts(model: HierarchicalModel, fold: Fold) -> Tilts | None:
    """Functions that grow like the highest moments that exist, for the held-out baskets or, in
    the full-data fit, a new one. None is needed where the tails are light."""
    finite, structure, endpoint = Finiteness(model, fold.training), model.structure, model.endpoint
    whole = not len(fold.held_out)
    growth, sign = (endpoint if whole else endpoint.of_outcome).growth, 2 * endpoint.rising - 1
    targets = typical_basket(fold.training.known) if whole else fold.held_out

    def order(exists: Callable[[float], bool]) -> int:
        return 0 if exists(LIGHT_TAILED) else exists(1) + exists(2)

    needs_tau = not structure.tau_prior.fixed and (growth == "linear" or whole)
    tau_order = order(finite.of_tau) if needs_tau else 0
    of_rate, of_centre = np.zeros((2, len(targets), 1))
    for j, (design, weight) in enumerate(zip(targets.design, targets.weight, strict=True)):
        if weight > 0 and growth == "exponential":
            of_rate[j] = sum(finite.of_mean_outcome(growth, design, 1.0, r) for r in (1, 2))
        if weight > 0 and (growth == "linear" or whole):
            of_centre[j] = order(partial(finite.of_centre, design))
    if not (tau_order or of_rate.any() or of_centre.any()):
        return None

    def tilts(points: Points) -> Floats:
        rows = []
        if (some := of_rate[:, 0] > 0).any():
            design, powers = targets.design[some], of_rate[some]
            # The cut-off comes where this would cancel the prior to less than rounding error.
            spread = points.tau**2 * (0.5 - 1e-12) + points.centre_variance(design) / 2
            rows.append(sign * powers * points.centre(design) + powers**2 * spread)
        if (some := of_centre[:, 0] > 0).any():
            design = targets.design[some]
            distance = points.centre(design) - (design @ structure.location)[:, None]
            rows.append(of_centre[some] * np.log(np.hypot(distance, structure.scale[0])))
        if tau_order:
            rows.append(tau_order * np.log(np.maximum(points.tau, 1e-300)))
        return np.vstack(rows)

    return tilts
