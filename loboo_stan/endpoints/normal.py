"""An estimate with a known standard error."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from loboo_stan.endpoints.base import Endpoint, Growth, Values, Wording
from loboo_stan.numerics.arrays import Bools, Floats, normal_log_density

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
    mean_name = "true_mean"
    size_alternatives: tuple[tuple[str, ...], ...] = (
        ("variance",),
        ("lower", "upper"),
        ("sd", "n"),
    )
    patient_summary = "mean"
    mean_range = (-math.inf, math.inf)
    discrete = False
    additive = False
    conjugate = True
    growth: Growth = "linear"

    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        if size <= 0:
            yield "se", f"the standard error is {size:g}.", "It must be above 0."
        elif not 1 / LARGEST_MAGNITUDE <= size <= LARGEST_MAGNITUDE:
            yield "se", f"{size:g} is outside 1e-50 to 1e50.", "Change the units."
        if abs(outcome) > LARGEST_MAGNITUDE:
            yield "estimate", f"{outcome:g} is beyond ±1e50.", "Change the units."

    def link(self, mean: Values) -> Floats:
        return np.asarray(mean, dtype=float)

    def inverse_link(self, eta: Values) -> Floats:
        return np.asarray(eta, dtype=float)

    def simulate(self, rng: np.random.Generator, size: Floats, eta: Floats) -> Floats:
        return rng.normal(eta, size)

    def unborrowed(self, outcome: float, size: float, level: float) -> tuple[float, float, float]:
        margin = size * special.ndtri((1 + level) / 2)
        return outcome, outcome - margin, outcome + margin

    def own_eta(self, outcome: Values, size: Values) -> Floats:
        return np.asarray(outcome, dtype=float)

    def slopes(self, outcome: Values, size: Values, eta: Floats) -> tuple[Floats, Floats]:
        information = self.resolution(size, eta)
        return (outcome - eta) * information, information

    def resolution(self, size: Values, eta: Floats) -> Floats:
        return np.ones_like(eta) / size**2

    def two_sided(self, outcome: Floats, size: Floats) -> Bools:
        return size > 0

    def log_likelihood(self, outcome: Values, size: Values, eta: Floats) -> Floats:
        return normal_log_density(outcome, eta, size)

    def log_marginal(self, outcome: Values, size: Values, mean: Floats, sd: Floats) -> Floats:
        return normal_log_density(outcome, mean, np.sqrt(sd * sd + size * size))

    def log_tail(
        self, outcome: Values, size: Values, mean: Floats, sd: Floats, upper: bool
    ) -> Floats:
        z = (outcome - mean) / np.sqrt(sd * sd + size * size)
        return special.log_ndtr(-z if upper else z)

    def mean_moments(self, mean: Floats, sd: Floats, log_root: Floats) -> tuple[Floats, Floats]:
        root = np.exp(log_root)
        return root * mean, root * sd

    def outcome_moments(self, size: float, mean: float, variance: float) -> tuple[float, float]:
        return 1.0, size**2
