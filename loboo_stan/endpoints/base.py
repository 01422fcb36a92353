"""What an endpoint must supply."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from loboo_stan.numerics.arrays import Floats


@dataclass(frozen=True)
class Wording:
    """How plans and reports speak of an endpoint."""

    outcome: str
    size: str
    mean: str
    link: str
    likelihood: str
    size_caveat: str = ""


class Endpoint(ABC):
    """A likelihood for one basket's outcome, given its size and its value `eta` on the link scale."""

    name: str
    wording: Wording
    outcome_role: str
    size_role: str
    size_alternatives: tuple[tuple[str, ...], ...] = ()
    """Other sets of columns from which the size can be worked out."""
    patient_summary: Literal["responders", "mean", "events"]
    mean_range: tuple[float, float]
    """The open interval in which a mean outcome, such as a reference or a threshold, must lie."""
    discrete: bool

    @abstractmethod
    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        """(column role, problem, remedy) for each rule that a row of finite numbers breaks."""

    def disguises(self, outcome: Floats, size: Floats) -> dict[str, Floats]:
        """Columns that would give the outcome away, by description."""
        return {"the outcome": outcome}
