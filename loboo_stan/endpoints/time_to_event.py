"""Time at risk until a number of events, under a constant hazard exp(`eta`).

The time is Gamma(events, hazard), which is the Poisson likelihood with its two numbers exchanged.
With no event it is censored: all that is known is that the first would have come later.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from loboo_stan.endpoints.base import Endpoint, Values, Wording
from loboo_stan.endpoints.counts import count_faults
from loboo_stan.endpoints.integrands import Curve
from loboo_stan.endpoints.poisson import Poisson
from loboo_stan.numerics.arrays import Bools, Floats

LOG_2 = math.log(2)
_POISSON = Poisson()


def _log_jacobian(time: Values, events: Values) -> Floats:
    """Turns the probability of the events into the density of the time."""
    return np.log(np.maximum(events, 1) / np.where(np.greater(events, 0), time, 1.0))


class TimeToEvent(Endpoint):
    name = "time_to_event"
    wording = Wording(
        outcome="time at risk",
        size="events",
        mean="median survival",
        link="log hazard",
        likelihood="y_j ~ Gamma(events_j, ln 2 / m_j)",
        size_caveat="The hazard is taken to be constant, and the number of events as known. That "
        "is exact without censoring and close otherwise, and each prediction is conditional on it.",
        own_interval="chi-squared",
    )
    outcome_role, size_role = "time", "events"
    mean_name = "median"
    patient_summary = "times"
    mean_range = (0.0, math.inf)
    discrete = False
    growth = "exponential"
    rising = False
    whole_size = True
    log_axis = True

    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        yield from count_faults("events", size)
        if outcome != 0 and not 1e-50 <= outcome <= 1e50:
            yield "time", f"the time at risk is {outcome:g}.", "Give 0, or 1e-50 to 1e50."
        elif outcome == 0 and size > 0:
            yield "time", f"{size:.15g} events have no time at risk.", "Correct the row."

    def disguises(self, outcome: Floats, size: Floats) -> dict[str, Floats]:
        mean = outcome / np.where(size > 0, size, np.nan)
        rates = {"the mean time": mean, "the median time": LOG_2 * mean, "the hazard": 1 / mean}
        return {"the outcome": outcome} | rates

    def link(self, mean: Values) -> Floats:
        return np.log(LOG_2 / np.asarray(mean))

    def inverse_link(self, eta: Values) -> Floats:
        return LOG_2 * _POISSON.inverse_link(np.negative(eta))

    def simulate(self, rng: np.random.Generator, size: Floats, eta: Floats) -> Floats:
        return rng.standard_gamma(size + 0 * eta) * np.exp(-np.clip(eta, -100, 100))

    def unborrowed(self, outcome: float, size: float, level: float) -> tuple[float, float, float]:
        if not size:
            return math.inf, LOG_2 * outcome / -math.log((1 - level) / 2), math.inf
        events = special.gammaincinv(size, [(1 + level) / 2, (1 - level) / 2])
        return LOG_2 * outcome / size, LOG_2 * outcome / events[0], LOG_2 * outcome / events[1]

    def own_eta(self, outcome: Values, size: Values) -> Floats:
        return _POISSON.own_eta(size, outcome)

    def slopes(self, outcome: Values, size: Values, eta: Floats) -> tuple[Floats, Floats]:
        return _POISSON.slopes(size, outcome, eta)

    def resolution(self, size: Values, eta: Floats) -> Floats:
        return size + 1.5 * np.ones_like(eta)

    def resolution_given(self, outcome: Values, size: Values, eta: Floats) -> Floats:
        return _POISSON.resolution(outcome, eta)

    def censored(self, size: float) -> bool:
        return size == 0

    def decay(self, outcome: Floats, size: Floats) -> Floats:
        return size

    def two_sided(self, outcome: Floats, size: Floats) -> Bools:
        return size > 0

    def curve(self, outcome: Floats, size: Floats) -> Curve:
        return _POISSON.curve(size, outcome)

    def log_likelihood(self, outcome: Values, size: Values, eta: Floats) -> Floats:
        return _POISSON.log_likelihood(size, outcome, eta) + _log_jacobian(outcome, size)

    def log_marginal(self, outcome: Values, size: Values, mean: Floats, sd: Floats) -> Floats:
        return _POISSON.log_marginal(size, outcome, mean, sd) + _log_jacobian(outcome, size)

    def log_tail(
        self, outcome: Values, size: Values, mean: Floats, sd: Floats, upper: bool
    ) -> Floats:
        """The last event comes after a time exactly when fewer have come by then."""
        return _POISSON.log_tail(np.maximum(size, 1) - upper, outcome, mean, sd, not upper)

    def mean_moments(self, mean: Floats, sd: Floats, log_root: Floats) -> tuple[Floats, Floats]:
        return _POISSON.mean_moments(math.log(LOG_2) - mean, sd, log_root)

    def outcome_moments(self, size: float, mean: float, variance: float) -> tuple[float, float]:
        return size / LOG_2, size * (mean * mean + variance) / LOG_2**2
