"""A plan's baskets: from its file, its inline rows or a DataFrame."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from loboo_stan.baskets import basket_rows
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats import in_memory, read_file
from loboo_stan.baskets.formats.grid import Request, folded
from loboo_stan.baskets.patients import counting
from loboo_stan.baskets.table import Baskets
from loboo_stan.errors import InputError
from loboo_stan.plan import PlanFile
from loboo_stan.plan.columns import analysed_names, data_of
from loboo_stan.plan.data import BLANKS, Source
from loboo_stan.plan.mistakes import KeyPath, nearest, quoted, refuse
from loboo_stan.plan.rules.labels import label_mistakes

if TYPE_CHECKING:
    from pandas import DataFrame


def data_exists(plan_file: PlanFile) -> bool:
    """Whether every table that the plan names has arrived."""
    data = data_of(plan_file.plan)
    if data.rows is not None:
        return True
    sources = [data, data.patients.records] if data.patients and data.patients.records else [data]
    return all(source.path and _is_file(_location(plan_file, source.path)) for source in sources)


def read_baskets(plan_file: PlanFile) -> Baskets:
    return read_table(plan_file, None, "outcomes")


def from_frame(plan_file: PlanFile, frame: "DataFrame") -> Baskets:
    """Baskets from a DataFrame that stands in for the table at `data.path`."""
    return read_table(plan_file, frame, "outcomes")


def read_table(plan_file: PlanFile, frame: "DataFrame | None", need: basket_rows.Need) -> Baskets:
    plan, hashes = plan_file.plan, dict[str, str]()
    data = data_of(plan)
    read_main = partial(_read_main, plan_file, frame, hashes)
    if data.patients is None:
        cells = read_main(basket_rows.request(plan, need))
        baskets = basket_rows.to_baskets(plan, cells, need, screened=not plan_file.archived)
    else:
        of_subjects, of_records = counting.requests(plan, data.patients)
        cells, records = _rereadable(read_main, of_subjects), None
        if (source := data.patients.records) is not None:
            key = ("data", "patients", "records")
            records = _rereadable(
                lambda request: _read_source(plan_file, source, key, request, hashes), of_records
            )
            cells.faults += records.faults
            cells.notes += records.notes
            records.faults, records.notes = cells.faults, cells.notes
        baskets = counting.to_baskets(plan, data.patients, cells, records)
    mistakes = label_mistakes(plan, baskets.labels, for_design=False) if need == "outcomes" else ()
    refuse(cells.faults + [plan_file.fault(*mistake) for mistake in mistakes])
    origin = replace(baskets.origin, sha256=hashes, notes=tuple(cells.notes))
    return replace(baskets, origin=origin)


def lacks_outcomes(plan_file: PlanFile) -> bool:
    """Whether a table of baskets has no column of outcomes, or an empty one, as a design's may."""
    plan = plan_file.plan
    if data_of(plan).patients is not None:
        return False
    outcome = analysed_names(plan)[1]
    request = replace(basket_rows.request(plan, "labels"), optional=[outcome])
    cells = _read_main(plan_file, None, {}, request)
    return set(cells.columns.get(outcome, ())) <= set(BLANKS)


def _read_main(
    plan_file: PlanFile, frame: "DataFrame | None", hashes: dict[str, str], request: Request
) -> Cells:
    data = data_of(plan_file.plan)
    if frame is not None:
        return replace(in_memory.read_frame(frame, request), decimal=data.decimal)
    if data.rows is not None:
        return replace(in_memory.read_inline(plan_file, data.rows, request), decimal=data.decimal)
    return _read_source(plan_file, data, ("data",), request, hashes)


def _rereadable(read: Callable[[Request], Cells], request: Request) -> Cells:
    cells = read(request)
    used = {folded(name) for name in cells.columns}
    ignored = [name.strip() for name in cells.header if folded(name) not in {"", *used}]

    def whole_rows(lines: frozenset[int]) -> Cells:
        again = read(replace(request, optional=ignored, lines=lines))
        return replace(again, columns={name: again.columns[name] for name in ignored})

    cells.whole_rows = whole_rows
    return cells


def _location(plan_file: PlanFile, path: str) -> Path:
    """A plan written on Windows must find its data elsewhere too."""
    return plan_file.folder / path.replace("\\", "/")


def _is_file(path: Path) -> bool:
    with suppress(OSError):  # such as a name that is too long
        return path.is_file()
    return False


def _read_source(
    plan_file: PlanFile, source: Source, key: KeyPath, request: Request, hashes: dict[str, str]
) -> Cells:
    if source.path is None:
        remedy = "Add `path`, relative to the plan."
        if plan_file.plan.simulation and key == ("data",):
            remedy += " A design without data is for `loboo-stan simulate`."
        raise InputError(plan_file.fault(key, "names no table.", remedy))
    path = _location(plan_file, source.path)
    if not _is_file(path):
        remedy = "A relative path starts in the plan's folder."
        with suppress(OSError):
            if meant := nearest(
                path.name, (other.name for other in path.parent.iterdir() if other != path)
            ):
                remedy += f" Did you mean {quoted(meant)}?"
        raise InputError(
            plan_file.fault((*key, "path"), f"there is no file {source.path!r}.", remedy)
        )
    cells, digest = read_file(path, source, request)
    name = path.name if hashes.get(path.name, digest) == digest else f"{path.name} (records)"
    hashes[name] = digest
    return cells
