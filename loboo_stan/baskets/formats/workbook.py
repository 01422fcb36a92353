"""Excel workbooks."""

import re
import warnings
import zipfile
from contextlib import closing
from itertools import islice
from pathlib import Path

from loboo_stan import limits
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats.grid import Request, below_header
from loboo_stan.baskets.formats.number_formats import PERCENT
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.data import Source
from loboo_stan.plan.mistakes import listed, quoted, suggestion

_SETTINGS = "xl/workbook.xml"
_RECALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')  # openpyxl reports it where it is absent


def read(path: Path, source: Source, request: Request) -> Cells:
    import openpyxl

    from loboo_stan.baskets.formats.sheet import Sheet

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            problem = f"unpacks to more than the limit of {limits.WORKBOOK_BYTES:,} bytes."
            raise InputError(Fault(problem, "Save the one sheet as CSV.", path.name))
        stale = _SETTINGS in archive.namelist() and _RECALCULATE.search(archive.read(_SETTINGS))
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and extensions, never values
        path.open("rb") as file,  # openpyxl would leave a damaged file open
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
    ):

        def score(title: str) -> int:
            rows = Sheet(book[title], awaits_calculation=False).rows()
            top = islice(rows, limits.ROWS_ABOVE_HEADER + 1)
            return max((request.matches(row) for _, row in top), default=-1)

        titles = [sheet.title for sheet in book.worksheets]
        hidden = {title for title in titles if book[title].sheet_state != "visible"}
        if source.sheet is None:
            title = _best({title: score(title) for title in titles}, hidden, request, path.name)
        else:
            title = _named(titles, source.sheet, path.name)
        sheet = Sheet(book[title], awaits_calculation=bool(stale))
        rows = sheet.rows()
        top = list(islice(rows, limits.ROWS_ABOVE_HEADER + 1))
        cells = below_header(path.name, top, rows, request, delimited=False)
    for name, index in request.positions(path.name, None, cells.header).items():
        harmless = PERCENT if name in request.proportions else None
        flaws = sheet.flaws(index, cells.lines)
        cells.flaws[name] = {line: flaw for line, flaw in flaws.items() if flaw is not harmless}
    if len(titles) > 1:
        kind = "hidden sheet" if title in hidden else "sheet"
        cells.notes.append(f"The {kind} {quoted(title)} of {path.name} was read.")
    if count := sum(map(sheet.is_hidden, cells.lines)):
        cells.notes.append(f"Hidden rows of {path.name}, read like any other: {count:,}.")
    return cells


def _named(titles: list[str], name: str, file: str) -> str:
    for title in titles:
        if title.strip().casefold() == name.casefold():
            return title
    raise InputError(Fault(f"there is no sheet {quoted(name)}.", suggestion(name, titles), file))


def _best(scores: dict[str, int], hidden: set[str], request: Request, file: str) -> str:
    """The visible sheet with most of the plan's columns."""
    complete = [title for title, score in scores.items() if score == len(request.required)]
    if len(complete) > 1:
        problem = f"the sheets {listed(complete)} all have the plan's columns."
        raise InputError(Fault(problem, f"Name one in {request.key}.sheet.", file))
    if complete and complete[0] in hidden:
        problem = f"only the hidden sheet {quoted(complete[0])} has all the plan's columns."
        remedy = f"Give the visible sheet's headers in the plan, or name it in {request.key}.sheet."
        raise InputError(Fault(problem, remedy, file))
    return max(scores, key=lambda title: (title not in hidden, scores[title]))
