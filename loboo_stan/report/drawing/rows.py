"""Points and intervals, a row for each basket."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from loboo_stan.report.document import RowPlot, Series
from loboo_stan.report.document.plots import Values
from loboo_stan.report.drawing import canvas
from loboo_stan.report.drawing.labels import text_width

MOST_LABELLED = 80
"""With more rows than this, one dense panel shows the pattern and the table gives the names."""
TALLEST = 7.4
REACH = 5
"""Intervals are cut, with an arrowhead, this many times the points' range beyond the points."""

Array = NDArray[np.float64]
Limits = tuple[float, float]


def labelled_panels(plot: RowPlot, labels: Sequence[str], names: Sequence[str]) -> Iterator[Figure]:
    """Panels that each fit a page, all on one scale."""
    limits, count = _limits(plot), len(plot.series)
    row_height = 0.1 * count + (0.1 if len(labels) > 15 else 0.16)
    pages = math.ceil(len(labels) * row_height / TALLEST)
    left = 0.2 + max(map(text_width, labels))
    for rows in np.array_split(np.arange(len(labels)), pages):
        sheet = canvas.Canvas(len(rows) * row_height, left, _legend(plot, names))
        axes = _frame(sheet.axes(), plot, limits, rows)
        axes.set_xlabel(plot.axis)
        canvas.unmark(axes.yaxis)
        _segments(axes, limits[0], limits[1], rows[:-1] + 0.5, color="0.88", linewidth=0.5)
        for row in rows:
            place = axes.get_yaxis_transform()
            axes.text(-0.012, row, labels[row], transform=place, ha="right", va="center_baseline")
        shifts = (np.arange(count) - (count - 1) / 2) * 0.1 / row_height
        handles = [
            _series(axes, series, i, rows, shift, size=4.2)
            for i, (series, shift) in enumerate(zip(plot.series, shifts, strict=True))
        ]
        if plot.observed:
            marker, size = ("x", 6.5) if count == 1 else ("|", 0.85 * 72 * row_height)
            cross = _points(axes, _array(plot.observed)[rows], rows, marker, size, mew=1.5)
            handles.append(Line2D([], [], ls="", marker=cross.get_marker(), mew=1.5, color="0"))
        yield sheet.finish(handles)


def dense_panel(plot: RowPlot, names: Sequence[str]) -> Figure:
    """Each series in a column of its own, against row numbers."""
    limits, count, rows = _limits(plot), len(plot.series), np.arange(len(plot.labels))
    sheet = canvas.Canvas(TALLEST, 0.65, [])
    size = max(1.2, 250 / len(rows))
    for i, series in enumerate(plot.series):
        axes = _frame(sheet.axes(i, count), plot, limits, rows + 1, max(2, 6 // count))
        axes.text(0.5, 1.002, names[i], transform=axes.transAxes, ha="center", va="bottom")
        _series(axes, series, 1, rows, 1, size)
        if plot.observed:
            _points(axes, _array(plot.observed), rows + 1, "x", size + 1.3, mew=0.7)
        if i == 0:
            axes.set_ylabel("Row number")
            canvas.mark(axes.yaxis, 1, len(rows), 10)
        else:
            canvas.unmark(axes.yaxis)
    sheet.figure.supxlabel(plot.axis + "; crosses are observed" * bool(plot.observed))
    return sheet.figure


def _legend(plot: RowPlot, names: Sequence[str]) -> list[str]:
    entries = [*names, "Observed"] if plot.observed else list(names)
    return entries if len(entries) > 1 else []


def _array(values: Values) -> Array:
    return np.array(values, dtype=float)


def _known(*groups: Values) -> Array:
    values = np.concatenate([_array(group) for group in groups])
    return values[np.isfinite(values)]


def _limits(plot: RowPlot) -> Limits:
    """Every point is shown, but one vague interval may not flatten all the others."""
    points = _known(plot.observed, [plot.guide], *(series.middle for series in plot.series))
    if not points.size:
        return canvas.padded(0, 1)
    ends = _known(list(points), *(end for s in plot.series for end in (s.lower, s.upper)))
    widths = np.concatenate([_array(s.upper) - _array(s.lower) for s in plot.series])
    reach = REACH * max(np.ptp(points), min(widths[widths > 0], default=0))
    return canvas.padded(
        max(ends.min(), points.min() - reach), min(ends.max(), points.max() + reach)
    )


def _frame(axes: Axes, plot: RowPlot, limits: Limits, rows: NDArray, ticks: int = 6) -> Axes:
    axes.set_xlim(limits)
    axes.set_ylim(rows[-1] + 0.5, rows[0] - 0.5)
    axes.spines["left"].set_visible(False)
    canvas.mark(axes.xaxis, *limits, ticks)
    if plot.guide is not None:
        axes.add_line(Line2D([plot.guide] * 2, axes.get_ylim(), color="0.3", ls="--", lw=0.8))
    return axes


def _series(
    axes: Axes, series: Series, index: int, rows: NDArray, shift: float, size: float
) -> Line2D:
    shade, heights = canvas.SHADES[index % 2], rows + shift
    if series.lower:
        left, right = axes.get_xlim()
        lower, upper = _array(series.lower)[rows], _array(series.upper)[rows]
        starts, stops = np.maximum(lower, left), np.minimum(upper, right)
        _segments(axes, starts, stops, heights, color=shade, linewidth=size / 3.6)
        for cut, edge, arrow in ((lower < left, starts, "<"), (upper > right, stops, ">")):
            if cut.any():
                _points(axes, edge[cut], heights[cut], arrow, size, color=shade)
    marker, face = canvas.MARKERS[index % len(canvas.MARKERS)], shade if index % 2 else "white"
    middle = _array(series.middle)[rows]
    return _points(axes, middle, heights, marker, size, color=shade, mfc=face, mew=size / 4.5)


def _points(axes: Axes, x: Array, y: NDArray, marker: str, size: float, **style: object) -> Line2D:
    line = Line2D(x, y, linestyle="", marker=marker, markersize=size, color="0", clip_on=False)
    line.set(**style)
    axes.add_artist(line)
    return line


def _segments(
    axes: Axes, starts: Array | float, stops: Array | float, y: NDArray, **style: object
) -> None:
    """One broken line, since an artist for each row would be many times slower."""
    x = np.column_stack(np.broadcast_arrays(starts, stops, np.full(len(y), np.nan)))
    line = Line2D(x.ravel(), np.repeat(y, 3), solid_capstyle="butt", clip_on=False)
    line.set(**style)
    axes.add_artist(line)
