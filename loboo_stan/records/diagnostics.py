"""Records of how the computation went."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SamplerTry:
    """One rung of the retry ladder, with the worst values over the fit's parameters."""

    warmup: int
    draws: int
    adapt_delta: float
    seed: int
    rhat: float | None
    ess_bulk: float | None
    ess_tail: float | None
    divergences: int
    max_tree_depth: int
    tree_depth_hits: int
    problems: list[str]


@dataclass(frozen=True)
class FitDiagnostics:
    """`nodes` counts the points that the numbers were computed from, and `error` is that of the
    log evidence on them."""

    fit: str
    held_out: list[str]
    fitted_by: str
    stand_in_reason: str | None
    """Why quadrature or importance sampling stood in for Stan, if one did."""
    tries: list[SamplerTry]
    nodes: int | None
    error: float | None
    problems: list[str]


@dataclass(frozen=True)
class Difference:
    """One Stan value beside quadrature's. `z` is their difference in Monte Carlo errors."""

    subject: str
    quantity: str
    stan: float
    quadrature: float
    mcse: float
    z: float | None
    disagrees: bool


@dataclass(frozen=True)
class DrawsDifference:
    """One reported value beside what Stan's raw draws give, with the latter's error."""

    subject: str
    quantity: str
    reported: float
    draws: float
    mcse: float
    disagrees: bool


@dataclass(frozen=True)
class CrossCheck:
    not_possible: str | None
    """Why quadrature could not check this model, if it could not."""
    differences: list[Difference]
    draws: list[DrawsDifference]


@dataclass(frozen=True)
class Settings:
    """The methods and thresholds under which a result was computed, as its report quotes them."""

    estimation: str
    """How the draws become the reported numbers, in words."""
    ladder: list[str]
    """Each stage of a Stan fit's tries, in words."""
    tries_before_stand_in: int | None
    largest_rhat: float
    smallest_ess: float
    largest_pareto_k: float
    cross_check: str
    """What is compared, in words."""
    cross_check_errors: float
    """How many numerical errors two values may differ by."""
    cross_check_floors: dict[str, str]
    """By kind of value, in words, the difference that is allowed however small the errors are."""
