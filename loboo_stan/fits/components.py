"""A basket's effect given the shared parameters, as a mixture of normal distributions."""

from dataclasses import dataclass

import numpy as np

from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.points import Points
from loboo_stan.fits.scales import Scales, bulk_scales
from loboo_stan.folds.masking import Known
from loboo_stan.numerics.arrays import Floats, carrying
from loboo_stan.numerics.weights import Weights

MOST_SAMPLED = 40_000


@dataclass(frozen=True)
class Components:
    """One row a component and one column a point, on the scale of `theta`."""

    log_share: Floats
    mean: Floats
    sd: Floats
    centre_variance: Floats
    """What is left unknown of each mean at a point whose coefficients are integrated out."""
    exchangeable: int
    """How many of the rows are exchangeable; they come first."""

    @classmethod
    def of(
        cls, hierarchy: Hierarchy, basket: Known, points: Points, scales: Scales | None = None
    ) -> "Components":
        scales = scales or bulk_scales(hierarchy.effects_df)
        weight, apart = float(basket.weight[0]), hierarchy.nonexchangeable
        count = len(scales.factor) if weight > 0 else 0
        mean, sd = np.empty((2, count + (weight < 1), len(points)))
        log_share = np.empty((len(mean), 1))
        if weight > 0:
            log_share[:count, 0] = np.log(weight) + scales.log_weight
            mean[:count] = points.centre(basket.design)
            sd[:count] = np.minimum(scales.factor[:, None] * points.tau, 1e140)
        if weight < 1 and apart is not None:
            log_share[-1], mean[-1], sd[-1] = np.log1p(-weight), apart.mean, apart.sd
        unknown = points.centre_variance(basket.design) * (np.arange(len(mean)) < count)[:, None]
        return cls(log_share, mean, sd, unknown, count)

    def flattened(self, weights: Weights, offset: float) -> "NormalMixture":
        """Over the points as well, less the components that carry no weight."""
        count = self.exchangeable
        log_weight = self.log_share[:count] + weights.log
        if weights.sampled and log_weight.size > MOST_SAMPLED and count > 1:
            log_weight = _thinned(log_weight)
        kept = carrying(log_weight) if count else np.zeros(log_weight.shape, dtype=bool)
        part = weights.part[np.nonzero(kept)[1]]
        sd = np.sqrt(self.sd[:count] ** 2 + self.centre_variance[:count])
        columns = [log_weight[kept], part, self.mean[:count][kept], sd[kept]]
        if count < len(self.mean):  # the same at every point, so once a part is enough
            parts = np.flatnonzero(weights.shares)
            apart = self.log_share[-1] + np.log(weights.shares[parts]), parts
            same = np.full(len(parts), self.mean[-1, 0]), np.full(len(parts), self.sd[-1, 0])
            columns = [np.concatenate(pair) for pair in zip(columns, (*apart, *same), strict=True)]
        log_weight, part, mean, sd = columns
        mixed = Weights.of(log_weight, part.astype(int), weights.parts, weights.sampled)
        return NormalMixture(mixed, offset + mean, sd)


def _thinned(log_weight: Floats) -> Floats:
    """Systematic resampling, point after point. Its little noise shows in the batches' spread."""
    cumulative = np.cumsum(np.exp(log_weight.T))
    step = cumulative[-1] / (
        MOST_SAMPLED * 0.6180339887
    )  # irrational, so that no scale is favoured
    picked = np.diff(np.floor(cumulative / step), prepend=0.0)
    with np.errstate(divide="ignore"):
        return np.log(picked * step).reshape(log_weight.T.shape).T


@dataclass(frozen=True)
class NormalMixture:
    weights: Weights
    mean: Floats
    sd: Floats
