"""Text tables, separated by commas, semicolons, tabs or bars."""

import _csv
import csv
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from loboo_stan import limits
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats.grid import Request, Row, below_header
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.data import Source

_SEPARATORS = ",;\t|"


def read(path: Path, source: Source, request: Request) -> Cells:
    with path.open("rb") as raw:
        encoding = source.encoding or json.detect_encoding(raw.read(4))  # UTF-8, -16 or -32
    with path.open(encoding=encoding, newline="") as file:
        lines = _lines(file, path.name, request)
        opening = list(islice(lines, limits.ROWS_ABOVE_HEADER + 1))
        separator = max(_SEPARATORS, key=lambda mark: _fit(opening, mark, request))
        rows = _rows(chain(opening, lines), separator, path.name)
        top = list(islice(rows, limits.ROWS_ABOVE_HEADER + 1))
        cells = below_header(path.name, top, rows, request, delimited=True)
    cells.point_in_doubt = separator != ","
    return cells


def _lines(file: TextIO, name: str, request: Request) -> Iterator[str]:
    number = 0
    while line := file.readline(limits.LINE_LENGTH + 1):
        number += 1
        if "\0" in line:
            remedy = (
                f"Give the file its true extension, or name its encoding in {request.key}.encoding."
            )
            raise InputError(Fault("this is not text: it holds a zero byte.", remedy, name, number))
        if len(line) > limits.LINE_LENGTH:
            problem = f"the line is longer than the limit of {limits.LINE_LENGTH:,} characters."
            raise InputError(
                Fault(problem, "Export only the columns that the plan uses.", name, number)
            )
        yield line.removeprefix("\ufeff") if number == 1 else line


def _split(lines: Iterable[str], separator: str) -> "_csv.Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _fit(opening: list[str], separator: str, request: Request) -> tuple[int, int]:
    """The separator is the one under which the plan's columns appear; the data are not sniffed."""
    best = (0, 0)
    with suppress(csv.Error):  # reported when the rows are read
        for row in _split(opening, separator):
            best = max(best, (request.matches(row), len(row)))
    return best


def _rows(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    """Each row with the line on which it starts."""
    end_mark = "\0"  # no line holds it, so a cell that does was still inside quotes at the end
    reader, line = _split(chain(lines, [end_mark]), separator), 1
    with suppress(csv.Error):  # a cell outgrew the csv module's limit, which is above a line's
        for row in reader:
            if row and row[-1].endswith(end_mark):
                if row == [end_mark]:
                    return
                break
            if reader.line_num > line and any(
                _swallows_rows(cell, separator, len(row)) for cell in row
            ):
                break
            yield line, row
            line = reader.line_num + 1
    remedy = 'Close it, or write a quotation mark inside a quoted cell as "".'
    raise InputError(Fault("a quotation mark opens a cell and is not closed.", remedy, name, line))


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a cell of several lines is really the rows between two stray quotation marks."""
    return width > 1 and len(cell.splitlines()) > 1 and cell.count(separator) >= max(width - 1, 2)
