"""An estimate with a known standard error."""

import math
from collections.abc import Iterator

from loboo_stan.endpoints.base import Endpoint, Wording

LARGEST_MAGNITUDE = 1e50


class Normal(Endpoint):
    name = "normal"
    wording = Wording(
        outcome="estimate",
        size="standard error",
        mean="true mean",
        link="identity",
        likelihood="y_j ~ Normal(m_j, se_j²)",
        size_caveat="A standard error is treated as known, even one estimated from the basket's "
        "own patients. It can itself depend on outcomes, as that of a log odds ratio does, and "
        "each prediction is conditional on it.",
    )
    outcome_role, size_role = "estimate", "se"
    size_alternatives = (("variance",), ("lower", "upper"), ("sd", "n"))
    patient_summary = "mean"
    mean_range = (-math.inf, math.inf)
    discrete = False

    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        if size <= 0:
            yield "se", f"the standard error is {size:g}.", "It must be above 0."
        elif not 1 / LARGEST_MAGNITUDE <= size <= LARGEST_MAGNITUDE:
            yield "se", f"{size:g} is outside 1e-50 to 1e50.", "Change the units."
        if abs(outcome) > LARGEST_MAGNITUDE:
            yield "estimate", f"{outcome:g} is beyond ±1e50.", "Change the units."
