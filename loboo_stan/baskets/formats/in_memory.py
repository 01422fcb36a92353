"""Tables that are not files: a plan's inline rows, and a DataFrame."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats.columnar import from_columns
from loboo_stan.baskets.formats.grid import Request, collect
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan import PlanFile

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS = ("data", "rows")


def read_inline(
    plan_file: PlanFile, rows: Sequence[dict[str, str] | list[str]], request: Request
) -> Cells:
    lines = [plan_file.lines.get((*_ROWS, index), index + 1) for index in range(len(rows))]
    file = plan_file.name if plan_file.lines else "data.rows"
    mappings = [row for row in rows if isinstance(row, dict)]
    lists = [row for row in rows if isinstance(row, list)]
    if bool(mappings) == bool(lists):
        remedy = "Give a mapping for every basket, or lists only, with the header first."
        raise InputError(plan_file.fault(_ROWS, "is not a table.", remedy))
    if len(rows) > request.most_rows:
        request.refuse_rows(file)
    if lists:
        body = zip(lines[1:], lists[1:], strict=True)
        return collect(file, (lines[0], lists[0]), body, request, delimited=True)
    header = list(dict.fromkeys(key for row in mappings for key in row))
    for line, row in zip(lines, mappings, strict=True):
        if any(key.isdigit() and not cell for key, cell in row.items()):
            problem = "a comma splits a number in two here."
            raise InputError(Fault(problem, "Write numbers with a point and no comma.", file, line))
    filled = ([row.get(key, "") for key in header] for row in mappings)
    return collect(file, (lines[0], header), zip(lines, filled, strict=True), request)


def read_frame(frame: "DataFrame", request: Request) -> Cells:
    if not hasattr(frame, "iloc") or frame.ndim != 2:
        problem = f"The data are a {type(frame).__name__}."
        raise InputError(Fault(problem, "Give a pandas DataFrame."))
    columns = {str(name): frame.index.get_level_values(name) for name in frame.index.names if name}
    header = [str(name) for name in frame.columns]
    header += [name for name in columns if name not in header]
    columns |= {str(name): column for name, column in frame.items()}

    def batches(names: list[str]) -> Iterator[list[Sequence[Any]]]:
        yield [columns[name].to_numpy(dtype=object, na_value=None).tolist() for name in names]

    return from_columns("DataFrame", header, len(frame), batches, request)
