"""A lattice and a grid of effects, with the tables on them that do not depend on any one trial."""

from dataclasses import replace

import numpy as np

from loboo_stan.endpoints.time_to_event import TimeToEvent
from loboo_stan.engines.quadrature.many_trials.baskets import kinds, without_covariates
from loboo_stan.engines.quadrature.many_trials.effects import effect_grid
from loboo_stan.engines.quadrature.many_trials.lattice import MOST_ENTRIES, Lattice
from loboo_stan.engines.quadrature.many_trials.trials import TrialData
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, distinct_rows
from loboo_stan.numerics.lagrange import stencil

ENTRIES_AT_ONCE = 130_000
LEAST_LOG_LIKELIHOOD = -1e6
"""So that taking one basket's term from a trial's total leaves the rest its digits."""
LOG_TIME_STEP = 0.2
"""In standard deviations of the log of a time at risk."""


class SharedGrid:
    """Laid out for `data`. Other trials may use it too, since each checks its own error."""

    def __init__(self, data: TrialData, finer: int) -> None:
        self.variant, self.lattice = data.variant, Lattice.covering(data, finer)
        self.effects = effect_grid(data, self.lattice, finer)
        effects_df = data.variant.model.structure.effects_df
        self.prior_masses = self.effects.prior_masses(
            self.lattice.points, self.lattice.spacing, effects_df
        )
        self._every_count: dict[int, Floats] = {}
        self._at_time: dict[tuple[int, float, int], Floats] = {}

    def log_likelihoods(self, baskets: Observed) -> Floats:
        """At each node, one row a basket."""
        found = np.empty((len(baskets.outcome), len(self.lattice.points)))
        left = np.ones(len(found), dtype=bool)
        if self.variant.model.endpoint.counts_responders:
            first, kind = kinds(baskets.known)
            for number, row in enumerate(baskets.known.rows[first].tolist()):
                some = kind == number
                largest = int(baskets.known.size[some].max())
                fits = (largest + 1) * found.shape[1] * len(first) <= MOST_ENTRIES
                if fits and (row in self._every_count or some.sum() > largest):
                    found[some] = self._thinned(row, baskets.take(np.flatnonzero(some)), largest)
                    left &= ~some
        elif isinstance(self.variant.model.endpoint, TimeToEvent):
            left = baskets.known.size == 0
            _, alike = distinct_rows(
                np.column_stack([baskets.known.rows, baskets.known.size]).astype(int)
            )
            for number in np.unique(alike[~left]):
                found[alike == number] = self._by_log_time(
                    baskets.take(np.flatnonzero(alike == number))
                )
        found[left] = self._integrated(baskets.take(np.flatnonzero(left)))
        return np.maximum(found, LEAST_LOG_LIKELIHOOD, out=found)

    def _integrated(self, baskets: Observed) -> Floats:
        found = np.empty((len(baskets.outcome), len(self.lattice.points)))
        at_once = max(ENTRIES_AT_ONCE // found.shape[1], 1)
        for first in range(0, len(found), at_once):
            some = np.arange(first, min(first + at_once, len(found)))
            found[some] = self.variant.model.log_marginal(baskets.take(some), self.lattice.points)
        return found

    def _by_log_time(self, baskets: Observed) -> Floats:
        """Of like baskets, by interpolation between times that many trials share."""
        row, events = int(baskets.known.rows[0]), float(baskets.known.size[0])
        step = LOG_TIME_STEP / np.sqrt(events + 1)
        multiples, weights = stencil(np.log(baskets.outcome), step)
        used, places = np.unique(multiples, return_inverse=True)
        if len(self._at_time) * len(self.lattice.points) > MOST_ENTRIES:
            self._at_time.clear()
        if new := [k for k in used.tolist() if (row, events, k) not in self._at_time]:
            times = Observed(baskets.known.take([0] * len(new)), np.exp(step * np.array(new)))
            self._at_time |= zip(
                ((row, events, k) for k in new), self._integrated(times), strict=True
            )
        matrix = np.zeros((len(weights), len(used)))
        np.put_along_axis(matrix, places.reshape(weights.shape), weights, axis=1)
        return matrix @ [self._at_time[row, events, k] for k in used.tolist()]

    def _thinned(self, row: int, baskets: Observed, largest: int) -> Floats:
        """Fewer patients are the first few of more, so every size follows from the largest."""
        if len(self._every_count.get(row, ())) <= largest:
            known = without_covariates(self.variant.everything.known).take([row] * (largest + 1))
            known = replace(known, size=np.full(largest + 1, float(largest)))
            every = Observed(known, np.arange(largest + 1.0))
            self._every_count[row] = np.exp(self._integrated(every))
        chances = self._every_count[row]
        found = np.empty((len(baskets.outcome), chances.shape[1]))
        for size in range(len(chances) - 1, int(baskets.known.size.min()) - 1, -1):
            here = baskets.known.size == size
            found[here] = chances[baskets.outcome[here].astype(int)]
            share = np.arange(size + 1.0)[:, None] / max(size, 1)
            chances = ((1 - share) * chances)[:-1] + (share * chances)[1:]
        return np.log(np.maximum(found, np.finfo(float).tiny))
