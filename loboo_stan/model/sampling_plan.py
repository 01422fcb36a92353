"""The distribution of the checked outcome, given a basket's effect `theta`."""

from dataclasses import dataclass

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.numerics.arrays import Floats


@dataclass(frozen=True)
class FixedSize:
    """Of some baskets whose sizes do not depend on their outcomes, along `theta`'s last axis."""

    endpoint: Endpoint
    size: Floats
    offset: Floats

    def mean_outcome(self, theta: Floats) -> Floats:
        return self.endpoint.inverse_link(self.offset + theta)

    def effect(self, mean_outcome: Floats) -> Floats:
        return self.endpoint.link(mean_outcome) - self.offset

    def resolution(self, theta: Floats) -> Floats:
        """One over the squared length on which the distribution changes near `theta`."""
        return self.endpoint.resolution(self.size, self.offset + theta)

    def draw(self, rng: np.random.Generator, eta: Floats) -> Floats:
        """Outcomes, from whole values on the link scale."""
        return self.endpoint.simulate(rng, self.size, eta)

    def log_tail(self, outcome: Floats, mean: Floats, sd: Floats, upper: bool) -> Floats:
        """log P(Y >= outcome) if `upper`, else log P(Y <= outcome), with `theta` integrated out
        over normal distributions, one row of them a basket."""
        size, offset = self.size[:, None], self.offset[:, None]
        return self.endpoint.log_tail(outcome[:, None], size, offset + mean, sd, upper)
