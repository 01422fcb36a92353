"""Each trial goes to a shared grid on which it passes its own error check, or is left over."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np

from loboo_stan.engines.quadrature.conjugate import is_conjugate
from loboo_stan.engines.quadrature.many_trials.baskets import information, own_effects
from loboo_stan.engines.quadrature.many_trials.conjugate import by_tau_rows, look_by_tau_rows
from loboo_stan.engines.quadrature.many_trials.grid import SharedGrid
from loboo_stan.engines.quadrature.many_trials.lattice import MOST_ENTRIES
from loboo_stan.engines.quadrature.many_trials.posteriors import by_lattice, look_by_lattice
from loboo_stan.engines.quadrature.many_trials.trials import (
    AtLook,
    Found,
    LookProbabilities,
    ManyTrials,
    Probabilities,
    TrialData,
)
from loboo_stan.numerics.arrays import Bools, Ints
from loboo_stan.numerics.trapezoid import UnresolvedError

Data = TypeVar("Data", bound=TrialData)
Result = TypeVar("Result", bound=Found)

TOLERANCE = 5e-4
"""The largest estimated error of any probability or log score of a trial on a shared grid."""
FEWEST, FEWEST_WITH_COVARIATES = 20, 2
"""A grid that is too large, or serves no trial, costs about as much as this many single fits."""
FINEST = 9
"""Times the precision that a first grid is laid out for."""
BAND = 8.0
"""Trials whose information differs by more than this factor need grids of different steps."""
MOST_ON_A_READY_GRID = 700
"""With covariates. A grid that serves every look has two or three times the nodes that one look
needs, so more trials than this repay a grid of their own."""


def fit_together(trials: ManyTrials) -> tuple[Probabilities, Ints]:
    """Also returns the trials that are left to be fitted alone."""

    def fit(some: ManyTrials, finer: int) -> Probabilities:
        if is_conjugate(trials.variant.model):
            return by_tau_rows(some)
        return _in_parts(by_lattice, some, SharedGrid(some, finer))

    every = Probabilities.blank(trials.outcome.shape)
    return every, _share_grids(trials, np.arange(len(trials)), fit, every)


def look_together(trials: AtLook, ready: SharedGrid | None) -> tuple[LookProbabilities, Ints]:
    """The same at a look. A grid that is `ready` is tried first."""

    def fit(some: AtLook, finer: int) -> LookProbabilities:
        if is_conjugate(trials.variant.model):
            return look_by_tau_rows(some)
        return _in_parts(look_by_lattice, some, SharedGrid(some, finer))

    every, left = LookProbabilities.blank(trials), np.arange(len(trials))
    if ready is None or (ready.lattice.rows and len(trials) > MOST_ON_A_READY_GRID):
        return every, _share_grids(trials, left, fit, every)
    with suppress(UnresolvedError):
        left = left[~_keep_passed(every, left, partial(_in_parts, look_by_lattice, trials, ready))]
    if not len(left):
        return every, left
    return every, _share_grids(trials, left, fit, every)


def grid_for(data: TrialData) -> SharedGrid | None:
    with suppress(UnresolvedError), np.errstate(all="ignore"):
        return SharedGrid(data, 1)
    return None


def _in_parts(fit: Callable[[Data, SharedGrid], Result], trials: Data, grid: SharedGrid) -> Result:
    """Every basket of a part has its own masses on the grid of effects."""
    count = trials.outcome.size * len(grid.effects.theta) // MOST_ENTRIES + 1
    rows = np.array_split(np.arange(len(trials)), min(count, len(trials)))
    parts = [fit(trials.take(each), grid) for each in rows]
    fields = zip(*(vars(part).values() for part in parts), strict=True)
    return type(parts[0])(*map(np.concatenate, fields))


def _keep_passed(every: Result, rows: Ints, fit: Callable[[], Result]) -> Bools:
    with np.errstate(all="ignore"):  # whatever is not a number fails the check
        found = fit()
        passed = found.error.max(axis=1) < TOLERANCE
    every.fill(rows[passed], found, passed)
    return passed


def _share_grids(
    trials: Data, rows: Ints, fit: Callable[[Data, int], Result], every: Result
) -> Ints:
    order = rows[np.argsort(own_effects(trials.take(rows)).mean(axis=1), kind="stable")]
    sharpness = np.log(information(trials.take(order)).sum(axis=1))
    band = np.floor((sharpness - sharpness.min()) / np.log(BAND))
    waiting = [(order[band == each], 1) for each in np.unique(band)]
    alone: list[int] = []
    fewest = FEWEST_WITH_COVARIATES if len(trials.variant.model.structure.names) > 1 else FEWEST
    while waiting:
        rows, finer = waiting.pop()
        try:
            left = rows[~_keep_passed(every, rows, partial(fit, trials.take(rows), finer))]
            stuck, finer = finer == FINEST and 2 * len(left) > len(rows), min(3 * finer, FINEST)
        except UnresolvedError:
            left, stuck = rows, True
        if len(trials.take(left).distinct()) < (2 * fewest if stuck else 1):
            alone += left.tolist()
        else:  # trials that lie closer together need a smaller grid
            waiting += [(half, finer) for half in np.array_split(left, 1 + stuck)]
    return np.array(alone, dtype=int)
