"""The whole of a simulation's results.json.

Here `mcse` holds simulation errors: standard errors over trials. A share or a mean is over the
trials that were fitted, and is `None` when there were none, or when the plan does not ask for it.
"""

from dataclasses import dataclass

from loboo_stan.records.held_out import Errors


@dataclass(frozen=True)
class BasketRates:
    basket: str
    truth: float | None
    """None when it is drawn afresh in each trial."""
    null: float | None
    """The share of trials in which the true value does not beat the threshold."""
    success: float | None
    type_i_error: float | None
    """Success among the trials in which the basket is null; `power` is that among the rest."""
    power: float | None
    calibrated_success: float | None
    calibrated_type_i_error: float | None
    calibrated_power: float | None
    bias: float | None
    """Of the posterior mean of the mean outcome, like `rmse`."""
    rmse: float | None
    coverage: float | None
    outside_interval: float | None
    below_interval: float | None
    above_interval: float | None
    mcse: Errors


@dataclass(frozen=True)
class TrialDiagnostics:
    fitted_alone: int
    """Trials that did not use a shared grid."""
    borderline: int
    """Trials in which numerical error could change a decision, or a basket's side."""
    largest_error: float
    """The largest numerical error of any trial's probabilities."""


@dataclass(frozen=True)
class Characteristics:
    """Of one model in one scenario."""

    trials: int
    failed: int
    baskets: list[BasketRates]
    family_wise_error: float | None
    calibrated_family_wise_error: float | None
    any_outside: float | None
    elpd: float | None
    best_elpd: float | None
    """The share of trials in which this model's elpd is the highest. Models that tie share one."""
    diagnostics: TrialDiagnostics
    mcse: Errors


@dataclass(frozen=True)
class CurvePoint:
    value: float
    models: dict[str, Characteristics]


@dataclass(frozen=True)
class CalibratedRule:
    """One model's lowest decision probability that kept to the wanted error rate."""

    model: str
    probability: float | None
    searched_rate: float | None
    """The error rate in the trials that chose the probability."""
    confirmed_rate: float | None
    """The same in the scenario's own trials, which had no part in the choice."""
    failed: int
    mcse: Errors


@dataclass(frozen=True)
class Audit:
    """The largest differences between Stan's refits and quadrature in a scenario's first trials."""

    scenario: str
    model: str
    trials: int
    failed: int
    decision_probability: float | None
    p_lower: float
    log_score: float
    standard_errors: float
    """The largest of all the differences, in units of its numerical error."""
    disagreements: int


@dataclass(frozen=True)
class SimulationResults:
    format: int
    title: str | None
    endpoint: str
    interval: float
    scheme: str
    engines: dict[str, str]
    """By model."""
    simulation: dict[str, dict[str, Characteristics]]
    """By scenario and model."""
    curve: list[CurvePoint]
    calibration: list[CalibratedRule]
    audit: list[Audit]
    failures: list[str]
    """Every reason why the command exits 1."""
