"""The whole of a simulation's results.json.

Here `mcse` holds simulation errors: standard errors over trials. For exact rates it holds numerical
errors. A share or a mean is over the trials that were fitted, and is `None` when none stands behind
it, or when the plan does not ask for it.
"""

from dataclasses import dataclass

from loboo_stan.records.held_out import Errors

RULES = ("", "calibrated_")
"""The prefixes of the fields below: under the plan's rule, and under the calibrated one."""
BASKET_OF_A_RULE = ("success", "type_i_error", "power")
TRIAL_OF_A_RULE = (
    "family_wise_error",
    "false_discovery_rate",
    "any_true_success",
    "correct_decisions",
)


@dataclass(frozen=True)
class LookRates:
    """Shares of all trials, and not of those in which the basket reached the look."""

    look: int
    size: float
    stopped_futility: float | None
    stopped_efficacy: float | None
    mcse: Errors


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
    stopped_futility: float | None
    stopped_efficacy: float | None
    looks: list[LookRates]
    closed_early: float | None
    """The share of trials in which accrual closed while the basket was open."""
    mean_size: float | None
    bias: float | None
    """Of the posterior mean of the mean outcome, like `rmse`."""
    rmse: float | None
    coverage: float | None
    bias_if_stopped: float | None
    coverage_if_stopped: float | None
    bias_if_not_stopped: float | None
    coverage_if_not_stopped: float | None
    outside_interval: float | None
    below_interval: float | None
    above_interval: float | None
    mcse: Errors
    could_fall_below: float | None = None
    """The share of trials in which some possible outcome lay below the held-out interval."""
    could_fall_above: float | None = None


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
    exact: bool
    """Every course of the trial was weighted by its probability, and `trials` counts those."""
    baskets: list[BasketRates]
    family_wise_error: float | None
    false_discovery_rate: float | None
    """The mean share of a trial's successes that are of null baskets; 0 in a trial with none."""
    any_true_success: float | None
    correct_decisions: float | None
    """The mean number of active baskets that meet the rule, and of null ones that do not."""
    calibrated_family_wise_error: float | None
    calibrated_false_discovery_rate: float | None
    calibrated_any_true_success: float | None
    calibrated_correct_decisions: float | None
    mean_size: float | None
    """Of all baskets together. Standard errors have no total."""
    mean_duration: float | None
    any_outside: float | None
    elpd: float | None
    best_elpd: float | None
    """The share of trials in which this model's elpd is the highest. Models that tie share one.
    None where a look depends on the model, since the models then score different outcomes."""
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
    """The highest error rate of any scenario, in the trials that chose the probability."""
    confirmed_rate: float | None
    """The same in the scenarios' own trials, which had no part in the choice."""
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
