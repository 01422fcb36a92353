"""Fitting a table to a width, measured in characters, without ever cutting a number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from rich.cells import cell_len

from loboo_stan.report.document.blocks import Column, Table
from loboo_stan.report.document.text import visible

GAP = 2
NARROWEST_TEXT = 15
SHORT_HEADER = 8
LONGEST_WORD = 20
STRETCH, NARROWEST_SHARE = 1.5, 0.6


@dataclass(frozen=True)
class Grid:
    """As many of a table's columns as fit side by side, with their text made safe to show."""

    title: str
    headers: list[str]
    numeric: list[bool]
    widths: list[int]
    rows: list[tuple[str, ...]]
    errors: list[str]
    """The last row, or nothing if no column has an error."""
    notes: list[str]
    groups: list[tuple[str, int]]
    """Each upper header, with the number of columns below it; nothing if no column has one."""
    marked: set[tuple[int, int]]
    """(row, column)"""
    first_total: int
    headings: frozenset[int]

    def is_bold(self, row: int, column: int) -> bool:
        return row in self.headings or (row, column) in self.marked

    def share_of(self, page: int) -> float:
        """Of a page so many characters wide. A narrow table is not stretched across all of it."""
        own = sum(self.widths) + GAP * len(self.widths)
        return min(max(STRETCH * own / page, NARROWEST_SHARE), 1.0)


@dataclass(frozen=True)
class _Measured:
    column: Column
    least: int
    for_cells: int
    wanted: int
    """For the header too."""


def grids(table: Table, width: int) -> Iterator[Grid]:
    """A table too wide for the page continues below, with its row names repeated."""
    first, *others = table.columns
    has_errors = any(column.error for column in others)
    names = _measure(replace(first, numeric=False, error=table.error_row * has_errors))
    parts = [[names]]
    for measured in map(_measure, others):
        part = parts[-1]
        if len(part) > 1 and _spare([*part, measured], width) < 0:
            cut = _cut([each.column for each in part], measured.column)
            parts[-1:] = part[:cut], [names, *part[cut:]]
        parts[-1].append(measured)
    for part in parts:
        columns = [measured.column for measured in part]
        yield Grid(
            title=visible(table.title) + ("" if part is parts[0] else " (continued)"),
            headers=[column.header for column in columns],
            numeric=[column.numeric for column in columns],
            widths=_widths(part, width),
            rows=list(zip(*(column.cells for column in columns), strict=True)),
            errors=[column.error for column in columns] if has_errors else [],
            notes=[visible(note) for note in table.notes] if part is parts[-1] else [],
            groups=_groups(columns),
            marked={
                (row, place)
                for place, column in enumerate(columns)
                for row, marked in enumerate(column.marked)
                if marked
            },
            first_total=len(first.cells) - table.totals,
            headings=frozenset(table.headings),
        )


def _cut(columns: Sequence[Column], following: Column) -> int:
    """Before the columns that the following one stays with, unless no other would be left."""
    cut = len(columns) - following.follows
    while following.group and columns[cut - 1].group == following.group:
        cut -= 1
    return cut if cut > 1 else len(columns)


def _groups(columns: Sequence[Column]) -> list[tuple[str, int]]:
    runs = [(visible(name), len(list(run))) for name, run in groupby(c.group for c in columns)]
    return runs if len(runs) > 1 else []


def _measure(column: Column) -> _Measured:
    header = visible(column.header)
    if column.numeric:
        cells = column.cells
        least = longest = max(map(len, [*cells, column.error]))
    else:
        cells = [visible(cell) for cell in column.cells]
        longest = max(map(cell_len, [*cells, column.error]))
        word = max([0, *(cell_len(word) for cell in cells for word in cell.split())])
        least = max(min(longest, NARROWEST_TEXT), min(word, LONGEST_WORD))
    unbroken = header.split() if len(header) > SHORT_HEADER else [header]
    longest_word = max([1, *map(cell_len, unbroken)])
    least = max(least, min(longest_word, LONGEST_WORD))
    wanted = max(least, longest, min(cell_len(header), NARROWEST_TEXT))
    return _Measured(
        replace(column, header=header, cells=cells), least, max(least, longest), wanted
    )


def _spare(part: Sequence[_Measured], width: int) -> int:
    return width - sum(measured.least for measured in part) - GAP * (len(part) - 1)


def _widths(part: Sequence[_Measured], width: int) -> list[int]:
    """Spare room goes to text before headers, and is shared evenly."""
    widths = [measured.least for measured in part]
    spare = max(0, _spare(part, width))
    for goals in ([m.for_cells for m in part], [m.wanted for m in part]):
        asks = sorted((max(goal - widths[i], 0), i) for i, goal in enumerate(goals))
        for served, (ask, i) in enumerate(asks):
            given = min(ask, spare // (len(asks) - served))
            widths[i] += given
            spare -= given
    return widths
