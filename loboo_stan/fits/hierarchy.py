"""A plan's model as numbers, and its densities with each basket's own effect integrated out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.base import Values
from loboo_stan.fits.points import Points
from loboo_stan.fits.scales import scales
from loboo_stan.fits.spread import Spread
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, log_sum
from loboo_stan.plan import priors
from loboo_stan.plan.schema import Model

Kernel = Callable[[Values, Values, Floats, Floats], Floats]
SCALES_AT_ONCE = 6


@dataclass(frozen=True)
class Hierarchy:
    """Every structure is EXNEX at heart: pooled has tau = 0, and independent has weight 0."""

    endpoint: Endpoint
    names: tuple[str, ...]
    """Of the coefficients, `mu` first; none if the baskets are independent."""
    location: Floats
    scale: Floats
    df: Floats
    """Infinite for a normal prior."""
    spread: Spread
    nonexchangeable: priors.Normal | None
    effects_df: float | None

    @classmethod
    def of(cls, model: Model, endpoint: Endpoint) -> "Hierarchy":
        stated = [] if model.priors.mu is None else [("mu", model.priors.mu)]
        for name, covariate in model.covariates.items():
            levels = covariate.levels
            names = [name] if levels is None else [f"{name} = {level}" for level in levels[1:]]
            stated += [(each, covariate.prior) for each in names]
        table = [
            (p.mean, p.sd, math.inf)
            if isinstance(p, priors.Normal)
            else (p.location, p.scale, p.df)
            for _, p in stated
        ]
        location, scale, df = np.array(table, dtype=float).reshape(-1, 3).T
        spread = Spread.of(model.priors)
        effects_df = None if spread.absent else model.effects.df
        labels = tuple(name for name, _ in stated)
        apart = model.priors.nonexchangeable
        return cls(endpoint, labels, location, scale, df, spread, apart, effects_df)

    @property
    def robust(self) -> bool:
        """A basket can break away from the rest, so the posterior may have several modes."""
        return self.nonexchangeable is not None or self.effects_df is not None

    def log_prior(self, coefficients: Floats) -> Floats:
        """Of the coefficients, along the last axis, up to a constant."""
        total = np.zeros(coefficients.shape[:-1])
        for p, df in enumerate(self.df):
            square = ((coefficients[..., p] - self.location[p]) / self.scale[p]) ** 2
            total -= square / 2 if math.isinf(df) else (df + 1) / 2 * np.log1p(square / df)
        return total

    def log_marginal(self, baskets: Observed, points: Points) -> Floats:
        """log p(outcome | shared parameters), one row a basket."""
        return self._mixed(self.endpoint.log_marginal, baskets, points, density=True)

    def log_tail(self, baskets: Observed, points: Points, upper: bool) -> Floats:
        return self._mixed(partial(self.endpoint.log_tail, upper=upper), baskets, points, False)

    def log_apart(self, baskets: Observed, kernel: Kernel | None = None) -> Floats:
        """The nonexchangeable term, with its weight, as a column."""
        known, prior = baskets.known, self.nonexchangeable
        if prior is None:
            return np.full((len(known), 1), -np.inf)
        kernel = kernel or self.endpoint.log_marginal
        apart = kernel(baskets.outcome, known.size, known.offset + prior.mean, np.array([prior.sd]))
        with np.errstate(divide="ignore"):
            return (np.log1p(-known.weight) + apart)[:, None]

    def _mixed(self, kernel: Kernel, baskets: Observed, points: Points, density: bool) -> Floats:
        known, outcome = baskets.known, baskets.outcome
        centre = known.offset[:, None] + points.centre(known.design)
        sd = points.tau
        if points.covariance is not None:
            sd = np.sqrt(sd**2 + points.centre_variance(known.design))
        if self.effects_df is None:
            together = kernel(outcome[:, None], known.size[:, None], centre, sd)
        else:
            together = np.empty_like(centre)
            for j, (y, size) in enumerate(zip(outcome, known.size, strict=True)):
                peak = -math.log(size) if density and not self.endpoint.discrete else 0.0
                together[j] = self._over_scales(partial(kernel, y, size), centre[j], sd, peak)
        if self.nonexchangeable is None:
            return together
        with np.errstate(divide="ignore"):
            together = together + np.log(known.weight)[:, None]
        return np.logaddexp(together, self.log_apart(baskets, kernel))

    def _over_scales(
        self, kernel: Callable[[Floats, Floats], Floats], centre: Floats, tau: Floats, peak: float
    ) -> Floats:
        """Add ever wider normals, at each point, until all the rest could not matter."""
        mixture = scales(self.effects_df)
        total, active = np.full(len(centre), -np.inf), np.arange(len(centre))
        for first in range(0, len(mixture.factor), SCALES_AT_ONCE):
            active = active[mixture.log_remaining[first] + peak > total[active] - 14]
            if not len(active):
                break
            some = slice(first, first + SCALES_AT_ONCE)
            sd = np.minimum(tau[active, None] * mixture.factor[some], 1e140)
            terms = kernel(centre[active, None], sd) + mixture.log_weight[some]
            total[active] = np.logaddexp(total[active], log_sum(terms, axis=1))
        return total
