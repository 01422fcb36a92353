"""A fit as Stan's stored draws, which can be reweighted with more points where they are too few."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loboo_stan.fits.fit import Fit, Tilts, moment_tilts
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.points import Points
from loboo_stan.fits.stan.draws import Draws
from loboo_stan.folds.masking import Fold
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.bridge import Pooled, log_constants
from loboo_stan.numerics.controls import stein_controls
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.marginals import Constant, Drawn, Marginal
from loboo_stan.numerics.proposal import adapted
from loboo_stan.numerics.weights import Weights, batches

MOMENT_MARGIN = 4.0
"""A sampled moment's error can be trusted only if one of four times its order exists."""
HELPER_DRAWS = 14_400
AT_ONCE = 2_000_000


@dataclass
class StanFit(Fit):
    hierarchy: Hierarchy
    fold: Fold
    draws: Draws
    seed: int

    def __post_init__(self) -> None:
        part, parts = batches(*self.draws.shape)
        self.weights = Weights.of(np.zeros(len(part)), part, parts, sampled=True)
        stored = [self.draws.flat(n) for n in ("mu", "beta") if n in self.draws.arrays]
        coefficients = np.column_stack([np.empty((len(part), 0)), *stored])
        self.points = Points(self.draws.flat("tau"), coefficients)

    def tau_marginal(self) -> Marginal:
        if self.hierarchy.spread.fixed:
            return Constant(float(self.points.tau[0]))
        return Drawn(self.points.tau, self.weights)

    def coefficient_marginal(self, index: int) -> Marginal:
        return Drawn(self.points.coefficients[:, index], self.weights)

    def theta_marginal(self, index: int) -> Marginal:
        return Drawn(self.draws.flat("theta")[:, index], self.weights)

    def new_theta_marginal(self) -> Marginal:
        return Drawn(self.draws.flat("theta_new"), self.weights)

    def for_moments(self) -> tuple[Points, Weights]:
        return self._for_moments

    @cached_property
    def _for_moments(self) -> tuple[Points, Weights]:
        tilts = (
            moment_tilts(self.hierarchy, self.fold, MOMENT_MARGIN) if self.hierarchy.names else None
        )
        return (self.points, self.weights) if tilts is None else self.for_tails(tilts)

    def for_tails(self, tilts: Tilts) -> tuple[Points, Weights]:
        points, pooled = self.reach(tilts)
        return points, pooled.weights

    @cached_property
    def log_evidence(self) -> Estimate:
        """Bridged between the draws and a density fitted to them. The constant left out is the
        same for every fold of a model."""
        _, log_ratio, helper = self._with_helper(None, purpose=0)
        densities = np.stack([log_ratio, np.zeros_like(log_ratio)])
        counts = np.array([len(self.weights.part), len(helper.part)])
        part = np.concatenate([self.weights.part, helper.part])
        return Estimate(0.0) - log_constants(densities[::-1], counts, part, helper.parts)[1]

    @cached_property
    def controls(self) -> Floats:
        return stein_controls(self._log_posterior, self._unbounded, self._own_log_posterior)

    def reach(self, tilts: Tilts) -> tuple[Points, Pooled]:
        """The draws, and further points wherever the posterior times a tilt has its mass."""
        points, log_ratio, helper = self._with_helper(tilts, purpose=1)
        return points, Pooled.of(log_ratio, Estimate(0.0) - self.log_evidence, self.weights, helper)

    def _with_helper(self, tilts: Tilts | None, purpose: int) -> tuple[Points, Floats, Weights]:
        """The draws followed by a helper density's, and log(helper / posterior) at each."""
        rng = np.random.default_rng([self.seed, purpose])

        def tilted(x: Floats, log_base: Floats) -> Floats:
            return log_base[None] if tilts is None else log_base + tilts(self._points_at(x))

        own, parts = self._unbounded, self.weights.parts
        thinned = own[:: max(len(own) // 3000, 1)]
        proposal = adapted(
            lambda x: tilted(x, self._log_posterior(x)),
            thinned,
            tilted(thinned, np.zeros(len(thinned))),
            rng,
        )
        more = proposal.draw(rng, parts * (HELPER_DRAWS // parts), parts)
        both = np.vstack([own, more])
        log_posterior = np.concatenate([self._own_log_posterior, self._log_posterior(more)])
        helper = Weights.of(np.zeros(len(more)), np.arange(len(more)) % parts, parts, sampled=True)
        return self._points_at(both), proposal.log_density(both) - log_posterior, helper

    @cached_property
    def _unbounded(self) -> Floats:
        """The draws, with tau's coordinate first, drawn in so that no tail of it is very long."""
        if self.hierarchy.spread.fixed:
            return self.points.coefficients
        squeezed = np.arcsinh((self.draws.flat("coordinate") - self._middle) / 2)
        return np.column_stack([squeezed, self.points.coefficients])

    @cached_property
    def _middle(self) -> float:
        return float(np.median(self.draws.flat("coordinate")))

    @cached_property
    def _own_log_posterior(self) -> Floats:
        return self._log_posterior(self._unbounded)

    def _coordinate(self, x: Floats) -> Floats:
        if self.hierarchy.spread.fixed:
            return np.zeros(len(x))
        return self._middle + 2 * np.sinh(np.clip(x[:, 0], -40, 40))

    def _points_at(self, x: Floats) -> Points:
        spread = self.hierarchy.spread
        return Points(spread.tau(self._coordinate(x)), x if spread.fixed else x[:, 1:])

    def _log_posterior(self, x: Floats) -> Floats:
        hierarchy, training, points = self.hierarchy, self.fold.training, self._points_at(x)
        total = hierarchy.log_prior(points.coefficients)
        if not hierarchy.spread.fixed:
            total += hierarchy.spread.log_density(self._coordinate(x)) + np.logaddexp(
                x[:, 0], -x[:, 0]
            )
        at_once = max(AT_ONCE // len(training.known), 1)
        for first in range(0, len(x), at_once):
            some = slice(first, first + at_once)
            total[some] += hierarchy.log_marginal(training, points.take(some)).sum(axis=0)
        # So far out, a tilt that cancels the density would leave only rounding error.
        return np.where((points.tau < 1e100) & (total > -1e12), total, -1e250)
