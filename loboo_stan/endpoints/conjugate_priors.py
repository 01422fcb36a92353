"""Each endpoint's conjugate family of priors, and the unit in which a prior's worth is counted.

A member has two parameters, `a` and `b`, as RBesT orders them. Functions take `eta`, on the link
scale, where no tail is lost to rounding.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from loboo_stan.endpoints.base import Endpoint
from loboo_stan.endpoints.binomial import Binomial
from loboo_stan.endpoints.normal import Normal
from loboo_stan.endpoints.poisson import Poisson
from loboo_stan.endpoints.time_to_event import TimeToEvent
from loboo_stan.numerics.arrays import Floats, normal_log_density

Derivatives = tuple[Floats, Floats, Floats]
"""A function of `eta`, with its first two derivatives."""


def _exp(eta: Floats) -> Floats:
    return np.exp(np.clip(eta, -300.0, 300.0))


class Conjugate(ABC):
    family: str
    likelihood: str
    """As RBesT names it."""
    patient_sd: float | None = None
    variable: Endpoint
    """Moments are matched on the scale of this endpoint's mean outcome."""
    unit: str | None
    """What a sample size counts. None if nothing says how much one patient tells."""
    steady: bool
    """One unit tells as much at any `eta`. Otherwise it tells exponentially little far out."""

    @abstractmethod
    def unit_variance(self, eta: Floats) -> Derivatives:
        """One over the Fisher information of one unit about `eta`."""

    @abstractmethod
    def matched_size(self, mean: float, variance: float) -> tuple[float, float]:
        """The sample size of the member with these moments, and its derivative in the mean."""

    @abstractmethod
    def peak(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """The mode of a member's density of `eta`, and its width there."""

    @abstractmethod
    def with_peak(self, mode: Floats, width: Floats) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def vague(self, centre: float) -> tuple[float, float]:
        """The member that makes a prior robust, given the `eta` at which that one peaks."""

    @abstractmethod
    def cdf(self, eta: Floats, a: Floats, b: Floats) -> Floats: ...

    @abstractmethod
    def log_density(self, eta: Floats, a: Floats, b: Floats) -> Derivatives:
        """Of `eta`."""


class Beta(Conjugate):
    family, likelihood, variable = "beta", "binomial", Binomial()
    unit, steady = "patients", False

    def unit_variance(self, eta: Floats) -> Derivatives:
        odds, against = _exp(eta), _exp(-eta)
        return 2 + odds + against, odds - against, odds + against

    def matched_size(self, mean: float, variance: float) -> tuple[float, float]:
        return max(mean * (1 - mean) / variance - 1, 0.0), (1 - 2 * mean) / variance

    def peak(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        return np.log(a / b), np.sqrt(1 / a + 1 / b)

    def with_peak(self, mode: Floats, width: Floats) -> tuple[Floats, Floats]:
        return (1 + _exp(mode)) / width**2, (1 + _exp(-mode)) / width**2

    def vague(self, centre: float) -> tuple[float, float]:
        return 1.0, 1.0

    def cdf(self, eta: Floats, a: Floats, b: Floats) -> Floats:
        low = eta < 0
        tail = special.betainc(np.where(low, a, b), np.where(low, b, a), special.expit(-abs(eta)))
        return np.where(low, tail, 1 - tail)

    def log_density(self, eta: Floats, a: Floats, b: Floats) -> Derivatives:
        log = a * special.log_expit(eta) + b * special.log_expit(-eta) - special.betaln(a, b)
        return log, a - (a + b) * special.expit(eta), -(a + b) / self.unit_variance(eta)[0]


class Gamma(Conjugate):
    """Of an event rate, with shape `a` and rate `b`."""

    family, likelihood = "gamma", "poisson"
    variable: Endpoint = Poisson()
    unit, steady = "units of exposure", False

    def unit_variance(self, eta: Floats) -> Derivatives:
        return _exp(-eta), -_exp(-eta), _exp(-eta)

    def matched_size(self, mean: float, variance: float) -> tuple[float, float]:
        return mean / variance, 1 / variance

    def peak(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        return np.log(a / b), a**-0.5

    def with_peak(self, mode: Floats, width: Floats) -> tuple[Floats, Floats]:
        return width**-2.0, _exp(-mode) / width**2

    def vague(self, centre: float) -> tuple[float, float]:
        """Worth one event, since one unit of exposure may be a day or a thousand years."""
        return 1.0, float(_exp(np.array(-centre)))

    def cdf(self, eta: Floats, a: Floats, b: Floats) -> Floats:
        return special.gammainc(a, b * _exp(eta))

    def log_density(self, eta: Floats, a: Floats, b: Floats) -> Derivatives:
        expected = b * _exp(eta)
        return a * (np.log(b) + eta) - expected - special.gammaln(a), a - expected, -expected


class HazardGamma(Gamma):
    """Its moments are those of the log hazard, as the hazard's own are ruled by the far tail."""

    likelihood, variable, unit, steady = "exp", Normal(), "events", True

    def unit_variance(self, eta: Floats) -> Derivatives:
        return np.ones_like(eta), 0 * eta, 0 * eta

    def matched_size(self, mean: float, variance: float) -> tuple[float, float]:
        return 1 / variance, 0.0


class Gaussian(Conjugate):
    """Of `eta` itself, with mean `a` and standard deviation `b`."""

    family, likelihood, variable, steady = "normal", "normal", Normal(), True

    def __init__(self, patient_sd: float | None) -> None:
        self.patient_sd, self._sd = patient_sd, patient_sd or np.nan
        self.unit = None if patient_sd is None else "patients"

    def unit_variance(self, eta: Floats) -> Derivatives:
        return np.full_like(eta, self._sd**2), 0 * eta, 0 * eta

    def matched_size(self, mean: float, variance: float) -> tuple[float, float]:
        return self._sd**2 / variance, 0.0

    def peak(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        return a, b

    def with_peak(self, mode: Floats, width: Floats) -> tuple[Floats, Floats]:
        return mode, width

    def vague(self, centre: float) -> tuple[float, float]:
        return centre, self._sd

    def cdf(self, eta: Floats, a: Floats, b: Floats) -> Floats:
        return special.ndtr((eta - a) / b)

    def log_density(self, eta: Floats, a: Floats, b: Floats) -> Derivatives:
        return normal_log_density(eta, a, b), (a - eta) / b**2, -np.ones_like(eta) / b**2


_OF_ONE_ARM = {Binomial.name: Beta(), Poisson.name: Gamma(), TimeToEvent.name: HazardGamma()}


def conjugate_of(endpoint: Endpoint, patient_sd: float | None) -> Conjugate:
    """An estimate, or a contrast between arms, has a normal prior on the link scale."""
    if endpoint.control_roles or endpoint.name not in _OF_ONE_ARM:
        return Gaussian(patient_sd)
    return _OF_ONE_ARM[endpoint.name]
