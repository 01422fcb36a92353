"""What a figure shows, with nothing about how it is drawn. `None` is a value that is left out."""

from collections.abc import Sequence
from dataclasses import dataclass

Values = Sequence[float | None]


@dataclass(frozen=True)
class Series:
    """A point in each row, with an interval if `lower` and `upper` are given."""

    name: str
    middle: Values
    lower: Values = ()
    upper: Values = ()


@dataclass(frozen=True)
class RowPlot:
    """A labelled row for each row of the table before it, on one horizontal axis."""

    labels: Sequence[str]
    axis: str
    series: Sequence[Series]
    observed: Values = ()
    guide: float | None = None
    """Where to draw a dashed line across all rows."""


@dataclass(frozen=True)
class Curve:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    errors: Sequence[float] = ()
    """Drawn as bars of two errors each way."""


@dataclass(frozen=True)
class LinePlot:
    x_axis: str
    y_axis: str
    curves: Sequence[Curve]
    y_range: tuple[float | None, float | None] = (None, None)
    guide: float | None = None
    """The height of a dotted line."""
