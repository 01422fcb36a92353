"""What a figure shows, with nothing about how it is drawn. `None` is a value that is left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Values = Sequence[float | None]
MOST_LABELLED = 100
"""More baskets than this, in one dense panel, show their pattern and not their names."""
LOWEST_ROW, TOTAL_ROW = 0.128, 0.17
"""Inches."""


@dataclass(frozen=True)
class Series:
    """A point in each row, with an interval if `lower` and `upper` are given."""

    name: str
    middle: Values
    lower: Values = ()
    upper: Values = ()
    role: Literal["model", "own", "observed", "reference"] = "model"
    """A model's result; a basket's own estimate, which the next series shrinks; an outcome to set
    against the row's intervals; or a mark to compare the points with."""


@dataclass(frozen=True)
class Shape:
    """A distribution in a row: bars of the given width, or else a curve."""

    x: Sequence[float]
    height: Sequence[float]
    tail: Sequence[bool]
    bar_width: float | None = None


@dataclass(frozen=True)
class TextColumn:
    header: str
    cells: Sequence[str]


@dataclass(frozen=True)
class RowPlot:
    """Labelled rows on one horizontal axis, between columns of text."""

    labels: Sequence[str]
    axis: str
    series: Sequence[Series]
    guide: float | Values | None = None
    """Where to draw a dashed line: across all rows, or in each."""
    guide_name: str = ""
    log: bool = False
    limits: tuple[float | None, float | None] = (None, None)
    before: Sequence[TextColumn] = ()
    after: Sequence[TextColumn] = ()
    marked: Sequence[bool] = ()
    """The rows that stand out."""
    marked_name: str = ""
    shapes: Sequence[Shape | None] = ()
    totals: int = 0
    """How many of the last rows are not baskets."""
    height: float | None = None
    """Inches that the rows should fit. Baskets that are too many for it go unlabelled."""


def labels_fit(plot: RowPlot) -> bool:
    least = LOWEST_ROW * (len(plot.labels) - plot.totals) + TOTAL_ROW * plot.totals
    return plot.height is None or least <= plot.height


@dataclass(frozen=True)
class Curve:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    errors: Sequence[float] = ()
    """Drawn as bars of two errors each way."""
    filled: bool = False


@dataclass(frozen=True)
class LinePlot:
    x_axis: str
    y_axis: str
    curves: Sequence[Curve]
    y_range: tuple[float | None, float | None] = (None, None)
    guide: float | None = None
    """Where on the horizontal axis to draw a dashed line."""
    guide_name: str = ""
    log: bool = False
