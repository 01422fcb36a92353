"""Records of how conclusions move with the priors, and with each basket."""

from dataclasses import dataclass

from loboo_stan.records.held_out import Errors
from loboo_stan.records.posterior import (
    BasketDecision,
    PriorConflict,
    PriorPrediction,
    Summary,
    TypicalBasket,
)


@dataclass(frozen=True)
class BasketUnderPrior:
    basket: str
    p_lower: float
    p_upper: float
    tail_probability: float
    log_score: float
    decision: BasketDecision | None
    mcse: Errors


@dataclass(frozen=True)
class Alternative:
    name: str
    priors: str
    elpd: float
    prior_prediction: PriorPrediction | None
    baskets: list[BasketUnderPrior]
    mcse: Errors
    new_theta: Summary | None = None
    new_effect: Summary | None = None
    typical: TypicalBasket | None = None
    mu_check: PriorConflict | None = None
    """These four are as in the full fit."""


@dataclass(frozen=True)
class Tipping:
    """A basket whose decision differs from the planned one under the named alternatives."""

    basket: str
    met_as_planned: bool
    reversed_under: list[str]


@dataclass(frozen=True)
class Influence:
    """One basket's posterior median, on the outcome's scale, once another fold is dropped."""

    dropped: str
    basket: str
    median: float
    change: float
    decision: BasketDecision | None
    decision_changed: bool
    mcse: Errors


@dataclass(frozen=True)
class SensitivityResults:
    model: str
    alternatives: list[Alternative]
    """The planned priors come first."""
    tipping: list[Tipping]
    influence: list[Influence]
