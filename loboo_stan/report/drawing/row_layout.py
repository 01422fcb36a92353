"""Where the rows and the columns of text of a `RowPlot` go, in inches, and what its axis spans."""

import math
import statistics
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from loboo_stan.report.document import RowPlot
from loboo_stan.report.document.plots import (
    LOWEST_ROW,
    MOST_LABELLED,
    TOTAL_ROW,
    Series,
    TextColumn,
    Values,
    labels_fit,
)
from loboo_stan.report.drawing import canvas, labels

TALLEST = 7.6
SHAPED_ROW, A_SERIES = 0.36, 0.085
GAP = 0.14
NARROWEST_AXIS, WIDEST_LABEL, NARROWEST_LABEL = 2.1, 2.4, 1.1
REACH = 2
"""Intervals are cut, with an arrowhead, this many times the points' range beyond the points."""

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Layout:
    labels: list[str]
    heights: Array
    first_labelled: int
    label_width: float
    before: list[float]
    after: list[float]
    """The columns' widths, each with the gap before it."""
    top: float
    limits: canvas.Limits

    @classmethod
    def of(cls, plot: RowPlot) -> "Layout":
        baskets, room = len(plot.labels) - plot.totals, plot.height or TALLEST
        dense = baskets > MOST_LABELLED or not labels_fit(plot)
        first = baskets * dense
        shown = first < len(plot.labels)
        before, after = (
            [_width(column, first) for column in side if shown]
            for side in (plot.before, plot.after)
        )
        spare = canvas.WIDTH - NARROWEST_AXIS - sum(before) - sum(after) - 2 * GAP
        widest = min(max(spare, NARROWEST_LABEL), WIDEST_LABEL)
        weights = [labels.BOLDER if bold else 1.0 for bold in emphasised(plot)]
        texts = [""] * first + [
            labels.wrapped(label, widest / weight)
            for label, weight in zip(plot.labels[first:], weights[first:], strict=True)
        ]
        width = max(labels.text_width(t) * w for t, w in zip(texts, weights, strict=True))
        room -= TOTAL_ROW * plot.totals + labels.LINE * "".join(texts).count("\n")
        each = min(_wanted_height(plot), max(room, 1.0) / baskets)
        if not dense:
            each = max(each, LOWEST_ROW, 0.75 * _wanted_height(plot) * (plot.height is None))
        heights = np.array([each] * baskets + [max(each, TOTAL_ROW)] * plot.totals)
        for row, text in enumerate(texts):
            if "\n" in text:
                heights[row] = max(heights[row], labels.text_height(text) + 0.04)
        headers = [column.header for column in (*plot.before, *plot.after) if shown]
        top = max(map(labels.text_height, headers), default=0.0) + 2 * canvas.EDGE
        return cls(texts, heights, first, width, before, after, top, _limits(plot))

    @property
    def left(self) -> float:
        return max(canvas.EDGE + self.label_width + sum(self.before) + GAP, 0.3)

    @property
    def right(self) -> float:
        return max(sum(self.after) + canvas.EDGE, 0.3)

    def pages(self) -> list[NDArray]:
        """The rows of each panel that fits a page."""
        ends = np.array(list(accumulate(self.heights)))
        count = math.ceil(ends[-1] / TALLEST - 0.05) or 1
        page = np.floor((ends - self.heights / 2) / ends[-1] * count)
        return [np.flatnonzero(page == number) for number in np.unique(page)]


def emphasised(plot: RowPlot) -> list[bool]:
    baskets = len(plot.labels) - plot.totals
    return [*(plot.marked or [False] * baskets)][:baskets] + [True] * plot.totals


def stacked_series(plot: RowPlot) -> list[Series]:
    """Intervals lie one below another in a row, and bare points side by side."""
    return [series for series in plot.series if series.lower]


def as_array(values: Values) -> Array:
    return np.array(values, dtype=float)


def guides(plot: RowPlot) -> Array:
    return np.broadcast_to(np.array(plot.guide, dtype=float), len(plot.labels))


def _width(column: TextColumn, first: int) -> float:
    texts = [column.header, *column.cells[first:]]
    return GAP + 1.1 * max(map(labels.text_width, texts))


def _wanted_height(plot: RowPlot) -> float:
    return SHAPED_ROW if plot.shapes else 0.09 + A_SERIES * max(len(stacked_series(plot)), 1)


def _limits(plot: RowPlot) -> canvas.Limits:
    """Every point is shown, but one vague interval may not flatten all the others."""

    def placed(values: Values | Array) -> Array:
        found = np.array(values, dtype=float)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(found) if plot.log else found

    def finite(*groups: Array) -> Array:
        values = np.concatenate(groups)
        return values[np.isfinite(values)]

    points = finite(placed(guides(plot)), *(placed(series.middle) for series in plot.series))
    points = points if points.size else np.array([0.0, 1.0])
    lowers, uppers = (
        np.concatenate([placed(getattr(series, end)) for series in plot.series])
        for end in ("lower", "upper")
    )
    outlines = [placed(s.x) for s in plot.shapes if s is not None and s.bar_width is None]
    ends, widths = finite(points, lowers, uppers, *outlines), finite(uppers - lowers)
    usual = statistics.median_low([*widths[widths > 0]] or [0.0])
    reach = max(REACH * np.ptp(points), usual) / (1 + 2 * plot.log) + usual / 2
    found = max(ends.min(), points.min() - reach), min(ends.max(), points.max() + reach)
    low, high = canvas.padded(
        *(own if end is None else end for own, end in zip(found, plot.limits, strict=True))
    )
    return (math.exp(low), math.exp(high)) if plot.log else (low, high)
