"""What the count endpoints share: probabilities with the basket's own effect integrated out.

A count is at most y exactly when `eta` lies below a random switch point. Integrating over that
point, in place of `eta`, stays smooth however wide the distribution of `eta` is.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from loboo_stan.endpoints.base import Endpoint, Values
from loboo_stan.endpoints.integrands import Curve, TimesNormal, TimesProbit
from loboo_stan.numerics.arrays import Bools, Floats, Ints

LARGEST_COUNT = 1e12
NEGLIGIBLE_SD = 1e-9
WIDEST_ONE_SIDED_SD = 3.5
AT_ONCE = 32_768
_TAIL_Z = np.arange(-6.0, 6.1, 0.8)[:, None]
_TAIL_STEP = 0.8 / np.sqrt(2 * np.pi)

Kernel = Callable[[Floats, Floats, Ints, Floats, Floats], Floats]
Split = Callable[[Ints, Floats], Floats]
"""From each point's basket number and `eta` to a probability."""


def count_faults(role: str, value: float) -> Iterator[tuple[str, str, str]]:
    if value < 0 or value != int(value):
        yield role, f"{value:.15g} is not a count.", "Give a whole number, 0 or more."
    elif value > LARGEST_COUNT:
        yield role, f"{value:.15g} is above the limit of 1e12.", "Use the normal endpoint."


def _negligible(sd: Floats, mean: Floats) -> Bools:
    return sd < NEGLIGIBLE_SD * np.maximum(np.abs(mean), 1.0)


def _in_blocks(kernel: Kernel, outcome: Values, size: Values, mean: Floats, sd: Floats) -> Floats:
    """Flatten the broadcast; the kernel gets each basket once, and each point's basket number."""
    outcomes, sizes = np.broadcast_arrays(np.atleast_1d(outcome), np.atleast_1d(size))
    numbers = np.arange(outcomes.size).reshape(outcomes.shape)
    shape = np.broadcast_shapes(numbers.shape, mean.shape, sd.shape)
    basket, mean, sd = (np.broadcast_to(a, shape).ravel() for a in (numbers, mean, sd))
    baskets = outcomes.ravel().astype(float), sizes.ravel().astype(float)
    result = np.empty(len(mean))
    for first in range(0, len(mean), AT_ONCE):
        some = slice(first, first + AT_ONCE)
        result[some] = kernel(*baskets, basket[some], mean[some], sd[some])
    return result.reshape(shape)


