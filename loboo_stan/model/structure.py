"""The borrowing structure: the shared parameters, their prior, and an effect given them."""

import math
from dataclasses import dataclass

import numpy as np

from loboo_stan.folds.masking import Known
from loboo_stan.model.points import Points
from loboo_stan.model.scale_mixture import ScaleMixture, bulk_scales
from loboo_stan.model.tau_prior import TauPrior
from loboo_stan.numerics.arrays import Bools, Floats, carrying
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import Weights
from loboo_stan.plan import priors
from loboo_stan.plan.schema import Model

LARGEST_SD = 1e140
LIGHTEST_TERM = 5e-8
"""Of a random sample's Student-t scales. Thinning lighter ones adds an error of about 2e-5."""


@dataclass(frozen=True)
class Components:
    """One basket's effect at each point, as a mixture of normals: one row a component."""

    log_share: Floats
    mean: Floats
    sd: Floats
    centre_variance: Floats
    """What is left unknown of each mean at a point whose coefficients are integrated out."""
    exchangeable: int
    """How many of the rows are exchangeable; they come first."""

    def averaged(self, weights: Weights, spacing: Floats | float = 0.0) -> NormalMixture:
        """Over the points as well, less the components that carry no weight."""
        count = self.exchangeable
        log_weight = self.log_share[:count] + weights.log
        if count > 1 and weights.random:
            kept, log_weight = _thinned(log_weight), np.maximum(log_weight, np.log(LIGHTEST_TERM))
        else:
            kept = carrying(log_weight) if count else np.zeros(log_weight.shape, dtype=bool)
        point = np.nonzero(kept)[1]
        unknown = np.broadcast_to(self.centre_variance[:count], kept.shape)[kept]
        sd = np.sqrt(self.sd[:count][kept] ** 2 + unknown)
        columns = [log_weight[kept], weights.batch[point], self.mean[:count][kept], sd]
        columns.append(np.broadcast_to(spacing, len(weights.log))[point])
        if count < len(self.mean):  # the same at every point, so once a batch is enough
            batch = np.flatnonzero(weights.shares)
            same = np.outer([self.mean[-1, 0], self.sd[-1, 0], 0.0], np.ones(len(batch)))
            last = self.log_share[-1] + np.log(weights.shares[batch]), batch, *same
            columns = [np.concatenate(pair) for pair in zip(columns, last, strict=True)]
        log_weight, batch, *rest = columns
        return NormalMixture(weights.like(log_weight, batch), *rest)


def _thinned(log_weight: Floats) -> Bools:
    """Systematic sampling, in which each chosen light term stands for `LIGHTEST_TERM` of weight."""
    chance = np.minimum(np.exp(log_weight.ravel()) / LIGHTEST_TERM, 1.0)
    chosen = np.diff(np.floor((chance * (chance < 1)).cumsum() + 0.5), prepend=0) > 0
    return (chosen | (chance == 1)).reshape(log_weight.shape)


@dataclass(frozen=True)
class Structure:
    """Every structure is a case of EXNEX: pooled has tau = 0, and independent has weight 0."""

    names: tuple[str, ...]
    """Of the coefficients, `mu` first; none if the baskets are independent."""
    location: Floats
    scale: Floats
    df: Floats
    """Of the coefficients' priors; infinite for a normal one."""
    tau_prior: TauPrior
    effects_df: float | None
    exnex: bool
    """A basket may be nonexchangeable."""

    @classmethod
    def of(cls, model: Model) -> "Structure":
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
        tau_prior = TauPrior.of(model.priors)
        effects_df = None if tau_prior.zero else model.effects.df
        exnex = model.priors.nonexchangeable is not None
        return cls(tuple(n for n, _ in stated), location, scale, df, tau_prior, effects_df, exnex)

    @property
    def robust(self) -> bool:
        """A basket can break away from the rest, so the posterior may have several modes."""
        return self.exnex or self.effects_df is not None

    def log_prior(self, coefficients: Floats) -> Floats:
        """Of the coefficients, along the last axis, up to a constant."""
        total = np.zeros(coefficients.shape[:-1])
        for p, df in enumerate(self.df):
            square = ((coefficients[..., p] - self.location[p]) / self.scale[p]) ** 2
            total -= square / 2 if math.isinf(df) else (df + 1) / 2 * np.log1p(square / df)
        return total

    def precision(self, design: Floats, tau: Floats, noise: Floats) -> Floats:
        """Of the coefficients at each `tau`, at their sharpest, if each basket measured its own
        effect with the variance `noise`."""
        sharpening = 1.0 if self.effects_df is None else 1 + 5 / self.effects_df
        weight = 1 / (tau[:, None] ** 2 / sharpening + noise)
        from_data = (design.T * weight[:, None, :]) @ design
        return np.diag((1 + 4 / self.df) / self.scale**2) + from_data

    def effect(
        self, basket: Known, points: Points, scales: ScaleMixture | None = None
    ) -> Components:
        scales = scales or bulk_scales(self.effects_df)
        weight = float(basket.weight[0])
        count = len(scales.factor) if weight > 0 else 0
        mean, sd = np.empty((2, count + (weight < 1), len(points)))
        log_share = np.empty((len(mean), 1))
        if weight > 0:
            log_share[:count, 0] = np.log(weight) + scales.log_weight
            mean[:count] = points.centre(basket.design)
            sd[:count] = np.minimum(scales.factor[:, None] * points.tau, LARGEST_SD)
        if weight < 1:
            log_share[-1], mean[-1], sd[-1] = np.log1p(-weight), basket.nex_mean, basket.nex_sd
        unknown = points.centre_variance(basket.design) * (np.arange(len(mean)) < count)[:, None]
        return Components(log_share, mean, sd, unknown, count)

    def draw(
        self, rng: np.random.Generator, known: Known, count: int, largest_tau: float = math.inf
    ) -> Floats:
        """The baskets' effects from the prior, one row a trial."""
        shape = count, len(known)

        def standard(df: float | None, size: int | tuple[int, int]) -> Floats:
            return rng.standard_normal(size) if df in (None, np.inf) else rng.standard_t(df, size)

        tau = np.minimum(self.tau_prior.draw(rng, count), largest_tau)
        theta = tau[:, None] * standard(self.effects_df, shape)
        for p, df in enumerate(self.df):
            coefficient = self.location[p] + self.scale[p] * standard(df, count)
            theta += coefficient[:, None] * known.design[:, p]
        if self.exnex:
            alone = rng.normal(known.nex_mean, known.nex_sd, shape)
            theta = np.where(rng.random(shape) < known.weight, theta, alone)
        return theta
