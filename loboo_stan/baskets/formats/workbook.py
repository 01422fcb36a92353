"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from loboo_stan import limits
from loboo_stan.baskets.cells import Cells, to_cell
from loboo_stan.baskets.formats.grid import Request, Row, below_header
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.data import Source
from loboo_stan.plan.mistakes import listed, quoted, suggestion


def read(path: Path, source: Source, request: Request) -> Cells:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            problem = f"unpacks to more than the limit of {limits.WORKBOOK_BYTES:,} bytes."
            raise InputError(Fault(problem, "Save the one sheet as CSV.", path.name))
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and extensions, never values
        path.open("rb") as file,  # openpyxl would leave a damaged file open
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
    ):
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        title = _choose(sheets, source.sheet, request, path.name)
        rows = _rows(sheets[title])
        top = list(islice(rows, limits.ROWS_ABOVE_HEADER + 1))
        cells = below_header(path.name, top, rows, request, delimited=False)
    if len(sheets) > 1:
        cells.notes.append(f"The sheet {quoted(title)} of {path.name} was read.")
    return cells


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state a smaller range than they fill
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield number, [to_cell(value) for value in row]


def _choose(sheets: dict[str, Any], named: str | None, request: Request, file: str) -> str:
    if named is not None:
        for title in sheets:
            if title.strip().casefold() == named.casefold():
                return title
        raise InputError(
            Fault(f"there is no sheet {quoted(named)}.", suggestion(named, sheets), file)
        )
    scores = {
        title: max(
            (request.matches(row) for _, row in islice(_rows(sheet), limits.ROWS_ABOVE_HEADER + 1)),
            default=-1,
        )
        for title, sheet in sheets.items()
    }
    complete = [title for title, score in scores.items() if score == len(request.required)]
    if len(complete) > 1:
        problem = f"the sheets {listed(complete)} all have the plan's columns."
        raise InputError(Fault(problem, f"Name one in {request.key}.sheet.", file))
    return max(scores, key=scores.__getitem__)
