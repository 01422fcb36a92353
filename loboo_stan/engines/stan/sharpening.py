"""The one way in which Stan's draws are sharpened: importance sampling from a density fitted to
them, weighted by the posterior with the baskets' effects integrated out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from loboo_stan.engines.approximation import covariance
from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.stan.modes import Modes
from loboo_stan.engines.stan.target import AT_ONCE, DROP, Target
from loboo_stan.folds.masking import Fold, Observed
from loboo_stan.model.finiteness import moment_tilts
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points, Tilts
from loboo_stan.numerics.arrays import Bools, Floats, carrying, log_sum
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.importance import Proposal, adapted
from loboo_stan.numerics.marginals import Marginal, Transformed
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import RANDOM_BATCHES, Weights, effective_count

FIRST_POINTS = 128
"""In a batch, for each component of the proposal."""
GROWTH = 4
MOST_POINTS = 2**19
"""In all."""
EVIDENCE_ERROR = 5e-4
EVIDENCE_POINTS = 2**15
"""More are spent only on what is printed."""
LARGEST_EVIDENCE_ERROR = 0.005
"""Beyond this, the points have not found the posterior."""
RIDGED_ERROR = 0.002
"""So large an error in a second round's evidence shows that the proposal has the wrong shape."""
DRAWS_FITTED = 2000
SPACING = 0.4
"""In conditional standard deviations of the coefficients."""
TAU_SPACING = 0.05
FEWEST_EFFECTIVE = 300
LIGHTEST_MODE = 8.0
"""In log units below the heaviest."""


@dataclass
class SharpenedPosterior(Posterior):
    target: Target
    proposal: Proposal
    seed: tuple[int, ...]
    count: int = FIRST_POINTS

    def __post_init__(self) -> None:
        self.model, self.fold = self.target.model, self.target.fold
        rng = np.random.default_rng([*self.seed, self.count])
        proposal = self.proposal.defensive() if self.model.structure.robust else self.proposal
        x, log_proposal, batch = proposal.draw(rng, self.count, RANDOM_BATCHES)
        points, log_density = self.target.evaluate(x)
        log_weights, kept = log_density - log_proposal, np.isfinite(log_density)
        self._x, self.points, self._drawn = x[kept], points.take(kept), len(x)
        self.weights = Weights.of(log_weights[kept], batch[kept], RANDOM_BATCHES, random=True)
        total, deviations = log_sum(log_weights), self.weights.shares - 1 / RANDOM_BATCHES
        self.log_evidence = Estimate.of(self.weights, total - np.log(len(x)), deviations, 1.0)

    @property
    def has_evidence(self) -> bool:
        aim = EVIDENCE_ERROR if self._drawn < EVIDENCE_POINTS else LARGEST_EVIDENCE_ERROR
        return self.log_evidence.error < aim

    def refined(self) -> "SharpenedPosterior | None":
        allowed = self._drawn * GROWTH <= MOST_POINTS
        return replace(self, count=self.count * GROWTH) if allowed else None

    def covers(self, row: int) -> bool:
        if effective_count(self.weights.log + self.log_marginals[row]) < FEWEST_EFFECTIVE:
            return False
        if not self.model.structure.robust:
            return True
        modes = self.target.modes
        tilt = self.model.log_marginal(self.fold.training.take([row]), modes.points)[0]
        heavy = modes.points.take(_heavy(modes.log_mass + tilt))
        return not self.proposal.misses(self.target.coordinates(heavy)).any()

    def reaching(self, tilts: Tilts, unmasked: Observed) -> Posterior:
        each = [self.fold.training.plus(unmasked.take([j])) for j in range(len(unmasked.known))]
        scores = log_sum(self.weights.log + tilts(self.points), axis=1)
        surprise = (self.model.likelihood(unmasked).log_ceiling - scores).max()
        target = replace(self.target, moments=None, drop=DROP + surprise)
        return _sharpened(target, self.points, self.weights.log, tilts, each, (*self.seed, 1))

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
            found.append(covariance(self.model.structure.precision(design, some.tau, noise)))
        return np.concatenate(found)

    def spacing(self, design: Floats) -> Floats:
        return SPACING * np.sqrt(np.maximum(self._covariance @ design @ design, 0))

    def tau_marginal(self) -> Marginal:
        kept = carrying(self.weights.log)
        weights, x = self.weights.take(kept), self._x[kept, 0]
        inner = NormalMixture(weights, x, np.zeros(len(x)), TAU_SPACING)
        return Transformed(inner, self.target.tau, self.target.tau_coordinate)


