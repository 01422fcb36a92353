"""From rows of cells to the wanted columns: finding the header, and checking every row's shape."""

from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NoReturn

from loboo_stan import limits
from loboo_stan.baskets.cells import Cells, Stored
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.mistakes import KeyPath, dotted, listed, nearest, quoted, refuse, repeated
from loboo_stan.plan.scalars import as_seen

Row = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class Request:
    """What to read from a table."""

    required: Mapping[str, KeyPath]
    """Columns, each with the key of the plan that names it."""
    optional: Sequence[str] = ()
    proportions: Collection[str] = ()
    """Columns that a workbook may show in percent."""
    of_patients: bool = False
    key: str = "data"
    """The section of the plan that describes the file."""
    lines: frozenset[int] | None = None
    """The only rows that are wanted, if not all are."""

    @property
    def most_rows(self) -> int:
        return limits.ROWS if self.of_patients else limits.BASKETS + limits.ROWS_ABOVE_HEADER

    def matches(self, row: Sequence[str]) -> int:
        present = set(map(folded, row))
        return sum(folded(name) in present for name in self.required)

    def positions(self, file: str, line: int | None, header: Sequence[str]) -> dict[str, int]:
        """Where each wanted column is. Case and spaces count only where two headers are alike."""
        names = [name.strip() for name in header]
        keys = list(map(folded, names))
        faults = [
            (f"the header repeats {quoted(n)}.", "Give each column its own name.")
            for n in repeated(filter(None, names))
        ]
        found: dict[str, int] = {}
        for name in dict.fromkeys((*self.required, *self.optional)):
            wanted = folded(name)
            alike = [index for index, key in enumerate(keys) if key == wanted and names[index]]
            if name in names:
                found[name] = names.index(name)
            elif len(alike) == 1 and (name in self.required or alike[0] not in found.values()):
                found[name] = alike[0]
            elif name in self.required:
                faults.append(self._not_found(name, names, len(alike)))
        for index in {
            i for i in found.values() if sum(found.get(n) == i for n in self.required) > 1
        }:
            spellings = listed(name for name in self.required if found.get(name) == index)
            problem = f"{spellings} all name the column {quoted(names[index])}."
            faults.append((problem, "Spell it in one way throughout the plan."))
        refuse([Fault(problem, remedy, file, line) for problem, remedy in faults])
        return found

    def _not_found(self, name: str, header: list[str], alike: int) -> tuple[str, str]:
        count, key = "more than one" if alike else "no", dotted(self.required[name])
        problem = f"there is {count} column {quoted(name)}, which {key} names."
        if meant := nearest(name, header):
            return problem, f"Did you mean {quoted(meant)}?"
        return problem, f"Add it, or name one of these in the plan: {listed(filter(None, header))}."

    def refuse_rows(self, file: str) -> NoReturn:
        if self.of_patients:
            problem = f"there are more rows than the limit of {limits.ROWS:,}."
            raise InputError(Fault(problem, "Export only the rows that the plan selects.", file))
        problem = f"there are more rows than the limit of {limits.BASKETS:,} baskets."
        raise InputError(
            Fault(problem, "If each row is a patient, add data.patients to the plan.", file)
        )


def folded(header: str) -> str:
    return as_seen(header).casefold().replace("_", "").replace(" ", "")


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def header_index(top: Sequence[Row], request: Request) -> int:
    """The first row with most of the wanted names or, if none has any, the widest."""
    scores = [request.matches(row) for _, row in top]
    if not any(scores):
        scores = [sum(bool(cell.strip()) for cell in row) for _, row in top]
    return scores.index(max(scores))


def below_header(
    file: str, top: Sequence[Row], rest: Iterable[Row], request: Request, *, delimited: bool
) -> Cells:
    """Read a table whose header is among the `top` rows, perhaps under a title."""
    if all(is_blank(row) for _, row in top):
        raise InputError(
            Fault("holds no table.", "Put the header in one of the first 50 rows.", file)
        )
    index = header_index(top, request)
    cells = collect(
        file,
        top[index],
        (row for rows in (top[index + 1 :], rest) for row in rows),
        request,
        delimited=delimited,
    )
    if titles := sum(not is_blank(row) for _, row in top[:index]):
        cells.notes.append(f"Rows above the header of {file}, read as a title: {titles}.")
    return cells


def collect(
    file: str,
    header: tuple[int | None, Sequence[str]],
    rows: Iterable[Row],
    request: Request,
    *,
    delimited: bool = False,
) -> Cells:
    """Keep the wanted columns only, so that memory does not grow with the others."""
    positions = request.positions(file, *header)
    names = [name.strip() for name in header[1]]
    width = max(index for index, name in enumerate(names) if name) + 1
    lines = array("l")
    cells = Cells(file, lines, {name: [] for name in positions}, names)
    targets = [(index, cells.columns[name].append) for name, index in positions.items()]
    tidy, most, usual = _tidier(), request.most_rows, 0
    if only := request.lines:
        rows = islice((row for row in rows if row[0] in only), len(only))
    for count, (line, row) in enumerate(rows):
        if count >= limits.ROWS:
            Request({}, of_patients=True).refuse_rows(file)
        if not (row and row[0].strip()) and is_blank(row):
            continue
        length, usual = len(row), usual or len(row)
        # Surplus empty cells pass only if every row has them: else a comma has split a cell.
        uneven = length != usual and max(length, usual) > len(names)
        if delimited and (length < width or (length > width and not is_blank(row[width:]))):
            cells.add(Fault(*_ragged(length, width), file, line))
            usual = usual if lines else 0
            continue
        if delimited and uneven:
            longer = line if length > usual else lines[0]
            cells.add(Fault(*_ragged(max(length, usual), len(names)), file, longer))
        if len(row) < width:
            row = [*row, *[""] * (width - len(row))]
        if len(lines) >= most:
            request.refuse_rows(file)
        lines.append(line)
        for index, append in targets:
            append(tidy(row[index]))
    return cells


def _tidier() -> Callable[[str], str]:
    """Strips cells, and holds one copy of each value that recurs, as flags and labels do."""
    seen: dict[str, str] = {}

    def tidy(cell: str) -> str:
        if type(cell) is Stored:
            return cell
        if (known := seen.get(cell)) is None:
            known = cell.strip()
            if len(seen) < 10_000:
                seen[cell] = known
        return known

    return tidy


def _ragged(found: int, width: int) -> tuple[str, str]:
    problem = f"the row has {found} cell{'s' * (found != 1)} where the header has {width}."
    if found < width:
        return problem, "Complete the row, or delete it if it is a note."
    return problem, (
        "Name every column, and put quotes around a cell that holds the separator, "
        "as a decimal comma may. From R, write with row.names = FALSE."
    )
