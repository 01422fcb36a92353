"""An importance-sampling density: a mixture of Student-t densities fitted to weighted points."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.numerics.arrays import Floats, log_sum

DF = 6.0
SPLITS = 3
GUARD_SHARE, GUARD_WIDTH = 0.06, 2.5
"""One more, wide component keeps the weights bounded."""
PILOT_DRAWS = 3072
FEWEST_EFFECTIVE = 300


def effective_count(log_weights: Floats) -> float:
    return float(np.exp(2 * log_sum(log_weights) - log_sum(2 * log_weights)))


@dataclass(frozen=True)
class Proposal:
    share: Floats
    centre: Floats
    root: Floats
    """Cholesky factors."""

    @classmethod
    def fitted(cls, x: Floats, log_weights: Floats) -> "Proposal":
        """By EM, from median splits along each axis in turn."""
        while effective_count(log_weights) < FEWEST_EFFECTIVE and np.ptp(log_weights) > 1:
            log_weights = np.maximum(log_weights - log_weights.max(), -1e6) * 0.7
        weights = np.exp(log_weights - log_sum(log_weights))
        groups = [np.arange(len(x))]
        for split in range(SPLITS):
            groups = [
                half for g in groups for half in _halves(g, x[g, split % x.shape[1]], weights)
            ]
        claims = np.zeros((len(groups), len(x)))
        for claim, group in zip(claims, groups, strict=True):
            claim[group] = 1.0
        whole = cls._moments(x, weights[None], np.zeros((x.shape[1],) * 2))
        ridge = whole.root[0] @ whole.root[0].T * 1e-5
        for _ in range(12):
            found = cls._moments(x, claims * weights + 1e-12 * weights, ridge)
            terms = found._log_terms(x, 30.0)
            claims = np.exp(terms - log_sum(terms))
        return cls(
            np.append(found.share * (1 - GUARD_SHARE), GUARD_SHARE),
            np.vstack([found.centre, whole.centre]),
            np.vstack([found.root, whole.root * GUARD_WIDTH]),
        )

    @classmethod
    def _moments(cls, x: Floats, weights: Floats, ridge: Floats) -> "Proposal":
        share = weights.sum(axis=1)
        centre = weights @ x / share[:, None]
        offsets = x - centre[:, None]
        covariance = (offsets.swapaxes(1, 2) * (weights / share[:, None])[:, None]) @ offsets
        covariance = covariance * (1 + 1e-9 * np.eye(x.shape[1])) + ridge
        return cls(share / share.sum(), centre, np.linalg.cholesky(covariance))

    def _log_terms(self, x: Floats, df: float) -> Floats:
        dimension = x.shape[1]
        standard = np.linalg.inv(self.root) @ (x.T - self.centre[:, :, None])
        constant = special.gammaln((df + dimension) / 2) - special.gammaln(df / 2)
        constant -= dimension / 2 * np.log(df * np.pi)
        level = np.log(self.share) - np.log(self.root.diagonal(0, 1, 2)).sum(axis=1) + constant
        return level[:, None] - (df + dimension) / 2 * np.log1p((standard**2).sum(axis=1) / df)

    def log_density(self, x: Floats) -> Floats:
        return log_sum(self._log_terms(x, DF))

    def draw(self, rng: np.random.Generator, count: int, parts: int = 1) -> Floats:
        """Draw `k` belongs to part `k % parts`. Each part is a Kronecker sequence with its own
        random shift: evenly spread, yet independent of the others. Only uniform numbers are
        asked of NumPy, as their stream does not change between its releases."""
        dimension = self.centre.shape[1] + 2
        place, part = np.divmod(np.arange(count), parts)
        strides = np.append(parts / count, np.sqrt(_primes(dimension - 1)))
        uniform = ((rng.random((parts, dimension))[part] + place[:, None] * strides) % 1).clip(
            1e-16
        )
        which = np.searchsorted(np.cumsum(self.share)[:-1], uniform[:, 0])
        chi_square = 2 * special.gammaincinv(DF / 2, uniform[:, -1:])
        standard = special.ndtri(uniform[:, 1:-1]) * np.sqrt(DF / chi_square)
        return self.centre[which] + (self.root[which] @ standard[..., None])[..., 0]


def _primes(count: int) -> list[int]:
    found = (n for n in itertools.count(2) if all(n % d for d in range(2, n)))
    return list(itertools.islice(found, count))


def _halves(group: Floats, values: Floats, weights: Floats) -> list[Floats]:
    ordered = group[np.argsort(values)]
    cumulative = np.cumsum(weights[ordered])
    middle = np.clip(np.searchsorted(cumulative, cumulative[-1] / 2), 1, max(len(group) - 1, 1))
    return [half for half in (ordered[:middle], ordered[middle:]) if len(half)]


def adapted(
    log_targets: Callable[[Floats], Floats],
    x: Floats,
    log_weights: Floats,
    rng: np.random.Generator,
) -> Proposal:
    """A proposal that covers every target, one a row, starting from points weighted for each.

    It is refitted to its own draws at least once, so that it no longer depends on the given points
    closely enough to bias a bridge to them.
    """
    best = 0.0
    proposal = Proposal.fitted(x, _evenly(log_weights))
    for _ in range(25):
        x = proposal.draw(rng, PILOT_DRAWS)
        log_weights = log_targets(x) - proposal.log_density(x)
        proposal = Proposal.fitted(x, _evenly(log_weights))
        effective = effective_count(_evenly(log_weights))
        if effective > PILOT_DRAWS / 2 or 2 * FEWEST_EFFECTIVE < effective < 1.2 * best:
            break
        best = max(best, effective)
    return proposal


def _evenly(log_weights: Floats) -> Floats:
    log_weights = np.maximum(log_weights, -1e200)
    return log_sum(log_weights - log_sum(log_weights, axis=1)[:, None])
