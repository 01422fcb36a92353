"""Events over an exposure, on the log scale."""

import math
from collections.abc import Iterator

import numpy as np

from loboo_stan.endpoints.base import Endpoint, Wording
from loboo_stan.endpoints.counts import count_faults
from loboo_stan.numerics.arrays import Floats


class Poisson(Endpoint):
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
    discrete = True

    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        yield from count_faults("events", outcome)
        if size != 0 and not 1e-50 <= size <= 1e50:
            yield "exposure", f"the exposure is {size:g}.", "Give 0, or 1e-50 to 1e50."
        elif size == 0 and outcome > 0:
            yield "exposure", f"{outcome:.15g} events have no exposure.", "Correct the row."

    def disguises(self, outcome: Floats, size: Floats) -> dict[str, Floats]:
        return {"the outcome": outcome, "the rate": outcome / np.where(size > 0, size, np.nan)}
