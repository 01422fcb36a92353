"""The probability of every count up to some largest, for a mixture of normals on the link scale."""

import numpy as np
from scipy import special

from loboo_stan.endpoints.counts import CountEndpoint
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.mixtures import NormalMixture

STEP = 0.7
"""In widths of the sharpest likelihood."""
BLOCK = 65_536
_HERMITE_Z, _HERMITE_WEIGHTS = np.polynomial.hermite_e.hermegauss(8)


def count_probabilities(
    endpoint: CountEndpoint, size: float, most: int, mixture: NormalMixture
) -> Floats:
    """Each batch's weighted sum, one column a count. Narrow components are integrated by
    Gauss-Hermite, and wide ones by the trapezoid rule on one grid."""
    counts = np.arange(most + 1.0)
    own = endpoint.own_eta(counts, size)
    step = STEP / np.sqrt(endpoint.resolution(size, own).max())
    middle = own[most // 2 : most // 2 + 1]
    at_middle = endpoint.log_likelihood(counts, size, middle)

    def likelihoods(eta: Floats) -> Floats:
        """The log likelihood is linear in the count, which makes a whole table cheap."""
        eta = np.clip(eta, own[0] - 700, own[-1] + 700)
        terms = np.multiply.outer(eta - middle, counts)
        terms += at_middle
        terms += (endpoint.log_likelihood(0.0, size, eta) - at_middle[0])[:, None]
        return np.exp(np.clip(terms, -700.0, 0.0, out=terms), out=terms)

    matrix, mean, sd = mixture.weights.matrix, mixture.mean, mixture.sd
    found = np.zeros((len(matrix), len(counts)))
    narrow = np.flatnonzero(sd < step)
    z, z_weights = (_HERMITE_Z, _HERMITE_WEIGHTS) if sd[narrow].any() else (np.zeros(1), np.ones(1))
    at_once = max(BLOCK // (len(counts) * len(z)), 32)
    for some in (narrow[k : k + at_once] for k in range(0, len(narrow), at_once)):
        table = likelihoods((mean[some] + z[:, None] * sd[some]).ravel()).reshape(len(z), -1)
        found += matrix[:, some] @ (z_weights @ table / z_weights.sum()).reshape(len(some), -1)
    if not len(wide := np.flatnonzero(sd >= step)):
        return found
    matrix, mean, sd = matrix[:, wide], mean[wide], sd[wide]
    complete = most == endpoint.largest(size)
    low = max(own[0] - 16, (mean - 6 * sd).min())
    high = min(own[-1] + (16 if complete else 6), (mean + 6 * sd).max())
    grid = np.arange(low, high + step, step)
    table = likelihoods(grid)
    # The first and last likelihoods never die away. A probit, whose integral is known, is taken
    # out of each, so that the grid need not span a wide normal.
    for column, side in [(0, -1.0), (-1, 1.0)][: 1 + complete]:
        table[:, column] -= special.ndtr(side * (grid - own[column]))
        found[:, column] += matrix @ special.ndtr(side * (mean - own[column]) / np.hypot(1, sd))
    density = np.zeros((len(matrix), len(grid)))
    at_once = max(BLOCK // max(len(grid), 1), 32)
    for some in np.split(np.arange(len(mean)), range(at_once, len(mean), at_once)):
        terms = grid - mean[some, None]
        terms *= terms
        terms *= (-0.5 / sd[some] ** 2)[:, None]
        density += (matrix[:, some] / sd[some]) @ np.exp(
            np.maximum(terms, -700.0, out=terms), out=terms
        )
    return found + density @ table * (step / np.sqrt(2 * np.pi))
