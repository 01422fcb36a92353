"""A hazard, odds or risk ratio, whose log is a normal estimate."""

import math
from dataclasses import replace

import numpy as np

from loboo_stan.endpoints.base import Endpoint
from loboo_stan.endpoints.log_link import LogLink
from loboo_stan.endpoints.normal import Normal


class Ratio(LogLink, Normal):
    wording = replace(
        Normal.wording,
        outcome="estimated ratio",
        size="standard error of the log ratio",
        mean="ratio",
        link="log",
        likelihood="log y_j ~ Normal(log m_j, se_j²)",
        own_interval="Wald",
    )
    size_alternatives = (("lower", "upper"), ("variance",))
    mean_range = (0.0, math.inf)
    growth = "exponential"
    log_axis = logged_outcome = True

    @property
    def of_outcome(self) -> Endpoint:
        return Normal()

    def unborrowed(self, outcome: float, size: float, level: float) -> tuple[float, float, float]:
        estimate, lower, upper = self.inverse_link(
            np.array(super().unborrowed(outcome, size, level))
        )
        return estimate, lower, upper
