"""What an endpoint must supply."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from loboo_stan.numerics.arrays import Bools, Floats

Values = Floats | float
Growth = Literal["bounded", "linear", "exponential"]


@dataclass(frozen=True)
class Wording:
    """How plans and reports speak of an endpoint."""

    outcome: str
    size: str
    mean: str
    link: str
    likelihood: str
    size_caveat: str = ""
    own_interval: str = "exact"
    """The kind of confidence interval that a basket has by itself."""


class Endpoint(ABC):
    """A likelihood for one basket's outcome, given its size and its value `eta` on the link scale.

    Methods that take `mean` and `sd` integrate `eta` out over that normal distribution.
    """

    name: str
    wording: Wording
    outcome_role: str
    size_role: str
    control_roles: tuple[str, ...] = ()
    """Of a control arm's outcome and size."""
    mean_name: str = "rate"
    """Of the mean outcome, in the Stan program."""
    size_alternatives: tuple[tuple[str, ...], ...] = ()
    """Other sets of columns from which the size can be worked out."""
    patient_summary: Literal["responders", "mean", "events", "times"]
    mean_range: tuple[float, float]
    """The open interval in which a mean outcome, such as a reference or a threshold, must lie."""
    discrete: bool
    counts_responders: bool = False
    """In a single arm, so that a rule can be a count and all outcomes can be listed."""
    whole_size: bool = False
    additive: bool = True
    """Outcomes and sizes are totals, which grow as patients accrue."""
    conjugate: bool = False
    """The likelihood is exactly normal in `eta`."""
    growth: Growth
    """How the mean outcome grows with `eta`, which decides whether its moments exist."""
    rising: bool = True
    """The mean outcome rises with `eta`."""
    log_axis: bool = False
    """The mean outcome is a ratio or a time, which figures show on a log axis."""
    logged_outcome: bool = False
    """The outcome is the log of a ratio, which reports show as that ratio."""

    @property
    def program(self) -> str:
        """The name of its Stan program."""
        return f"{self.name}_arms" if self.control_roles else self.name

    @property
    def of_outcome(self) -> "Endpoint":
        """The endpoint whose mean outcome the checked outcome grows with."""
        return self

    def given(self, control: Floats) -> Self:
        """For baskets with these control arms, as `Known.control` has them."""
        return self

    def censored(self, size: float) -> bool:
        """Whether an outcome of this size is only a lower bound."""
        return False

    def called(self, name: str) -> Self:
        named = copy(self)
        named.wording = replace(self.wording, mean=name)
        return named

    @abstractmethod
    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        """(column role, problem, remedy) for each rule that a row of finite numbers breaks."""

    def disguises(self, outcome: Floats, size: Floats) -> dict[str, Floats]:
        """Columns that would give the outcome away, by description."""
        return {"the outcome": outcome}

    @abstractmethod
    def link(self, mean: Values) -> Floats: ...

    @abstractmethod
    def inverse_link(self, eta: Values) -> Floats: ...

    def on_error_scale(self, eta: Floats) -> Floats:
        """The mean outcome as its bias is measured: a ratio or a time by its log."""
        if not self.log_axis:
            return self.inverse_link(eta)
        return np.log(self.inverse_link(0.0)) + (eta if self.rising else -eta)

    @abstractmethod
    def simulate(self, rng: np.random.Generator, size: Floats, eta: Floats) -> Floats: ...

    @abstractmethod
    def unborrowed(self, outcome: float, size: float, level: float) -> tuple[float, float, float]:
        """A basket's own estimate of its mean outcome, and its confidence interval. What is
        unbounded or undefined is not finite."""

    @abstractmethod
    def own_eta(self, outcome: Values, size: Values) -> Floats:
        """A finite, rough estimate of `eta` from the basket alone."""

    @abstractmethod
    def slopes(self, outcome: Values, size: Values, eta: Floats) -> tuple[Floats, Floats]:
        """The log likelihood's derivative in `eta`, and the information."""

    @abstractmethod
    def resolution(self, size: Values, eta: Floats) -> Floats:
        """One over the squared length on which any outcome's likelihood bends near `eta`."""

    def resolution_given(self, outcome: Values, size: Values, eta: Floats) -> Floats:
        """The same for one outcome's likelihood."""
        return self.resolution(size, eta)

    def decay(self, outcome: Floats, size: Floats) -> Floats:
        """The power of the mean outcome at which the likelihood falls, as that grows."""
        return np.where(size > 0, np.inf, 0.0)

    @abstractmethod
    def two_sided(self, outcome: Floats, size: Floats) -> Bools:
        """Whether the likelihood falls to 0 at both ends."""

    @abstractmethod
    def log_likelihood(self, outcome: Values, size: Values, eta: Floats) -> Floats: ...

    @abstractmethod
    def log_marginal(self, outcome: Values, size: Values, mean: Floats, sd: Floats) -> Floats:
        """Log probability, or density, of the outcome."""

    @abstractmethod
    def log_tail(
        self, outcome: Values, size: Values, mean: Floats, sd: Floats, upper: bool
    ) -> Floats:
        """log P(Y >= outcome) if `upper`, else log P(Y <= outcome)."""

    def log_tail_at(self, outcome: float, size: float, eta: Floats, upper: bool) -> Floats:
        """The same given `eta`, for the smaller tail of a basket with patients."""
        return self.log_tail(outcome, size, eta, np.zeros(1), upper)

    @abstractmethod
    def mean_moments(self, mean: Floats, sd: Floats, log_root: Floats) -> tuple[Floats, Floats]:
        """Mean and sd of the mean outcome, each times exp(`log_root`).

        The factor, the root of a point's weight, comes first so that a vast moment at a point of
        tiny weight does not overflow.
        """

    @abstractmethod
    def outcome_moments(self, size: float, mean: float, variance: float) -> tuple[float, float]:
        """From the mean outcome's mean and variance: the factor that turns it into the expected
        outcome, and the expected sampling variance."""
