"""Whether the data contradict the prior on `mu`: a prior predictive check (Box 1980).

The statistic is how far the baskets' random-effects mean lies from the prior's centre, in standard
errors that allow for the prior's width. Trials drawn from the priors give its distribution. It is
studentised, and their `tau` is capped, so that a vague prior on `tau`
cannot explain away baskets that all lie to one side.
"""

import math
from typing import Literal

import numpy as np

from loboo_stan.folds.masking import Known, Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.numerics.arrays import Floats
from loboo_stan.records.posterior import CONFLICT_LEVEL, PriorConflict

FIRST_TRIALS, MOST_TRIALS = 500, 32_000
RELATIVE_ERROR = 0.1
SETTLING_ERRORS = 4.0
"""More trials are drawn while the tail is within this many errors of the level."""
AT_ONCE = 500_000


def mu_conflict(model: HierarchicalModel, data: Observed, seed: int) -> PriorConflict | None:
    """None where no basket with an outcome depends on `mu`."""
    data = data.take(np.flatnonzero((data.known.size > 0) & (data.known.weight > 0)))
    if not model.structure.names or not len(data.known):
        return None
    known, rng = data.known, np.random.default_rng(seed)
    observed, drawn = _distance(model, known, data.outcome[None])[0], np.zeros(0)
    largest_tau = model.absurd_tau(data) / 5
    while True:
        count = min(max(len(drawn), FIRST_TRIALS), AT_ONCE // len(known))
        eta = known.offset + model.structure.draw(rng, known, count, largest_tau)
        outcomes = model.endpoint_for(known).simulate(rng, known.size, eta)
        drawn = np.append(drawn, _distance(model, known, outcomes))
        below, above = int((drawn <= observed + 1e-9).sum()), int((drawn >= observed - 1e-9).sum())
        smaller = (min(below, above) + 1) / (len(drawn) + 1)
        tail, error = min(2 * smaller, 1.0), 2 * math.sqrt(smaller * (1 - smaller) / len(drawn))
        settled = abs(tail - CONFLICT_LEVEL) > SETTLING_ERRORS * error
        if (settled and error < max(RELATIVE_ERROR * tail, 5e-4)) or len(drawn) >= MOST_TRIALS:
            break
    higher = (above < below) == model.endpoint.rising
    side: Literal["above", "below"] = "above" if higher else "below"
    return PriorConflict(tail, side if tail < CONFLICT_LEVEL else None, {"tail_probability": error})


def _distance(model: HierarchicalModel, known: Known, outcomes: Floats) -> Floats:
    """Of each trial, one a row."""
    likelihood = model.likelihood(Observed(known, outcomes))
    own = likelihood.own_estimate
    noise = 1 / likelihood.resolution(own)
    between = np.maximum(own.var(axis=1, ddof=min(len(known) - 1, 1)) - noise.mean(axis=1), 0)
    precision = 1 / (noise + between[:, None])
    variance = 1 / precision.sum(axis=1)
    mean, structure = variance * (precision * own).sum(axis=1), model.structure
    centre = known.design.mean(axis=0) @ structure.location
    return (mean - centre) / np.sqrt(structure.scale[0] ** 2 + variance)
