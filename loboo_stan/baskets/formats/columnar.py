"""Formats that store typed, named columns: SAS transport, SAS data sets and Parquet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from loboo_stan.baskets.cells import Cells, to_cell
from loboo_stan.baskets.formats import transport
from loboo_stan.baskets.formats.grid import Request, collect
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.data import Source

_BATCH_CELLS = 2_500_000
_BYTES = "iso-8859-1"
"""Gives each byte as the character of that number."""

Batches = Callable[[list[str]], Iterable[Sequence[Sequence[Any]]]]
"""Given column names, yields those columns a batch of rows at a time."""


def from_columns(
    file: str, header: list[str], rows: int, batches: Batches, request: Request
) -> Cells:
    if rows > request.most_rows:
        request.refuse_rows(file)
    names = [header[i] for i in sorted(set(request.positions(file, None, header).values()))]
    values = (
        row
        for batch in batches(names)
        for row in zip(*(map(to_cell, c) for c in batch), strict=True)
    )
    # A row may be empty in the wanted columns alone. A filler keeps it from passing as blank.
    numbered = (
        (number, (*row, "row") if len(names) < len(header) else row)
        for number, row in enumerate(values, start=1)
    )
    cells = collect(file, (None, names), numbered, request)
    cells.header = header
    return cells


def read_xpt(path: Path, source: Source, request: Request) -> Cells:
    import pyreadstat

    _, about = pyreadstat.read_xport(path, metadataonly=True, output_format="dict", encoding=_BYTES)
    transport.check_whole(path, sum(about.variable_storage_width.values()))
    return _read_sas(pyreadstat.read_xport, path, source, request)


def read_sas7bdat(path: Path, source: Source, request: Request) -> Cells:
    import pyreadstat

    return _read_sas(pyreadstat.read_sas7bdat, path, source, request)


def _read_sas(reader: Callable[..., Any], path: Path, source: Source, request: Request) -> Cells:
    """Python decodes a stated encoding: the library's names for them differ, and by platform."""
    read = partial(
        reader,
        path,
        encoding=source.encoding and _BYTES,
        output_format="dict",
        disable_datetime_conversion=True,
    )

    def decoded(values: Sequence[Any]) -> Sequence[Any]:
        if (encoding := source.encoding) is None:
            return values
        return [
            v.encode(_BYTES).decode(encoding) if isinstance(v, str) and not v.isascii() else v
            for v in values
        ]

    _, about = read(metadataonly=True)
    stored_names = dict(zip(decoded(about.column_names), about.column_names, strict=True))

    def batches(names: list[str]) -> Iterator[list[Sequence[Any]]]:
        wanted = [stored_names[name] for name in names]
        last = max(request.lines or [request.most_rows + 1])
        step = min(_BATCH_CELLS // len(names), last)
        for offset in range(0, last, step):
            columns, _ = read(usecols=wanted, row_offset=offset, row_limit=step)
            yield [decoded(columns[name]) for name in wanted]
            if len(columns[wanted[0]]) < step:
                return

    return from_columns(path.name, list(stored_names), about.number_rows or 0, batches, request)


def read_parquet(path: Path, source: Source, request: Request) -> Cells:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        remedy = "Run: pip install 'loboo_stan[parquet]'"
        raise InputError(Fault("Parquet needs pyarrow.", remedy, path.name)) from None

    with ParquetFile(path) as file:

        def batches(names: list[str]) -> Iterator[list[Sequence[Any]]]:
            for batch in file.iter_batches(columns=names, use_threads=False):
                yield [batch[name].to_pylist() for name in names]

        return from_columns(
            path.name, file.schema_arrow.names, file.metadata.num_rows, batches, request
        )
