"""Records of how each basket fared under the stopping rules."""

from dataclasses import dataclass
from typing import Literal

from loboo_stan.records.diagnostics import FitDiagnostics

Stop = Literal["futility", "efficacy", "unknown"]
"""Unknown: the look has both rules, and the data do not tell which of them applied."""


@dataclass(frozen=True)
class LookBounds:
    """One look as counts: stop with `at_most` responders or fewer, or `at_least` or more.

    -1 and `size + 1` stop nothing. None marks a rule that could not be turned into a count.
    """

    size: float
    at_most: int | None
    at_least: int | None
    borderline: bool = False
    """Numerical error could move a bound by one."""


@dataclass(frozen=True)
class BasketCourse:
    basket: str
    followed_design: bool
    stopped: Stop | None
    look: int | None
    """At which it stopped, from 1."""
    predicted_under: Literal["design", "looks_passed", "actual_size"]
    reason: Literal["left_design", "counts_not_given", "endpoint"] | None
    """Why it is not predicted under the design."""
    bounds: list[LookBounds]


@dataclass(frozen=True)
class Stopping:
    """The same for every model, since the trial stopped once, under the primary one."""

    baskets: list[BasketCourse]
    diagnostics: list[FitDiagnostics]
    """Of the fits that turned a rule into counts, if Stan had to make them."""
