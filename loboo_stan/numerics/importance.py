"""Adaptive importance sampling, by moment matching with tempered weights (Cornuet et al. 2012).

Each target gets a linear map of independent Johnson SU variables, made wider than the target. The
weights then die away smoothly on every side, so that a lattice rule converges quickly.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.numerics.arrays import LOG_ROOT_2PI, Bools, Floats, Ints, log_sum
from loboo_stan.numerics.lattice_rule import shifted_lattices
from loboo_stan.numerics.weights import effective_count

WIDEST = 1.9
"""Over the target's width, along the first two axes. Later ones get less, as each wastes points."""
DEFENSIVE_WIDTH = 2.0
POWER = 2.0
PILOT_POINTS = 256
FEWEST_EFFECTIVE = 25
"""Both are for each dimension. With fewer effective points, the weights are tempered."""
MOST_PILOTS, PATIENCE, STILL_DIVERGENCE = 60, 8, 0.15
SHARED_DIVERGENCE = 1.0
"""Targets within this Kullback-Leibler divergence of each other share a component."""
RIDGE_DIVERGENCE = 2.0
MOST_COMPONENTS = 12
FAR = 4.0
CLUSTERS, EM_ROUNDS = 8, 30


@dataclass(frozen=True)
class Proposal:
    """An equal mixture. The first axis runs over its components."""

    centre: Floats
    root: Floats
    """Cholesky factors of the targets' covariances."""

    @classmethod
    def fitted(cls, x: Floats, log_weights: Floats) -> "Proposal":
        """To points that are weighted for each target, one a row."""
        kept: list[tuple[Floats, Floats]] = []
        for row in log_weights:
            found = _moments(x, _tempered(row, min(FEWEST_EFFECTIVE * x.shape[1], len(x) / 4)))
            if all(_divergence(*found, *other) > SHARED_DIVERGENCE for other in kept):
                kept.append(found)
        return cls(*map(np.array, zip(*kept[:MOST_COMPONENTS], strict=True)))

    def divergence(self, other: "Proposal") -> float:
        """The largest of any component from its nearest in the other."""
        ours, theirs = ([*zip(each.centre, each.root, strict=True)] for each in (self, other))
        return max(min(_divergence(*one, *another) for another in theirs) for one in ours)

    def misses(self, x: Floats) -> Bools:
        """Which points lie far from every component, by Mahalanobis distance."""
        standard = np.linalg.solve(self.root, x.T - self.centre[:, :, None])
        return ((standard**2).sum(axis=1) > FAR**2 + x.shape[1]).all(axis=0)

    def including(self, modes: Floats, sds: Floats) -> "Proposal":
        """With a component at each of these modes, in turn, that it would miss."""
        found = self
        while len(found.centre) < MOST_COMPONENTS and (missed := found.misses(modes)).any():
            k = missed.argmax()
            root = np.vstack([found.root, np.diag(sds[k])[None]])
            found = Proposal(np.vstack([found.centre, modes[k]]), root)
        return found

    def following(self, modes: Floats, roots: Floats) -> "Proposal":
        """With a component of each of these shapes, in turn, that is unlike all so far. A narrow
        ridge can lie well within a wide component, and still get few of its points."""
        kept = [(self.centre[0], self.root[0])]
        for found in zip(modes, roots, strict=True):
            if all(_divergence(*found, *other) > RIDGE_DIVERGENCE for other in kept):
                kept.append(found)
        kept = [*zip(self.centre, self.root, strict=True), *kept[1:]]
        return Proposal(*map(np.array, zip(*kept[:MOST_COMPONENTS], strict=True)))

    def with_clusters(self, x: Floats, rng: np.random.Generator) -> "Proposal":
        """With the components of a normal mixture fitted to draws by EM (Cappé et al. 2008), which
        follow ridges that cross or bend."""
        whole, shares = np.atleast_2d(np.cov(x.T)), np.ones(CLUSTERS)
        centre = x[(rng.random(CLUSTERS) * len(x)).astype(int)]
        root = np.linalg.cholesky(np.tile(whole / 2, (CLUSTERS, 1, 1)))
        for _ in range(EM_ROUNDS):
            standard = np.linalg.inv(root) @ (x.T - centre[:, :, None])
            level = np.log(shares) - np.log(root.diagonal(0, 1, 2)).sum(axis=1)
            belongs = special.softmax(level[:, None] - (standard**2).sum(axis=1) / 2, axis=0)
            shares = belongs.sum(axis=1) + 1e-9
            centre = belongs @ x / shares[:, None]
            offsets = x.T - centre[:, :, None]
            # A little of the whole spread keeps a cluster from closing in on one draw.
            scatter = (offsets * belongs[:, None]) @ offsets.swapaxes(1, 2) + 0.05 * whole
            root = np.linalg.cholesky(scatter / (shares + 0.05)[:, None, None])
        return Proposal(np.vstack([self.centre, centre]), np.vstack([self.root, root]))

    def defensive(self) -> "Proposal":
        """With a wider copy of the first component, for a target that may have a light plateau
        which its draws hardly show (Hesterberg 1995)."""
        wide = DEFENSIVE_WIDTH * self.root[:1]
        return Proposal(np.vstack([self.centre, self.centre[:1]]), np.vstack([self.root, wide]))

    def draw(
        self, rng: np.random.Generator, count: int, batches: int = 1
    ) -> tuple[Floats, Floats, Ints]:
        """`count` points a batch from each component: the points, the logs that their weights are
        to be divided by, and their batches. By the power heuristic (Veach and Guibas 1995), a wide
        component leaves a peak to the narrow one whose lattice resolves it."""
        components, dimension = self.centre.shape
        delta = max(2.0, np.sqrt(dimension))
        root = self.root * (1 + (WIDEST - 1) / np.arange(dimension).clip(1))
        z = special.ndtri(shifted_lattices(rng, count, dimension, components * batches))
        standard = delta * np.sinh(z / delta).reshape(components, -1, dimension)
        x = (self.centre[:, None] + standard @ root.swapaxes(1, 2)).reshape(-1, dimension)
        each = np.empty((components, len(x)))
        for k, (centre, factor) in enumerate(zip(self.centre, root, strict=True)):
            s = np.linalg.inv(factor) @ (x - centre).T / delta
            stretch = np.sqrt(1 + s * s)
            squares = (np.log(np.abs(s) + stretch) ** 2).sum(axis=0)  # of asinh, more quickly
            each[k] = -0.5 * delta**2 * squares - np.log(stretch.prod(axis=0))
            each[k] -= np.log(factor.diagonal()).sum() + dimension * LOG_ROOT_2PI
        own = each.reshape(components, components, -1).diagonal().T.ravel()
        log_density = log_sum(POWER * each) - (POWER - 1) * own - np.log(components)
        return x, log_density, np.tile(np.arange(batches).repeat(count), components)