class CountEndpoint(Endpoint):
    discrete = True

    @abstractmethod
    def largest(self, size: Values) -> Values:
        """The largest possible count."""

    @abstractmethod
    def curve(self, outcome: Floats, size: Floats) -> Curve: ...

    @abstractmethod
    def switch_count(self, outcome: Floats, size: Floats) -> tuple[Floats, Floats, Floats]:
        """The `eta` at which the count passes `outcome` has, as its density, the likelihood of
        another outcome and size, times a factor. These two, and the factor's log."""

    @abstractmethod
    def split(self, outcome: Floats, size: Floats, above: bool) -> Split:
        """P(Y > outcome) or P(Y <= outcome), for outcomes below the largest."""

    def typical_count(self, size: float, eta: Floats) -> Floats:
        return size * self.inverse_link(eta)

    def switch_point(self, outcome: Floats, size: Floats) -> tuple[Curve, Floats]:
        outcome, size, log_factor = self.switch_count(outcome, size)
        return self.curve(outcome, size), log_factor

    def resolution(self, size: Values, eta: Floats) -> Floats:
        return self.slopes(0.0, size, eta)[1] + 1.0

    def two_sided(self, outcome: Floats, size: Floats) -> Bools:
        return (outcome > 0) & (outcome < self.largest(size))

    def log_likelihood(self, outcome: Values, size: Values, eta: Floats) -> Floats:
        return self.curve(*np.broadcast_arrays(np.atleast_1d(outcome), size)).log(eta)

    def log_marginal(self, outcome: Values, size: Values, mean: Floats, sd: Floats) -> Floats:
        return _in_blocks(self._log_marginal, outcome, size, mean, sd)

    def log_tail(
        self, outcome: Values, size: Values, mean: Floats, sd: Floats, upper: bool
    ) -> Floats:
        def kernel(y: Floats, n: Floats, basket: Ints, mean: Floats, sd: Floats) -> Floats:
            # A quantile can lie so far out that counting noise is below a double's precision.
            shrink = np.maximum(y / (10 * LARGEST_COUNT), 1.0)
            split, n = y / shrink - upper, n / shrink
            result = np.where((split < 0) == upper, 0.0, -np.inf)[basket]
            proper = (split >= 0) & (split < self.largest(n))
            if (some := proper[basket]).any():
                split, n = np.where(proper, split, 0.0), np.where(proper, n, 1.0)
                result[some] = self._log_split(split, n, basket[some], mean[some], sd[some], upper)
            return result

        return _in_blocks(kernel, outcome, size, mean, sd)

    def log_tail_at(self, outcome: float, size: float, eta: Floats, upper: bool) -> Floats:
        split = self.split(np.array([outcome - upper]), np.array([size]), upper)
        with np.errstate(divide="ignore"):
            return np.log(split(np.zeros(1, dtype=int), eta))

    def _log_marginal(self, y: Floats, n: Floats, basket: Ints, mean: Floats, sd: Floats) -> Floats:
        curves, result = self.curve(y, n), np.zeros(len(mean))
        informative = (n > 0)[basket]
        sharp = _negligible(sd, mean)
        wide = ~sharp & (sd > WIDEST_ONE_SIDED_SD) & ~self.two_sided(y, n)[basket] & informative
        if len(at := np.flatnonzero(sharp & informative)):
            result[at] = curves.take(basket[at]).log(mean[at])
        if len(at := np.flatnonzero(informative & ~sharp & ~wide)):
            integrand = TimesNormal(curves.take(basket[at]), mean[at], sd[at] ** -2.0)
            result[at] = integrand.log_expectation()
        if len(at := np.flatnonzero(wide)):  # the smallest or largest count is its own tail
            # The others get a count of 0, as a control arm's curves are costly.
            below = np.where(self.two_sided(y, n), 0.0, np.maximum(y - 1, 0))
            switch, log_factor = self.switch_point(below, np.where(n > 0, n, 1.0))
            curve, rate = switch.take(basket[at]), np.where(y > 0, -1, 1)[basket[at]] / sd[at]
            mode, _ = TimesNormal(curve, mean[at], rate * rate).mode()
            result[at] = TimesProbit(curve, mean[at], rate).log_integral(mode)
            result[at] += log_factor[basket[at]]
        return result

    def _log_split(
        self, y: Floats, n: Floats, basket: Ints, mean: Floats, sd: Floats, above: bool
    ) -> Floats:
        if not sd.any():
            with np.errstate(divide="ignore"):
                return np.log(self.split(y, n, above)(basket, mean))
        switch, log_factor = self.switch_point(y, n)
        sd = np.maximum(sd, NEGLIGIBLE_SD / 2)
        precision = sd**-2.0
        mode, curvature = TimesNormal(switch.take(basket), mean, precision).mode()
        result = np.empty(len(mean))
        sharp = _negligible(sd, mean)
        wide = ~sharp & ((sd > 1) | (curvature > 2 * precision))
        if len(at := np.flatnonzero(wide)):
            rate = (-1 if above else 1) / sd[at]
            integrand = TimesProbit(switch.take(basket[at]), mean[at], rate)
            result[at] = integrand.log_integral(mode[at]) + log_factor[basket[at]]
        with np.errstate(divide="ignore"):
            if len(at := np.flatnonzero(sharp)):
                result[at] = np.log(self.split(y, n, above)(basket[at], mean[at]))
            if len(at := np.flatnonzero(~sharp & ~wide)):
                shift = (mode[at] - mean[at]) / sd[at]
                z = _TAIL_Z + (np.maximum(shift, 0) if above else np.minimum(shift, 0))
                tails = self.split(y, n, above)(basket[at], mean[at] + sd[at] * z)
                result[at] = np.log((tails * np.exp(-0.5 * z * z)).sum(axis=0) * _TAIL_STEP)
        return np.minimum(result, 0.0)


class SingleArm(CountEndpoint):
    @abstractmethod
    def split_at(self, outcome: Values, size: Values, eta: Floats, above: bool) -> Floats: ...

    def split(self, outcome: Floats, size: Floats, above: bool) -> Split:
        return lambda basket, eta: self.split_at(outcome[basket], size[basket], eta, above)
