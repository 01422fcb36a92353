"""Responders out of a number of patients, on the logit scale."""

from collections.abc import Iterator

import numpy as np

from loboo_stan.endpoints.base import Endpoint, Wording
from loboo_stan.endpoints.counts import count_faults
from loboo_stan.numerics.arrays import Floats


class Binomial(Endpoint):
    name = "binomial"
    wording = Wording(
        outcome="responders",
        size="patients",
        mean="response rate",
        link="logit",
        likelihood="y_j ~ Binomial(n_j, m_j)",
    )
    outcome_role, size_role = "events", "n"
    patient_summary = "responders"
    mean_range = (0.0, 1.0)
    discrete = True

    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        yield from count_faults("events", outcome)
        yield from count_faults("n", size)
        if outcome > size >= 0:
            problem = f"{outcome:.15g} events exceed {size:.15g} patients."
            yield "events", problem, "Correct the row, or see whether the columns are swapped."

    def disguises(self, outcome: Floats, size: Floats) -> dict[str, Floats]:
        rate = outcome / np.where(size > 0, size, np.nan)
        return {"the outcome": outcome, "the rate": rate, "the non-responders": size - outcome}