def adapted(
    log_targets: Callable[[Floats], Floats],
    x: Floats,
    log_weights: Floats,
    rng: np.random.Generator,
) -> Proposal:
    """A proposal that covers every target, one a row, starting from points weighted for each.
    It is refitted to its own points until they do not need tempering for any target, or
    until it has come to rest about one whose shape it cannot match."""
    dimension, proposal = x.shape[1], Proposal.fitted(x, log_weights)
    for pilot in range(MOST_PILOTS):
        if len(log_weights) == 1 and not np.ptp(log_weights):  # they are the target's own draws
            break
        x, log_density, _ = proposal.draw(rng, PILOT_POINTS * max(dimension, 2))
        log_weights = np.maximum(log_targets(x) - log_density, -1e200)
        before, proposal = proposal, Proposal.fitted(x, log_weights)
        if min(map(effective_count, log_weights)) > 2 * FEWEST_EFFECTIVE * dimension:
            break
        if pilot >= PATIENCE and proposal.divergence(before) < STILL_DIVERGENCE:
            break
    return proposal


def _tempered(log_weights: Floats, fewest: float) -> Floats:
    """Weights, raised to the highest power tried that leaves so many effective points."""
    log_weights = np.maximum(log_weights - log_weights.max(), -1e12)
    while effective_count(log_weights) < fewest:
        log_weights = log_weights * 0.7
    return np.exp(log_weights - log_sum(log_weights))


def _moments(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    offsets = x - (centre := weights @ x)
    covariance = (offsets.T * weights) @ offsets
    return centre, np.linalg.cholesky(covariance * (1 + 1e-9 * np.eye(len(centre))))


def _divergence(centre: Floats, root: Floats, other_centre: Floats, other_root: Floats) -> float:
    """Kullback-Leibler, of one normal distribution from another."""
    standard = np.linalg.solve(other_root, np.column_stack([root, centre - other_centre]))
    return float((standard**2).sum() - len(centre)) / 2 - np.log(standard.diagonal()).sum()