def sharpen(
    model: HierarchicalModel, fold: Fold, modes: Modes, draws: Points | None, seed: int
) -> SharpenedPosterior:
    """Without `draws`, a first round about the modes' normal approximations supplies them."""
    if draws is None:
        count = DRAWS_FITTED // len(modes.points) + FIRST_POINTS // 8
        points, log_weights = modes.scattered(model, np.random.default_rng([seed, 2]), count)
        target = Target.about(model, fold, modes, _resampled(points, log_weights))
        first = _sharpened(target, points, log_weights, None, [], (seed, 3))
        draws = _resampled(first.points, first.weights.log)
    draws = draws.take(slice(None, None, max(len(draws) // DRAWS_FITTED, 1)))
    target = replace(Target.about(model, fold, modes, draws), moments=moment_tilts(model, fold))
    return _sharpened(target, draws, np.zeros(len(draws)), target.moments, [], (seed,))


def _resampled(points: Points, log_weights: Floats) -> Points:
    """Systematic resampling."""
    cumulative = np.exp(log_weights - log_sum(log_weights)).cumsum()
    return points.take(np.searchsorted(cumulative, (np.arange(DRAWS_FITTED) + 0.5) / DRAWS_FITTED))


def _sharpened(
    target: Target,
    points: Points,
    log_weights: Floats,
    tilts: Tilts | None,
    tilted_data: list[Observed],
    seed: tuple[int, ...],
) -> SharpenedPosterior:
    """From weighted points of the posterior. Where a tilt is a likelihood, `tilted_data` has the
    data whose posterior it gives."""

    def tilted(at: Points, log_base: Floats) -> Floats:
        return log_base[None] if tilts is None else np.vstack([log_base, log_base + tilts(at)])

    def log_targets(x: Floats) -> Floats:
        at, log_density = target.evaluate(x)
        live = np.isfinite(log_density)
        found = np.full((len(start), len(x)), -np.inf)
        found[:, live] = tilted(at.take(live), log_density[live])
        return found

    start = tilted(points, log_weights)
    proposal = adapted(log_targets, target.coordinates(points), start, np.random.default_rng(seed))
    if not target.model.structure.robust:
        return _settled(SharpenedPosterior(target, proposal, seed))
    every = [target.modes, *(Modes.of(target.model, data) for data in tilted_data)]
    for ridges in (False, True):
        widened = proposal
        for modes in every:
            widened = _with_modes(widened, target, modes, ridges)
        if (found := _settled(SharpenedPosterior(target, widened, seed))).has_evidence:
            break
    return found


def _settled(found: SharpenedPosterior) -> SharpenedPosterior:
    if found.model.structure.robust and found.log_evidence.error > EVIDENCE_ERROR:
        found = found.refined() or found
        if found.log_evidence.error > RIDGED_ERROR:
            draws = found.target.coordinates(_resampled(found.points, found.weights.log))
            clustered = found.proposal.with_clusters(draws, np.random.default_rng(found.seed))
            found = replace(found, proposal=clustered)
    while not found.has_evidence and (finer := found.refined()):
        found = finer
    return found


def _heavy(log_mass: Floats) -> Bools:
    return log_mass > log_mass.max() - LIGHTEST_MODE


def _with_modes(proposal: Proposal, target: Target, modes: Modes, ridges: bool) -> Proposal:
    """A robust model stretches each coefficient by itself, so correlations carry over."""
    kept = _heavy(modes.log_mass)
    points, covariances = modes.points.take(kept), modes.covariance[kept]
    x, sd = target.coordinates(points), covariances.diagonal(0, 1, 2) ** 0.5
    moved = [Points(points.tau, points.coefficients + sd * pick) for pick in np.eye(sd.shape[1])]
    spread = np.sqrt(sum((target.coordinates(each) - x) ** 2 for each in moved))
    if first := int(not target.model.structure.tau_prior.fixed):
        spread[:, 0] = proposal.root[0, 0, 0]
    if not ridges:
        return proposal.including(x, spread)
    roots = spread[:, :, None] * np.eye(x.shape[1])
    roots[:, first:, first:] = roots[:, first:, first:] @ (
        np.linalg.cholesky(covariances) / sd[:, :, None]
    )
    return proposal.following(x, roots)
