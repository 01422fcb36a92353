"""Table columns from result records. A column of estimates always carries its largest error."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from loboo_stan.numerics.estimates import UNKNOWN_ERROR
from loboo_stan.report import rounding
from loboo_stan.report.document import Column

Style = Callable[[float | None], str] | Sequence[float]
"""How to print each value; or, for values in the outcome's units, each row's spread."""


class Estimated(Protocol):
    @property
    def mcse(self) -> Mapping[str, float]: ...


class Interval(Protocol):
    @property
    def lower(self) -> float: ...
    @property
    def median(self) -> float: ...
    @property
    def upper(self) -> float: ...


Records = Sequence[Estimated | None]


def words(header: str, cells: Iterable[str]) -> Column:
    return Column(header, list(cells), numeric=False)


def numbers(header: str, cells: Iterable[object]) -> Column:
    """Counts, or numbers already printed, that have no numerical error."""
    return Column(header, [rounding.MISSING if cell is None else str(cell) for cell in cells])


def estimates(header: str, records: Records, field: str, style: Style) -> Column:
    return Column(header, _cells(records, field, style), error=largest_error(records, field))


def intervals(header: str, records: Records, style: Style) -> Column:
    ends = zip(_cells(records, "lower", style), _cells(records, "upper", style), strict=True)
    cells = [low if low == rounding.MISSING else f"{low} to {high}" for low, high in ends]
    return Column(header, cells, error=largest_error(records, "lower", "upper"))


def spreads(records: Iterable[Interval]) -> list[float]:
    return rounding.aligned([rounding.spread_of(r.lower, r.median, r.upper) for r in records])


def stated(record: Estimated, field: str, style: Callable[[float | None], str]) -> str:
    """An estimate for a sentence, with its error."""
    text = style(getattr(record, field))
    if mark := _mark(record, field):
        return text + mark
    with_error = rounding.with_error(text, record.mcse.get(field))
    return text + out_of(record, field) + with_error.removeprefix(text)


def out_of(record: object, field: str) -> str:
    """Under looks, a predicted count comes with its size."""
    size = getattr(record, f"{field}_size", None)
    return "" if size is None else f"/{rounding.whole(size)}"


def _mark(record: Estimated | None, field: str) -> str:
    return "?" * bool(record and record.mcse.get(field) == UNKNOWN_ERROR)


def _cells(records: Records, field: str, style: Style) -> list[str]:
    values = [None if record is None else getattr(record, field) for record in records]
    if callable(style):
        return [
            style(value) + out_of(record, field) + _mark(record, field)
            for value, record in zip(values, records, strict=True)
        ]
    return [
        rounding.measure(value, spread, record.mcse.get(field, 0.0) if record else 0.0)
        for value, spread, record in zip(values, style, records, strict=True)
    ]


def largest_error(records: Records, *fields: str) -> str:
    errors = [r.mcse[field] for r in records if r for field in fields if field in r.mcse]
    known = [error for error in errors if error < UNKNOWN_ERROR]
    return rounding.error(max(known)) if known else ""
