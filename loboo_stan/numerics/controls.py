"""Control variates from Stein's identity (Mira, Solgi and Imparato 2013)."""

from collections.abc import Callable

import numpy as np

from loboo_stan.numerics.arrays import Floats, Ints

STEP = 2e-4
BIAS = STEP / 2
"""What taking the slope by a finite difference can add to a log score."""
SQUASH = 3.0
"""Standard deviations at which the test functions level off, so that no moment is needed."""


def stein_controls(log_density: Callable[[Floats], Floats], x: Floats, at_x: Floats) -> Floats:
    """Functions of the draws `x`, one a column, whose means under the density are 0: the
    divergence of (density × test function), over the density."""
    root = np.linalg.cholesky(np.atleast_2d(np.cov(x.T)))
    squashed = np.tanh(np.linalg.solve(root, (x - x.mean(axis=0)).T) / SQUASH)
    slope = (1 - squashed**2) / SQUASH
    # Every product of up to two squashed coordinates; row 0 is the constant.
    factors = np.vstack([np.ones(len(x)), squashed])
    first, second = np.triu_indices(len(factors))
    found = []
    for axis, direction in enumerate(root.T):
        score = (log_density(x + STEP * direction) - at_x) / STEP
        rise = np.zeros_like(factors)
        rise[axis + 1] = slope[axis]
        divergence = rise[first] * factors[second] + factors[first] * rise[second]
        found.append(divergence + factors[first] * factors[second] * score)
    return np.vstack(found).T


def explained(values: Floats, controls: Floats, part: Ints) -> Floats:
    """What the controls predict of each row of `values`. Each half of the draws takes its
    coefficients from the other half, so that subtracting this adds no bias."""
    found = np.empty_like(values)
    early = part <= part.max() // 2
    for half in (early, ~early):
        centred = controls[~half] - controls[~half].mean(axis=0)
        gram, target = centred.T @ centred, centred.T @ values[:, ~half].T
        found[:, half] = (controls[half] @ np.linalg.lstsq(gram, target)[0]).T
    return found
