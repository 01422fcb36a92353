"""A basket's own data, as a function of its one effect `theta`."""

from dataclasses import dataclass

from loboo_stan.endpoints import Endpoint
from loboo_stan.numerics.arrays import Bools, Floats


@dataclass(frozen=True)
class Likelihood:
    """Of some baskets, which run along the last axis of `theta`."""

    endpoint: Endpoint
    outcome: Floats
    size: Floats
    offset: Floats

    @property
    def own_estimate(self) -> Floats:
        """A finite, rough `theta` from each basket alone."""
        return self.endpoint.own_eta(self.outcome, self.size) - self.offset

    @property
    def two_sided(self) -> Bools:
        """Whether it falls to 0 at both ends."""
        return self.endpoint.two_sided(self.outcome, self.size)

    @property
    def log_ceiling(self) -> Floats:
        """About its highest value. A count of 0 is half a unit below that at its own estimate."""
        return self.log(self.own_estimate) + 0.5

    def log(self, theta: Floats) -> Floats:
        return self.endpoint.log_likelihood(self.outcome, self.size, self.offset + theta)

    def slopes(self, theta: Floats) -> tuple[Floats, Floats]:
        """The score, and the information."""
        return self.endpoint.slopes(self.outcome, self.size, self.offset + theta)

    def resolution(self, theta: Floats) -> Floats:
        """One over the squared length on which it changes near `theta`."""
        return self.endpoint.resolution_given(self.outcome, self.size, self.offset + theta)

    def log_marginal(self, mean: Floats, sd: Floats) -> Floats:
        """With `theta` integrated out over normal distributions, one row of them a basket."""
        outcome, size, offset = self.outcome[:, None], self.size[:, None], self.offset[:, None]
        return self.endpoint.log_marginal(outcome, size, offset + mean, sd)
