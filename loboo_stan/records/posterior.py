"""Records of the analysis itself, from the full-data fit."""

from dataclasses import dataclass, field
from typing import Literal

from loboo_stan.records.held_out import Errors
from loboo_stan.records.stopping import Stop

CONFLICT_LEVEL = 0.05


@dataclass(frozen=True)
class Summary:
    """Moments, and the equal-tail interval at the plan's level."""

    mean: float | None
    sd: float | None
    median: float
    lower: float
    upper: float
    mcse: Errors


@dataclass(frozen=True)
class BasketSummary(Summary):
    basket: str


@dataclass(frozen=True)
class Unborrowed:
    """A basket's own estimate, with its exact confidence interval."""

    basket: str
    estimate: float | None
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class BasketProbability:
    basket: str
    probability: float
    mcse: Errors


@dataclass(frozen=True)
class BasketDecision:
    basket: str
    probability: float | None
    """None, like `threshold`, under a rule by count that states no threshold."""
    mcse: Errors
    threshold: float | None
    met: bool
    uncertain: bool
    """The probability lies within numerical error of the plan's bound."""
    stopped: Stop | None = None
    """A stop for futility or efficacy settles `met`, whatever the probability."""


@dataclass(frozen=True)
class TauCurves:
    """Prior and posterior probability of tau in each of a row of equal bins."""

    edges: list[float]
    prior: list[float]
    posterior: list[float]
    mcse: list[float]


@dataclass(frozen=True)
class TypicalBasket:
    """More of the basket that `new_theta` and `new_effect` summarise."""

    threshold: float | None
    """None also where it differs between baskets, as their references do."""
    probability: float | None
    ess: float | None
    ess_moment: float | None
    ess_unit: str | None
    mcse: Errors


@dataclass(frozen=True)
class PriorConflict:
    """The prior predictive check of where the baskets lie, against the prior on `mu`."""

    tail_probability: float
    conflict: Literal["below", "above"] | None
    """Where that is under `CONFLICT_LEVEL`: on which side the data lie, on the effect's scale."""
    mcse: Errors


@dataclass(frozen=True)
class FullFit:
    """Without shared parameters, every field of `mu` and `tau` is None."""

    fit: str
    mu: Summary | dict[str, None]
    tau: Summary | dict[str, None]
    coefficients: dict[str, Summary]
    theta: list[BasketSummary]
    """On the link scale, relative to the reference."""
    effects: list[BasketSummary]
    """On the outcome's scale."""
    unborrowed: list[Unborrowed]
    new_theta: Summary
    """A new basket with covariates at their centres and baseline levels."""
    new_effect: Summary | None
    """The same on the outcome's scale; None when the reference differs between baskets."""
    tau_curves: TauCurves | None
    exchangeable: list[BasketProbability]
    decisions: list[BasketDecision]
    typical: TypicalBasket | None = None
    mu_check: PriorConflict | None = None


@dataclass(frozen=True)
class PriorPrediction:
    """What the priors alone say of a basket with covariates at their centres."""

    tau: Summary | None
    theta: Summary
    effect: Summary | None
    ess: float | None = None
    ess_moment: float | None = None
    mcse: Errors = field(default_factory=dict)
