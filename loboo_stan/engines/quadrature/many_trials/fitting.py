"""Each trial goes to a shared grid on which it passes its own error check, or is left over."""

import numpy as np

from loboo_stan.engines.quadrature.conjugate import is_conjugate
from loboo_stan.engines.quadrature.many_trials.conjugate import by_tau_rows
from loboo_stan.engines.quadrature.many_trials.lattice import information, own_effects
from loboo_stan.engines.quadrature.many_trials.posteriors import by_lattice
from loboo_stan.engines.quadrature.many_trials.trials import ManyTrials, Probabilities
from loboo_stan.numerics.arrays import Ints
from loboo_stan.numerics.trapezoid import UnresolvedError

TOLERANCE = 5e-4
"""The largest estimated error of any probability or log score of a trial on a shared grid."""
FEWEST_SHARING = 6
FEWEST_AFTER_REFUSAL = 40
"""A grid that is too large, or serves no trial, costs about as much as this many single fits."""
FINEST = 2
BAND = 8.0
"""Trials whose information differs by more than this factor need grids of different steps."""


def fit_together(trials: ManyTrials) -> tuple[Probabilities, Ints]:
    """Also returns the trials that are left to be fitted alone."""
    variant, every = trials.variant, Probabilities.blank(trials.outcome.shape)
    order = np.argsort(own_effects(variant, trials.outcome).mean(axis=1), kind="stable")
    sharpness = np.log(information(variant, trials.outcome[order]).sum(axis=1))
    band = np.floor((sharpness - sharpness.min()) / np.log(BAND))
    waiting = [(order[band == each], 1) for each in np.unique(band)]
    alone: list[int] = []
    while waiting:
        rows, finer = waiting.pop()
        some, fewest = trials.take(rows), FEWEST_SHARING
        try:
            with np.errstate(all="ignore"):  # whatever is not a number fails the check below
                found = (
                    by_tau_rows(some) if is_conjugate(variant.model) else by_lattice(some, finer)
                )
                passed = found.error.max(axis=1) < TOLERANCE
            every.fill(rows[passed], found, passed)
            if finer == FINEST and not passed.any():
                fewest = FEWEST_AFTER_REFUSAL
            left, finer = rows[~passed], FINEST
        except UnresolvedError:
            left, fewest = rows, FEWEST_AFTER_REFUSAL
        # Trials that lie closer together need a smaller grid.
        for half in np.array_split(left, 2 if 2 * len(left) > len(rows) else 1):
            if len(np.unique(trials.outcome[half], axis=0)) < fewest:
                alone += half.tolist()
            else:
                waiting.append((half, finer))
    return every, np.array(alone, dtype=int)
