"""Every course that a small binomial trial can take, to be weighted by its probability."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan import limits
from loboo_stan.conduct.stages import Stages
from loboo_stan.model.design import Look
from loboo_stan.numerics.arrays import Floats

MOST_STEPS = 4_000_000
"""Of one basket, from one look to the next."""


@dataclass(frozen=True)
class _Paths:
    """Of one basket. Orders of patients that no rule can tell apart are one path."""

    totals: Floats
    """One row a path: the responders at each look, and at the end."""
    patients: Floats
    """Fewer than planned if a rule by count stops it."""
    log_orders: Floats

    @classmethod
    def of(cls, looks: tuple[Look, ...], sizes: Floats, row: int) -> "_Paths | None":
        totals, patients, log_orders = np.zeros((1, 1)), np.zeros(1), np.zeros(1)
        going_on, told_apart = np.ones(1, dtype=bool), list[int]()
        for stage, more in enumerate(np.diff(sizes, prepend=0).astype(int).tolist(), start=1):
            if going_on.sum() * (more + 1) > MOST_STEPS:
                return None
            parent = np.repeat(np.arange(len(totals)), np.where(going_on, more + 1, 1))
            gained = np.arange(len(parent)) - np.searchsorted(parent, parent)
            totals = np.column_stack([totals[parent], totals[parent, -1] + gained])
            patients = (patients + more * going_on)[parent]
            log_orders = log_orders[parent] + np.log(special.binom(more, gained))
            key = np.column_stack([patients, totals[:, [*told_apart, stage]]])
            _, first, which = np.unique(key, axis=0, return_index=True, return_inverse=True)
            merged = np.full(len(first), -np.inf)
            np.logaddexp.at(merged, which.ravel(), log_orders)
            totals, patients, log_orders = totals[first], patients[first], merged
            going_on = going_on[parent][first]
            for look in looks[stage - 1 : stage]:
                told_apart += [stage] * look.needs_fit
                if look.responders is not None:
                    going_on &= totals[:, -1] > look.responders[row]
        return cls(totals[:, 1:], patients, log_orders)

    def probabilities(self, rate: float) -> Floats:
        responders = self.totals[:, -1]
        log_one = special.xlogy(responders, rate) + special.xlog1py(
            self.patients - responders, -rate
        )
        return np.exp(self.log_orders + log_one)


@dataclass(frozen=True)
class Enumeration:
    """A course is one path of each basket."""

    baskets: list[_Paths]
    size: Floats

    @classmethod
    def of(cls, looks: tuple[Look, ...], size: Floats, most: int) -> "Enumeration | None":
        """`size` is by stage and basket. None if there are more than `most` courses."""
        if np.log(size[0] + 1).sum() > math.log(most + 0.5) or size.max() > limits.DESIGN_PATIENTS:
            return None
        found = cls([], size)
        for row, sizes in enumerate(size.T):
            if (paths := _Paths.of(looks, sizes, row)) is None:
                return None
            found.baskets.append(paths)
            if len(found) > most:
                return None
        return found

    def __len__(self) -> int:
        return math.prod(len(paths.patients) for paths in self.baskets)

    def courses(self, start: int, stop: int, rates: Floats) -> tuple[Stages, Floats]:
        """With their probabilities under these true response rates."""
        number, totals, weight = np.arange(start, stop), [], np.ones(stop - start)
        for paths, rate in zip(self.baskets, rates, strict=True):
            number, path = np.divmod(number, len(paths.patients))
            totals.append(paths.totals[path])
            weight *= paths.probabilities(rate)[path]
        return Stages(np.stack(totals, axis=2), self.size), weight
