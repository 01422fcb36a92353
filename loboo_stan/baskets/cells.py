"""The wanted columns of a table as text, whatever its format, with the faults found so far."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

from loboo_stan import limits
from loboo_stan.errors import Fault
from loboo_stan.plan.mistakes import quoted, refuse


class Stored(str):
    """A number that the file stored as a number, so its decimal mark is never in doubt."""

    __slots__ = ()


class Flaw(NamedTuple):
    """Why a cell's value is not really in the file, or is not what the cell shows."""

    problem: str
    remedy: str


def to_cell(value: object) -> str:
    """A typed value as the text that a user sees: 8.0 is `8`, and a missing value is empty."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return Stored(repr(float(value)).removesuffix(".0"))
    return str(value)


@dataclass
class Cells:
    file: str
    lines: Sequence[int]
    """Where each row is: its line in a text file, or else its row number."""
    columns: dict[str, list[str]]
    """By the plan's name for each, and without the spaces around a cell."""
    header: list[str] = field(default_factory=list)
    decimal: str | None = None
    """The decimal mark that the plan states."""
    point_in_doubt: bool = False
    """Text that commas do not separate may come from where a point separates thousands."""
    flaws: dict[str, dict[int, Flaw]] = field(default_factory=dict)
    """By column and line. They matter only in rows that are used."""
    whole_rows: "Callable[[frozenset[int]], Cells] | None" = None
    """Reads these lines again, for the columns that the plan ignores."""
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def complain(self, row: int | None, column: str | None, problem: str, remedy: str) -> None:
        problem = problem if column is None else f"column {quoted(column)}: {problem}"
        self.add(Fault(problem, remedy, self.file, None if row is None else self.lines[row]))

    def add(self, fault: Fault) -> None:
        if fault not in self.faults:
            self.faults.append(fault)
        if len(self.faults) > limits.FAULTS_SHOWN:
            refuse(self.faults)

    def refuse_flaws(self, *columns: str) -> None:
        """In these columns, or else in all. Nothing more is judged from such a cell."""
        before = len(self.faults)
        for column in columns or self.columns:
            if flaws := self.flaws.get(column):
                for row, line in enumerate(self.lines):
                    if line in flaws:
                        self.complain(row, column, *flaws[line])
        if len(self.faults) > before:
            refuse(self.faults)

    def select(self, chosen: Sequence[bool]) -> "Cells":
        """The chosen rows. Faults and notes are still gathered in the same lists."""
        if all(chosen):
            return self
        columns = {name: list(compress(cells, chosen)) for name, cells in self.columns.items()}
        return replace(self, lines=array("l", compress(self.lines, chosen)), columns=columns)
