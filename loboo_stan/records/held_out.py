"""Records of the held-out checks.

In every record, `mcse` maps a field's name to its numerical error: the standard error of importance
sampling under Stan, and the engine's own estimate under quadrature. `None` marks what does not
exist.
"""

from dataclasses import dataclass
from typing import Literal

Errors = dict[str, float]
END_SIZES = ("lower_size", "median_size", "upper_size")


@dataclass(frozen=True)
class CountProbabilities:
    """P(Y = 0), P(Y = 1), ..., and the probability of any larger count.

    Under looks they are of each outcome in stage-wise order: `responders` out of `sizes`.
    """

    probabilities: list[float]
    beyond: float
    mcse: list[float]
    responders: list[int] | None = None
    sizes: list[int] | None = None


@dataclass(frozen=True)
class Quantiles:
    """Of a continuous outcome, or of a count that has more than 1,000 probabilities."""

    levels: list[float]
    quantiles: list[float]
    mcse: list[float]


@dataclass(frozen=True)
class BasketCheck:
    """A basket's held-out prediction, set against what was observed."""

    basket: str
    observed: float
    size: float
    checked: bool
    fit: str
    mean: float | None
    median: float
    sd: float | None
    variance_sampling: float | None
    variance_between: float | None
    variance_shared: float | None
    discrepancy: float | None
    lower: float
    upper: float
    interval_probability: float
    lower_uncertain: bool
    upper_uncertain: bool
    cdf_below_lower: float
    cdf_at_lower: float
    cdf_below_upper: float
    cdf_at_upper: float
    position: Literal["below", "inside", "above"]
    p_below: float
    p_lower: float
    p_upper: float
    tail_probability: float
    log_score: float
    distribution: CountProbabilities | Quantiles | None
    prior_only: list[str]
    """Covariate levels, as `column = level`, that no training basket has."""
    absurd_tau: float | None
    """Where an absurdly large `tau` rules the ends of the interval: the value that it exceeds."""
    mcse: Errors
    followed_design: bool | None = None
    lower_size: float | None = None
    median_size: float | None = None
    upper_size: float | None = None
    """Under looks, the patients that go with the responders in `lower`, `median` and `upper`."""
    testable_below: bool | None = None
    testable_above: bool | None = None
    """Some possible outcome lies on that side of the interval. Format 1 did not record it."""
    borrowed: float | None = None
    borrowed_moment: float | None = None
    """The effective sample size of its held-out effect: by ELIR, and by matching moments."""


@dataclass(frozen=True)
class ExchangeableCheck:
    """The same under EXNEX, with the basket taken to be exchangeable."""

    basket: str
    lower: float
    median: float
    upper: float
    lower_size: float | None
    median_size: float | None
    upper_size: float | None
    lower_uncertain: bool
    upper_uncertain: bool
    position: Literal["below", "inside", "above"]
    testable_below: bool
    testable_above: bool
    p_lower: float
    p_upper: float
    tail_probability: float
    mcse: Errors


@dataclass(frozen=True)
class GroupScore:
    """The joint score of baskets that were held out together."""

    group: str
    baskets: list[str]
    fit: str
    log_score: float
    mcse: Errors


@dataclass(frozen=True)
class Coverage:
    checked: int
    outside: int
    below: int
    above: int
    expected_outside: float
    mcse: Errors
    testable: int | None = None
    testable_below: int | None = None
    testable_above: int | None = None


@dataclass(frozen=True)
class ApproachCheck:
    """One way of checking one basket. In-sample checks have no log score."""

    lower: float
    median: float
    upper: float
    tail_probability: float
    log_score: float | None
    mcse: Errors
    lower_size: float | None = None
    median_size: float | None = None
    upper_size: float | None = None


@dataclass(frozen=True)
class Approaches:
    """The ways of checking a basket, side by side; `None` where the plan does not ask for one."""

    basket: str
    held_out: ApproachCheck
    in_sample: ApproachCheck
    independent: ApproachCheck | None
    kfold: ApproachCheck | None


@dataclass(frozen=True)
class Partition:
    folds: list[list[str]]
    elpd: float
    joint_elpd: float
    mcse: Errors


@dataclass(frozen=True)
class KFoldSpread:
    """How the K-fold total moves over repeated partitions."""

    partitions: list[Partition]
    mean: float
    sd: float | None
    mcse: Errors


@dataclass(frozen=True)
class PsisScore:
    """Importance-sampling score of one fold, from the full fit. `pareto_k` is None if undefined."""

    fold: str
    psis: float | None
    pareto_k: float | None
    reliable: bool
    refit: float | None
    source: Literal["approximated", "refitted"]
    """Which of the two values the model's elpd uses."""
    mcse: Errors
