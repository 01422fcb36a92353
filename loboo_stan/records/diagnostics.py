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
    """Stan fits have `tries`, and quadrature fits `nodes` and `error`. A model with no shared
    parameters has nothing to sample in a fold, and so no tries."""

    fit: str
    held_out: list[str]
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
class CrossCheck:
    not_possible: str | None
    """Why quadrature could not check this model, if it could not."""
    differences: list[Difference]
