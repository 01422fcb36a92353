"""The whole model, and its probabilities with each basket's own effect integrated out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.folds.masking import Known, Observed
from loboo_stan.model.likelihood import Likelihood
from loboo_stan.model.points import Points
from loboo_stan.model.sampling_plan import FixedSize
from loboo_stan.model.scale_mixture import all_scales
from loboo_stan.model.structure import LARGEST_SD, Structure
from loboo_stan.numerics import elementary
from loboo_stan.numerics.arrays import Floats

Kernel = Callable[[Floats, Floats], Floats]
"""From the means and sds of normal effects to log probabilities, one row a basket."""
KernelOf = Callable[[Observed], Kernel]
ABSURD = 10.0
SCALES_AT_ONCE = 12
NEGLIGIBLE = 15.0
"""Log units below the sum so far."""


@dataclass(frozen=True)
class HierarchicalModel:
    endpoint: Endpoint
    structure: Structure

    def endpoint_for(self, baskets: Known) -> Endpoint:
        return self.endpoint.given(baskets.control)

    def likelihood(self, baskets: Observed) -> Likelihood:
        known = baskets.known
        return Likelihood(self.endpoint_for(known), baskets.outcome, known.size, known.offset)

    def sampling_plan(self, baskets: Known) -> FixedSize:
        return FixedSize(self.endpoint_for(baskets), baskets.size, baskets.offset)

    def observed_range(self, baskets: Observed) -> float:
        """Of the baskets' own estimates of their effects."""
        own = self.likelihood(baskets).own_estimate[baskets.informative]
        return float(np.ptp(own)) if len(own) else 0.0

    def absurd_tau(self, baskets: Observed) -> float:
        """A `tau` far beyond anything that the link scale, or these baskets, make credible."""
        unit = 1.0 if self.endpoint.additive else max(*baskets.known.size, self.structure.scale[0])
        return ABSURD * max(float(unit), self.observed_range(baskets))

    def log_marginal(self, baskets: Observed, points: Points) -> Floats:
        """log p(outcome | shared parameters), one row a basket."""
        return self._integrated("marginal", self._marginal, baskets, points)

    def marginal_kernel(self, baskets: Observed) -> Kernel:
        """The same under one normal effect."""
        return self._kernel("marginal", self._marginal, baskets)

    def log_tail(self, baskets: Observed, points: Points, upper: bool) -> Floats:
        """As `log_marginal`, for Y >= outcome if `upper`, else for Y <= outcome."""

        def kernel_of(some: Observed) -> Kernel:
            return partial(self.sampling_plan(some.known).log_tail, some.outcome, upper=upper)

        return self._integrated("upper" if upper else "lower", kernel_of, baskets, points)

    def log_nonexchangeable(self, baskets: Observed) -> Floats:
        """log p(outcome, not being exchangeable), as a column."""
        return _nonexchangeable(self._marginal(baskets), baskets.known)

    def _marginal(self, baskets: Observed) -> Kernel:
        return self.likelihood(baskets).log_marginal

    def _kernel(
        self, name: str, kernel_of: KernelOf, baskets: Observed, beside: Floats | float = -np.inf
    ) -> Kernel:
        """Under one normal effect."""
        if self.endpoint.conjugate:
            return kernel_of(baskets)
        return self._slow_kernel(name, kernel_of, baskets, beside)

    def _slow_kernel(
        self, name: str, kernel_of: KernelOf, baskets: Observed, beside: Floats | float
    ) -> Kernel:
        """One with no closed form. `InterpolatedModel` has a quicker one for each name, which need
        be accurate only `beside` each basket's other log probability."""
        return kernel_of(baskets)

    def _integrated(
        self, name: str, kernel_of: KernelOf, baskets: Observed, points: Points
    ) -> Floats:
        def student_t(some: Observed) -> Kernel:
            alone = [some.take([j]) for j in range(len(some.known))]
            each = [(self._kernel(name, kernel_of, one), self._ceiling(one)) for one in alone]

            def kernel(mean: Floats, tau: Floats) -> Floats:
                tau = tau[0] if tau.ndim == mean.ndim else tau
                found = [
                    self._over_scales(*one, row, tau) for one, row in zip(each, mean, strict=True)
                ]
                return np.array(found) if found else mean

            return kernel

        known, sd = baskets.known, points.tau
        centre = points.centre(known.design)
        if points.covariance is not None:
            sd = np.sqrt(sd**2 + points.centre_variance(known.design))
        alone = np.full((len(known), 1), -np.inf)
        if self.structure.exnex:
            alone = _nonexchangeable(kernel_of(baskets), known)
        if self.structure.effects_df is None:
            kernel = self._kernel(name, kernel_of, baskets, alone[:, 0])
        else:
            kernel = self._slow_kernel(f"Student-t {name}", student_t, baskets, alone[:, 0])
        found = kernel(centre, sd)
        if not self.structure.exnex:
            return found
        with np.errstate(divide="ignore"):
            return elementary.logaddexp(found + np.log(known.weight)[:, None], alone)

    def _ceiling(self, basket: Observed) -> float:
        """Of its log likelihood, and of its log tails."""
        return 0.0 if self.endpoint.discrete else max(self.likelihood(basket).log_ceiling.item(), 0)

    def _over_scales(self, kernel: Kernel, ceiling: float, centre: Floats, tau: Floats) -> Floats:
        """Sums a Student-t's scale mixture, until the rest could not matter even if the kernel
        were at its `ceiling`. Where a row of centres meets a column of `tau`, that column shares
        its normals, and only their weights differ."""
        shape, df = np.broadcast_shapes(centre.shape, tau.shape), self.structure.effects_df
        assert df is not None
        if centre.ndim == 1:
            centre, tau = centre[:, None, None], tau[:, None, None]
        scales, tau = all_scales(df), np.maximum(tau, 1e-300)
        least = tau.min(axis=1, keepdims=True)
        ratio = tau / least
        lift, fall = df * np.log(ratio), df / 2 * (ratio**2 - 1)
        total, active = np.full(centre.shape, -np.inf) + 0 * tau, np.arange(len(tau))
        for first in range(0, len(scales.factor), SCALES_AT_ONCE):
            rest = scales.log_remaining[first] + ceiling + lift[active]
            active = active[(rest > total[active] - NEGLIGIBLE).any(axis=(1, 2))]
            if not len(active):
                break
            some = slice(first, first + SCALES_AT_ONCE), None, None, None
            factor = scales.factor[some]
            weight = scales.log_weight[some] + lift[active] - fall[active] / factor**2
            sd = np.minimum(least[active] * factor, LARGEST_SD)
            terms = kernel(centre[None, active], sd) + weight
            top = np.maximum(terms.max(axis=0), -1e300)
            with np.errstate(divide="ignore"):  # NumPy would sum a lone column in another order
                total[active] = np.logaddexp(total[active], top + np.log(sum(np.exp(terms - top))))
        return total.reshape(shape)


def _nonexchangeable(kernel: Kernel, known: Known) -> Floats:
    with np.errstate(divide="ignore"):
        log_share = np.log1p(-known.weight)[:, None]
    return log_share + kernel(known.nex_mean[:, None], known.nex_sd[:, None])
