"""The distribution of the checked outcome, given a basket's effect `theta`."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from loboo_stan.endpoints import Endpoint
from loboo_stan.folds.looks import Bound, Looks
from loboo_stan.numerics.arrays import Floats, Ints


@dataclass(frozen=True)
class FixedSize:
    """Of some baskets whose sizes do not depend on their outcomes, along `theta`'s last axis."""

    endpoint: Endpoint
    size: Floats
    offset: Floats

    def effect(self, mean_outcome: Floats) -> Floats:
        return self.endpoint.link(mean_outcome) - self.offset

    def log_tail(self, outcome: Floats, mean: Floats, sd: Floats, upper: bool) -> Floats:
        """log P(Y >= outcome) if `upper`, else log P(Y <= outcome), with `theta` integrated out
        over normal distributions, one row of them a basket."""
        size, offset = self.size[:, None], self.offset[:, None]
        return self.endpoint.log_tail(outcome[:, None], size, offset + mean, sd, upper)


@dataclass(frozen=True, eq=False)
class WithLooks:
    """Of one binomial basket that may stop early: every outcome that its looks allow.

    They are in stage-wise order: stops with few responders from the first look to the last, the
    complete basket's counts, then stops with many responders from the last look to the first.
    """

    responders: Ints
    size: Ints
    look: Ints
    """From 0. A complete basket has the number of looks."""
    log_paths: Floats
    """log c(y), where c(y) counts the orders of patients that end so."""

    @staticmethod
    @lru_cache(maxsize=256)
    def of(looks: Looks) -> "WithLooks":
        paths = np.ones(1)  # by responders so far; below 2**999, so they fit a float
        low: list[tuple[int, int, int, float]] = []
        high: list[tuple[int, int, int, float]] = []
        end = Bound(looks.size, looks.size, looks.size + 1)
        for k, bound in enumerate((*looks.bounds, end)):
            more = bound.size + 1 - len(paths)
            paths = np.convolve(paths, special.binom(more, np.arange(more + 1)))
            reached = [(y, bound.size, k, c) for y, c in enumerate(paths.tolist()) if c]
            low += [each for each in reached if each[0] <= bound.low]
            high[:0] = [each for each in reached if each[0] >= max(bound.high, bound.low + 1)]
            paths[: bound.low + 1] = paths[bound.high :] = 0.0
        responders, size, look, counts = map(np.array, zip(*low, *high, strict=True))
        return WithLooks(responders, size, look, np.log(counts))

    def __len__(self) -> int:
        return len(self.size)

    def rank(self, responders: float, size: float) -> int | None:
        """The outcome's place in the order, or None if the looks cannot give it."""
        found = np.flatnonzero((self.responders == responders) & (self.size == size))
        return int(found[0]) if len(found) else None

    @cached_property
    def log_share(self) -> Floats:
        """Each outcome's probability over that of the same count at a fixed size."""
        return np.minimum(self.log_paths - _log_choose(self.size, self.responders), 0.0)

    @cached_property
    def given_total(self) -> Floats:
        """P(outcome | responders had the basket run to the largest size), one column an outcome.

        It is free of `theta`, so it turns a fixed-size prediction into one under the looks.
        """
        largest = self.size.max()
        total = np.arange(largest + 1)[:, None]
        later = _log_choose(largest - self.size, total - self.responders)
        return np.exp(self.log_paths + later - _log_choose(largest, total))

    def log_probabilities(self, eta: Floats) -> Floats:
        """Given whole values on the link scale; the outcomes run along a new last axis."""
        eta, others = eta[..., None], self.size - self.responders
        log_one = self.responders * special.log_expit(eta) + others * special.log_expit(-eta)
        return self.log_paths + log_one

    def log_tail_at(self, rank: int, eta: Floats, upper: bool) -> Floats:
        """Of the outcome and all those after it if `upper`, else all those before it."""
        tail = slice(rank, None) if upper else slice(rank + 1)
        return special.logsumexp(self.log_probabilities(eta)[..., tail], axis=-1)


def _log_choose(n: Ints, k: Ints) -> Floats:
    """-inf where k is below 0 or above n."""
    return special.gammaln(n + 1.0) - special.gammaln(k + 1.0) - special.gammaln(n - k + 1.0)
