"""The evaluable patients of one or two arms, and what they are summed up to."""

from dataclasses import dataclass, field

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import notation_of, read_numbers
from loboo_stan.baskets.patients.follow_up import FollowUp
from loboo_stan.endpoints import Endpoint
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.plan.columns import ARMS
from loboo_stan.plan.data import Patients
from loboo_stan.plan.mistakes import refuse


@dataclass(frozen=True)
class Outcomes:
    """One row for each patient who has an outcome on record.

    A group is one arm of one basket. Arrays by group have a row for each arm, treated first.
    """

    cells: Cells
    group: Ints
    labels: list[str]
    counted: Floats
    """The patients in each group's denominator, evaluable or not."""
    headers: dict[str, str]
    rules: Patients
    endpoint: Endpoint
    follow_up: FollowUp
    """Empty unless the outcome is a survival time."""
    evaluable: Bools
    """All, but for those who were censored before a landmark."""

    @property
    def has_arms(self) -> bool:
        return len(self.counted) == len(ARMS)

    def total(self, values: Floats) -> Floats:
        sums = np.bincount(self.group, weights=values, minlength=self.counted.size)
        return sums.astype(float).reshape(self.counted.shape)

    def responded(self) -> Bools:
        if (landmark := self.rules.landmark) is not None:
            return self.follow_up.free_at(landmark)
        values = self.cells.columns[self.headers["response"]]
        return np.fromiter(map(set(self.rules.responders).__contains__, values), bool, len(values))

    def rows_by_group(self) -> list[Ints]:
        ends = np.bincount(self.group, minlength=self.counted.size).cumsum()
        return np.split(np.argsort(self.group, kind="stable"), ends[:-1])

    def numbers(self, *roles: str) -> list[Floats]:
        names = [self.headers[role] for role in roles]
        notation = notation_of(self.cells, names)
        columns = [read_numbers(self.cells, name, notation) for name in names]
        refuse(self.cells.faults)
        return columns

    def described(self, **by_group: Floats) -> dict[str, Floats]:
        """Under the names that `descriptive_names` gives."""
        prefixes = [f"{arm}_" for arm in ARMS] if self.has_arms else [""]
        return {
            prefix + name: values[arm]
            for arm, prefix in enumerate(prefixes)
            for name, values in by_group.items()
        }


@dataclass(frozen=True)
class Summed:
    """Counts have a row for each arm. An estimate has one row, which compares any two arms."""

    outcome: Floats
    size: Floats
    descriptives: dict[str, Floats] = field(default_factory=dict)
