"""Points, intervals and distributions, a row for each basket."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import BboxTransformTo, TransformedPatchPath, blended_transform_factory
from numpy.typing import NDArray

from loboo_stan.report.document import RowPlot, Series
from loboo_stan.report.document.plots import Shape
from loboo_stan.report.drawing import canvas, labels, style
from loboo_stan.report.drawing.row_layout import (
    GAP,
    Array,
    Layout,
    as_array,
    emphasised,
    guides,
    stacked_series,
)

WIDEST_BAR = 0.03
"""As a share of the axis."""
SHAPE_NAMES = ("Predicted distribution", "Tail from the observed value")
_LOOKS: dict[str, dict[str, Any]] = {
    "own": {"color": style.MUTED, "marker": "o", "mfc": "white"},
    "observed": {"color": style.INK, "marker": "v", "mfc": style.INK},
    "reference": {"color": style.MUTED, "marker": "|", "mfc": style.MUTED},
}


def draw_rows(plot: RowPlot, layout: Layout, rows: NDArray, axes: Axes | None) -> Axes:
    legend = [series.name for series in plot.series] if len(plot.series) > 1 else []
    legend += SHAPE_NAMES * any(plot.shapes)
    legend += [plot.guide_name] * bool(plot.guide_name)
    legend += [plot.marked_name] * any(plot.marked)
    frame = canvas.Frame(layout.left, layout.right, layout.top, plot.axis, legend)
    panel = _Panel(plot, layout, rows, axes or frame.new_axes(layout.heights[rows].sum()))
    frame.finish(panel.axes, panel.draw())
    return panel.axes


@dataclass
class _Panel:
    """The vertical axis runs down from the first row's top, in inches."""

    plot: RowPlot
    layout: Layout
    rows: NDArray
    axes: Axes

    @cached_property
    def heights(self) -> Array:
        return self.layout.heights[self.rows]

    @cached_property
    def centres(self) -> Array:
        return np.cumsum(self.heights) - self.heights / 2

    @cached_property
    def usual(self) -> float:
        return float(self.layout.heights.min())

    @cached_property
    def marked(self) -> NDArray:
        return np.isin(self.rows, np.flatnonzero(self.plot.marked))

    @cached_property
    def totals(self) -> NDArray:
        return self.rows >= len(self.plot.labels) - self.plot.totals

    @property
    def baselines(self) -> Array:
        return self.centres + 0.27 * self.usual

    def draw(self) -> list[Artist]:
        """Returns the legend's handles."""
        axes, plot, layout = self.axes, self.plot, self.layout
        width = canvas.WIDTH - layout.left - layout.right
        canvas.set_horizontal(axes, layout.limits, plot.log, 5 if width < 3 else 6)
        axes.set_ylim(self.heights.sum(), 0)
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
        self._ruling()
        self._texts()
        others: list[Artist] = self._shapes() if any(plot.shapes) else []
        if plot.guide is not None:
            others += [self._guide()] * bool(plot.guide_name)
        others += [Patch(color=style.ACCENT_BAND)] * any(plot.marked)
        series = list(self._all_series())
        return [*series * (len(series) > 1), *others]

    def _ruling(self) -> None:
        """Bands and rules run the whole width, behind the columns of text too."""
        axes, layout, tops = self.axes, self.layout, self.centres - self.heights / 2
        ends, whole = (0.0, 1.0), canvas.Widened(axes, layout.left, layout.right)
        across = blended_transform_factory(BboxTransformTo(whole), axes.transData)
        shared: dict[str, Any] = {"transform": across, "clip_on": False, "zorder": 0.5}
        shared["in_layout"] = False
        bottoms = tops + self.heights
        bands = [_box(*ends, *each) for each in np.column_stack([tops, bottoms])[self.marked]]
        self._fill(bands, style.ACCENT_BAND, **shared)
        labelled = self.rows >= layout.first_labelled
        self._segments(*ends, tops[labelled], color=style.RULE, linewidth=0.4, **shared)
        firm = [0.0] * bool(labelled.any() and (layout.before or layout.after))
        firm += list(tops[self.totals][:1])
        self._segments(*ends, np.array(firm), color=style.INK, linewidth=0.6, **shared)

    def _texts(self) -> None:
        plot, layout, axes = self.plot, self.layout, self.axes
        bold = emphasised(plot)
        unused_clip = TransformedPatchPath(axes.patch)  # or the axes would make one for each text
        shown = [
            (row, y)
            for row, y in zip(self.rows, self.centres, strict=True)
            if row >= layout.first_labelled
        ]

        def column(header: str, cells: Sequence[str], edge: int, shift: float, align: str) -> None:
            place = canvas.shifted(axes, axes.get_yaxis_transform(), shift)
            lowered = canvas.shifted(axes, place, 0, -labels.HALF_LETTER)
            shared: dict[str, Any] = {"ha": align, "clip_on": False, "clip_path": unused_clip}
            if header:
                look: dict[str, Any] = {"transform": place, "va": "bottom", "weight": "bold"}
                axes.add_artist(Text(edge, -0.03, header, **look, **shared))
            for row, y in shown:
                look = {"weight": "bold"} if bold[row] and align == "left" else {}
                if "\n" in cells[row]:
                    look |= {"transform": place, "va": "center"}
                if cells[row]:
                    look = {"transform": lowered} | look | shared
                    axes.add_artist(labels.Label(edge, y, cells[row], **look))

        start = canvas.EDGE - layout.left
        column("", layout.labels, 0, start, "left")
        for text, end in zip(plot.before, accumulate(layout.before), strict=False):
            column(text.header, text.cells, 0, start + layout.label_width + end, "right")
        for text, end in zip(plot.after, accumulate(layout.after), strict=False):
            column(text.header, text.cells, 1, end, "right")
        if baskets := layout.first_labelled:
            middle = self.centres[~self.totals].mean()
            place = canvas.shifted(axes, axes.get_yaxis_transform(), -GAP)
            note = Text(0, middle, f"{baskets} baskets", rotation=90, ha="center", va="center")
            note.set(transform=place, clip_on=False)
            axes.add_artist(note)

    def _guide(self) -> Line2D:
        x, tops = guides(self.plot)[self.rows], self.centres - self.heights / 2
        if (x == x[0]).all():
            line = Line2D(x[[0, 0]], [0, self.heights.sum()], **style.GUIDE)
        else:
            y = np.column_stack([tops, tops + self.heights, np.nan * tops])
            line = Line2D(np.repeat(x, 3), y.ravel(), **style.GUIDE)
        line.set_zorder(1)
        return self.axes.add_line(line)

    def _shapes(self) -> list[Artist]:
        outlines: dict[str, list[Array]] = {style.PALE: [], style.TAIL: [], style.ACCENT: []}
        widest = WIDEST_BAR * np.ptp(self.layout.limits)
        for row, baseline, marked in zip(self.rows, self.baselines, self.marked, strict=True):
            if (shape := self.plot.shapes[row]) is not None:
                tail = np.array(shape.tail)
                dark = style.ACCENT if marked else style.TAIL
                outline = shape, baseline, 0.6 * self.usual, widest
                outlines[style.PALE] += _outlines(
                    *outline, ~tail if shape.bar_width else tail | True
                )
                outlines[dark] += _outlines(*outline, tail)
        for colour, polygons in outlines.items():
            self._fill(polygons, colour)
        return [Patch(color=style.PALE), Patch(color=style.TAIL)]

    def _all_series(self) -> Iterator[Line2D]:
        plot = self.plot
        stacked = stacked_series(plot)
        step = min(0.085, self.usual / (len(stacked) + 0.3))
        size = min(4.2, max(1.5, 66 * step))
        (left, right), models, own = self.layout.limits, 0, None
        for series in plot.series:
            y = self.centres
            if any(each is series for each in stacked):
                place = next(i for i, each in enumerate(stacked) if each is series)
                y = y + (place - (len(stacked) - 1) / 2) * step * ~self.totals
            look = _LOOKS.get(series.role) or style.of_model(models)
            x = as_array(series.middle)[self.rows]
            x = np.where((x >= left) & (x <= right), x, np.nan)
            if plot.shapes and series.role == "model":
                y, look = self.baselines + 0.1 * self.usual, {"color": style.INK, "marker": ""}
            elif plot.shapes:
                self._join(x, self.baselines, x, y - 0.3 * self.usual, color=style.INK, lw=0.7)
                y = y - 0.37 * self.usual
            elif series.role == "observed":
                look = {"color": style.INK, "marker": "x" if len(stacked) == 1 else "|"}
            if own is not None:
                self._join(*own, x, y, color=style.MUTED, linewidth=0.6, linestyle=(0, (1, 1)))
            own = (x, y) if series.role == "own" else None
            models += series.role == "model"
            yield self._series(series, x, y, look, size)

    def _series(self, series: Series, x: Array, y: Array, look: dict, size: float) -> Line2D:
        left, right = self.layout.limits
        thickness = size / (6 if series.role == "own" else 3.4)
        if series.lower:
            lower, upper = (as_array(end)[self.rows] for end in (series.lower, series.upper))
            starts, stops = np.clip(lower, left, right), np.clip(upper, left, right)
            self._segments(starts, stops, y, color=look["color"], linewidth=thickness)
            for cut, edge, arrow in ((lower < left, starts, "<"), (upper > right, stops, ">")):
                self._points(edge[cut], y[cut], color=look["color"], marker=arrow, ms=0.8 * size)
        look = look | {"ms": size * (0.85 if series.role == "own" else 1), "mew": size / 5}
        if series.role == "observed":  # even in the thinnest rows
            look |= {"ms": max(size, 2.5), "mew": 0.8}
        handle = Line2D([], [], linewidth=thickness * bool(series.lower), **look)
        if look["marker"] == "|":
            look |= {"ms": 60 * self.usual, "mew": 1.3 if series.role == "observed" else 0.8}
        diamonds = self.totals & (series.role == "model")
        accented = self.marked & (series.role == "observed")
        for rows, changes in (
            (~diamonds & ~accented, {}),
            (diamonds, {"marker": "D", "ms": 4.6}),
            (accented, {"color": style.ACCENT, "mfc": style.ACCENT, "ms": 1.3 * look["ms"]}),
        ):
            self._points(x[rows], y[rows], **look | changes)
        return handle

    def _points(self, x: Array, y: Array, **look: Any) -> None:
        if len(x) and look["marker"]:
            self.axes.add_artist(Line2D(x, y, linestyle="", clip_on=False, zorder=3, **look))

    def _segments(self, starts: Array | float, stops: Array | float, y: Array, **look: Any) -> None:
        self._join(starts, y, stops, y, **look)

    def _join(self, x0: Any, y0: Array, x1: Any, y1: Array, **look: Any) -> None:
        """One broken line, since an artist for each row would be many times slower."""
        if len(y0):
            gaps = np.full(len(y0), np.nan)
            x, y = (np.column_stack(np.broadcast_arrays(*e, gaps)) for e in ((x0, x1), (y0, y1)))
            self.axes.add_artist(Line2D(x.ravel(), y.ravel(), solid_capstyle="butt", **look))

    def _fill(self, polygons: list[Array], colour: str, **look: Any) -> None:
        if polygons:
            corners = np.concatenate(polygons)
            codes = np.full(len(corners), Path.LINETO)
            codes[[0, *accumulate(map(len, polygons[:-1]))]] = Path.MOVETO
            path = Path(corners, codes)
            self.axes.add_artist(PathPatch(path, facecolor=colour, linewidth=0, **look))


def _box(left: float, right: float, top: float, bottom: float) -> Array:
    return np.array([[left, bottom], [left, top], [right, top], [right, bottom]])


def _outlines(
    shape: Shape, baseline: float, height: float, widest: float, part: NDArray
) -> list[Array]:
    x, tops = np.array(shape.x), baseline - height * np.array(shape.height) / max(shape.height)
    # However improbable, a possible outcome leaves a trace, and so a far tail can be seen.
    x, tops = x[part], np.minimum(tops[part], baseline - 0.008)
    if shape.bar_width is not None:
        half = min(0.4 * shape.bar_width, widest / 2)
        return [_box(at - half, at + half, top, baseline) for at, top in zip(x, tops, strict=True)]
    return [np.column_stack([[x[0], *x, x[-1]], [baseline, *tops, baseline]])] if len(x) else []
