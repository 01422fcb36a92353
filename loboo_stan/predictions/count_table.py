"""The probability of every count up to some largest, for a mixture of normals on the link scale."""

import numpy as np
from scipy import special

from loboo_stan.endpoints.control_arm import WithControlArm
from loboo_stan.endpoints.counts import CountEndpoint
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.lagrange import on_nodes
from loboo_stan.numerics.mixtures import NormalMixture

STEP = 0.7
"""In widths of the sharpest likelihood."""
FINER = 3.5
"""Likelihoods are interpolated, to about 1e-7, from a step this many times shorter."""
REACH = 16.0
"""Beyond the counts' own estimates, by which the likelihoods have reached their limits."""
BLOCK = 65_536
_HERMITE_Z, _HERMITE_WEIGHTS = np.polynomial.hermite_e.hermegauss(8)
_AT_THE_MEAN = np.zeros(1), np.ones(1)


def count_probabilities(
    endpoint: CountEndpoint, size: float, most: int, mixture: NormalMixture
) -> Floats:
    """Each batch's weighted sum, one column a count. Narrow components are integrated by
    Gauss-Hermite, and wide ones by the trapezoid rule on one grid."""
    kind = _BesideControl if isinstance(endpoint, WithControlArm) else _Counts
    counts = kind(endpoint, size, most)
    matrix, mean, sd, step = mixture.weights.matrix, mixture.mean, mixture.sd, counts.step
    found = np.zeros((len(matrix), most + 1))
    if len(narrow := np.flatnonzero(sd < step)):
        z, weight = (_HERMITE_Z, _HERMITE_WEIGHTS) if sd[narrow].any() else _AT_THE_MEAN
        masses = matrix[:, narrow, None] * (weight / weight.sum())
        eta = mean[narrow, None] + z * sd[narrow, None]
        found += counts.mixed(eta.ravel(), masses.reshape(len(matrix), -1))
    if not len(wide := np.flatnonzero(sd >= step)):
        return found
    matrix, mean, sd = matrix[:, wide], mean[wide], sd[wide]
    low, high = max(counts.low, (mean - 6 * sd).min()), min(counts.high, (mean + 6 * sd).max())
    grid = np.arange(low, high + step, step)
    density = np.zeros((len(matrix), len(grid)))
    at_once = max(BLOCK // max(len(grid), 1), 32)
    for some in np.split(np.arange(len(mean)), range(at_once, len(mean), at_once)):
        terms = grid - mean[some, None]
        terms *= terms
        terms *= (-0.5 / sd[some] ** 2)[:, None]
        density += (matrix[:, some] / sd[some]) @ np.exp(
            np.maximum(terms, -700.0, out=terms), out=terms
        )
    density *= step / np.sqrt(2 * np.pi)
    # The first and last likelihoods never die away. A probit, whose integral is known, is taken
    # out of each, so that the grid need not span a wide normal.
    for column, side in [(0, -1.0), (-1, 1.0)][: 1 + counts.complete]:
        own = counts.own[column]
        found[:, column] += matrix @ special.ndtr(side * (mean - own) / np.hypot(1, sd))
        found[:, column] -= density @ special.ndtr(side * (grid - own))
    return found + counts.mixed(grid, density) if len(grid) else found


class _Counts:
    """The likelihoods of the counts up to `most`, which change between `low` and `high`."""

    def __init__(self, endpoint: CountEndpoint, size: float, most: int) -> None:
        self.endpoint, self.size, self.counts = endpoint, size, np.arange(most + 1.0)
        self.own = endpoint.own_eta(self.counts, size)
        self.step = STEP / np.sqrt(endpoint.resolution(size, self.own).max())
        self.complete = most == endpoint.largest(size)
        self.low, self.high = self.own[0] - REACH, self.own[-1] + (REACH if self.complete else 6)

    def mixed(self, eta: Floats, masses: Floats) -> Floats:
        """Over `eta`, with each row of masses. The log likelihood is linear in the count, which
        makes a whole table cheap."""
        counts, middle = self.counts, self.own[[len(self.own) // 2]]
        at_middle = self.endpoint.log_likelihood(counts, self.size, middle)
        eta = np.clip(eta, self.own[0] - 700, self.own[-1] + 700)
        of_none = self.endpoint.log_likelihood(0.0, self.size, eta) - at_middle[0]
        found, at_once = np.zeros((len(masses), len(counts))), max(BLOCK // len(counts), 256)
        for some in (slice(k, k + at_once) for k in range(0, len(eta), at_once)):
            terms = np.multiply.outer(eta[some] - middle, counts)
            terms += at_middle
            terms += of_none[some, None]
            found += masses[:, some] @ np.exp(np.clip(terms, -700.0, 0.0, out=terms), out=terms)
        return found


class _BesideControl(_Counts):
    """The treated arm has alpha + eta, whose masses on even nodes are a convolution."""

    def __init__(self, endpoint: CountEndpoint, size: float, most: int) -> None:
        assert isinstance(endpoint, WithControlArm)
        super().__init__(endpoint, size, most)
        self.arm = _Counts(endpoint.arm, size, most)
        self.alpha, self.chances = endpoint.control_value.posterior(self.arm.step)
        self.low, self.high = self.arm.low - self.alpha[-1], self.arm.high - self.alpha[0]

    def mixed(self, eta: Floats, masses: Floats) -> Floats:
        step = self.arm.step / FINER
        first, of_eta = on_nodes(np.clip(eta, self.low, self.high), masses, step)
        more, of_alpha = on_nodes(self.alpha, self.chances[None], step)
        length = of_eta.shape[1] + of_alpha.shape[1]
        padded = 1 << length.bit_length()
        both = np.fft.irfft(np.fft.rfft(of_eta, padded) * np.fft.rfft(of_alpha, padded))
        nodes = np.clip(step * (first + more + np.arange(length)), self.arm.low, self.arm.high)
        nodes, starts = np.unique(nodes, return_index=True)
        return self.arm.mixed(nodes, np.add.reduceat(both[:, :length], starts, axis=1))
