"""The one way in which Stan's draws are sharpened: importance sampling from a density fitted to
them, weighted by the posterior with the baskets' effects integrated out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.stan.target import AT_ONCE, Target
from loboo_stan.folds.masking import Fold, Observed
from loboo_stan.model.finiteness import moment_tilts
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points, Tilts
from loboo_stan.numerics.arrays import Floats, carrying, log_sum
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.importance import Proposal, adapted
from loboo_stan.numerics.marginals import Marginal, Transformed
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import RANDOM_BATCHES, Weights, effective_count

FIRST_POINTS, MOST_POINTS = 128, 32_768
"""In a batch, for each component of the proposal."""
GROWTH = 4
EVIDENCE_ERROR = 5e-4
EVIDENCE_POINTS = 2048
"""More are spent only on what is printed."""
LARGEST_EVIDENCE_ERROR = 0.005
"""Beyond this, the points have not found the posterior."""
DRAWS_FITTED = 2000
SPACING = 0.4
"""In conditional standard deviations of the coefficients."""
TAU_SPACING = 0.05
FEWEST_EFFECTIVE = 300


@dataclass
class SharpenedPosterior(Posterior):
    target: Target
    proposal: Proposal
    seed: tuple[int, ...]
    count: int = FIRST_POINTS

    def __post_init__(self) -> None:
        self.model, self.fold = self.target.model, self.target.fold
        rng = np.random.default_rng([*self.seed, self.count])
        x, log_proposal, batch = self.proposal.draw(rng, self.count, RANDOM_BATCHES)
        points, log_density = self.target.evaluate(x)
        log_weights, kept = log_density - log_proposal, np.isfinite(log_density)
        self._x, self.points = x[kept], points.take(kept)
        self.weights = Weights.of(log_weights[kept], batch[kept], RANDOM_BATCHES, random=True)
        total, deviations = log_sum(log_weights), self.weights.shares - 1 / RANDOM_BATCHES
        self.log_evidence = Estimate.of(self.weights, total - np.log(len(x)), deviations, 1.0)

    def refined(self) -> "SharpenedPosterior | None":
        return replace(self, count=self.count * GROWTH) if self.count < MOST_POINTS else None

    def covers(self, log_values: Floats) -> bool:
        return effective_count(self.weights.log + log_values) >= FEWEST_EFFECTIVE

    def reaching(self, tilts: Tilts, unmasked: Observed) -> Posterior:
        return _sharpened(
            self.target, self._x, self.points, self.weights.log, tilts, (*self.seed, 1)
        )

    @cached_property
    def _covariance(self) -> Floats:
        """Of the coefficients about each point, at their sharpest."""
        training, points = self.fold.training, self.points
        likelihood, design = self.model.likelihood(training), training.known.design
        own, found = likelihood.own_estimate, []
        at_once = AT_ONCE // (design.size + design.shape[1] ** 2) + 1
        for first in range(0, len(points), at_once):
            some = points.take(slice(first, first + at_once))
            centre = some.centre(design).T
            around = np.stack([own + 0 * centre, (own + centre) / 2, centre])
            noise = 1 / likelihood.resolution(around).max(axis=0)
            # Where a likelihood has levelled off, it changes only over the distance to its edge.
            level = ~likelihood.two_sided & ((centre > own) == (training.outcome > 0))
            noise += level * ((centre - own) / 4) ** 2
            found.append(np.linalg.inv(self.model.structure.precision(design, some.tau, noise)))
        return np.concatenate(found)

    def spacing(self, design: Floats) -> Floats:
        return SPACING * np.sqrt(np.maximum(self._covariance @ design @ design, 0))

    def tau_marginal(self) -> Marginal:
        kept = carrying(self.weights.log)
        weights, x = self.weights.take(kept), self._x[kept, 0]
        inner = NormalMixture(weights, x, np.zeros(len(x)), TAU_SPACING)
        return Transformed(inner, self.target.tau, self.target.tau_coordinate)


def sharpen(model: HierarchicalModel, fold: Fold, draws: Points, seed: int) -> SharpenedPosterior:
    draws = draws.take(slice(None, None, max(len(draws) // DRAWS_FITTED, 1)))
    target, x = Target.about(model, fold, draws)
    return _sharpened(target, x, draws, np.zeros(len(x)), moment_tilts(model, fold), (seed,))


def _sharpened(
    target: Target,
    x: Floats,
    points: Points,
    log_weights: Floats,
    tilts: Tilts | None,
    seed: tuple[int, ...],
) -> SharpenedPosterior:
    """From weighted points of the posterior, which `x` gives in the target's coordinates."""

    def tilted(at: Points, log_base: Floats) -> Floats:
        return log_base[None] if tilts is None else np.vstack([log_base, log_base + tilts(at)])

    def log_targets(x: Floats) -> Floats:
        at, log_density = target.evaluate(x)
        live = np.isfinite(log_density)
        found = np.full((len(start), len(x)), -np.inf)
        found[:, live] = tilted(at.take(live), log_density[live])
        return found

    start = tilted(points, log_weights)
    proposal = adapted(log_targets, x, start, np.random.default_rng(seed))
    if target.model.structure.robust:
        proposal = proposal.defensive()
    found = SharpenedPosterior(target, proposal, seed)
    while found.log_evidence.error > EVIDENCE_ERROR and found.count < EVIDENCE_POINTS:
        found = replace(found, count=found.count * GROWTH)
    return found
