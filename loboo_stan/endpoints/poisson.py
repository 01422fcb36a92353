"""Events over an exposure, on the log scale."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from loboo_stan.endpoints.base import Values, Wording
from loboo_stan.endpoints.counts import SingleArm, count_faults
from loboo_stan.endpoints.integrands import Curve, FormulaCurve, stirling_remainder
from loboo_stan.endpoints.log_link import LARGEST_EXPONENT, LogLink
from loboo_stan.numerics import elementary
from loboo_stan.numerics.arrays import Floats


class PoissonCurve(FormulaCurve):
    @staticmethod
    def tabulate(events: Floats, exposure: Floats) -> Floats:
        some = np.maximum(events, 1.0)
        at_peak = -stirling_remainder(some) - 0.5 * np.log(2 * np.pi * some)
        anchor = np.log(some / np.where(exposure > 0, exposure, 1.0))
        expected = some * (exposure > 0)
        return np.stack([anchor, np.where(events > 0, at_peak, -expected), events, expected])

    def log(self, x: Floats) -> Floats:
        anchor, level, events, expected = self.table
        shift = np.minimum(x - anchor, LARGEST_EXPONENT)
        cumulant = elementary.expm1(shift, expected)
        cumulant *= expected
        shift *= events
        shift -= cumulant
        shift += level
        return shift

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        anchor, _, events, expected = self.table
        mean = expected * np.exp(np.minimum(x - anchor, LARGEST_EXPONENT))
        return events - mean, mean


class Poisson(LogLink, SingleArm):
    name = "poisson"
    wording = Wording(
        outcome="events",
        size="exposure",
        mean="event rate",
        link="log",
        likelihood="y_j ~ Poisson(exposure_j · m_j)",
        size_caveat="An exposure can itself depend on outcomes, as when follow-up ends at an "
        "event. Each prediction is conditional on it.",
    )
    outcome_role, size_role = "events", "exposure"
    patient_summary = "events"
    mean_range = (0.0, math.inf)
    growth = "exponential"

    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        yield from count_faults("events", outcome)
        if size != 0 and not 1e-50 <= size <= 1e50:
            yield "exposure", f"the exposure is {size:g}.", "Give 0, or 1e-50 to 1e50."
        elif size == 0 and outcome > 0:
            yield "exposure", f"{outcome:.15g} events have no exposure.", "Correct the row."

    def disguises(self, outcome: Floats, size: Floats) -> dict[str, Floats]:
        return {"the outcome": outcome, "the rate": outcome / np.where(size > 0, size, np.nan)}

    def simulate(self, rng: np.random.Generator, size: Floats, eta: Floats) -> Floats:
        expected = size * self.inverse_link(eta)
        counts = rng.poisson(np.minimum(expected, 1e18)).astype(float)  # NumPy's own limit
        return np.where(expected > 1e18, expected, counts)

    def unborrowed(self, outcome: float, size: float, level: float) -> tuple[float, float, float]:
        lower = special.gammaincinv(outcome, (1 - level) / 2) if outcome else 0.0
        return (
            outcome / size,
            lower / size,
            special.gammaincinv(outcome + 1, (1 + level) / 2) / size,
        )

    def own_eta(self, outcome: Values, size: Values) -> Floats:
        return np.log((outcome + 0.5) / np.where(np.greater(size, 0), size, 1.0))

    def slopes(self, outcome: Values, size: Values, eta: Floats) -> tuple[Floats, Floats]:
        expected = size * self.inverse_link(eta)
        return outcome - expected, expected

    def largest(self, size: Values) -> Values:
        return np.where(np.greater(size, 0), np.inf, 0.0)

    def curve(self, outcome: Floats, size: Floats) -> Curve:
        return PoissonCurve.of(outcome, size)

    def switch_count(self, outcome: Floats, size: Floats) -> tuple[Floats, Floats, Floats]:
        return outcome + 1, size, np.log(outcome + 1)

    def split_at(self, outcome: Values, size: Values, eta: Floats, above: bool) -> Floats:
        gamma_tail = special.gammainc if above else special.gammaincc
        return gamma_tail(outcome + 1, size * self.inverse_link(eta))

    def outcome_moments(self, size: float, mean: float, variance: float) -> tuple[float, float]:
        return size, size * mean
