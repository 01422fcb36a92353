"""Records of an interim analysis."""

from dataclasses import dataclass
from typing import Literal

from loboo_stan.records.held_out import Errors

Status = Literal[
    "continue", "futility", "efficacy", "undetermined", "not_reached", "complete", "stopped"
]
"""What the rule says, or why it says nothing. Undetermined: the basket has overrun a rule by count,
and may have been on either side of it. Stopped: at an earlier look."""


@dataclass(frozen=True)
class InterimBasket:
    basket: str
    observed: float
    size: float
    status: Status
    look: int | None
    """At which it is judged, or was stopped."""
    uncertain: bool
    """Numerical error could change what the rule says."""
    probability: float | None
    """Of beating the decision's threshold, given the data so far."""
    futility_probability: float | None
    efficacy_probability: float | None
    """Those that the look's rules hold against their cut-offs."""
    predictive_probability: float | None
    """Of meeting the final rule, if the rules are followed. None if it was stopped before."""
    mcse: Errors


@dataclass(frozen=True)
class Interim:
    """Under the primary model. `baskets` is empty if a fit failed."""

    look: int
    baskets: list[InterimBasket]
    futures: int
    """How many were simulated."""
    borderline: float
    """The share of them in which numerical error could have changed some decision."""
    mcse: Errors
