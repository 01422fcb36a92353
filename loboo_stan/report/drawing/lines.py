"""Curves, told apart by dashes, shades and markers."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from loboo_stan.report.document import LinePlot
from loboo_stan.report.drawing import canvas

MOST_MARKED = 25


def line_panel(plot: LinePlot, names: Sequence[str]) -> Figure:
    sheet = canvas.Canvas(2.2, 0.8, names)
    axes = sheet.axes()
    handles = []
    for i, curve in enumerate(plot.curves):
        shade, x, y = canvas.SHADES[i % 2], np.array(curve.x), np.array(curve.y)
        marker = canvas.MARKERS[i % len(canvas.MARKERS)] if len(x) <= MOST_MARKED else ""
        dashes = canvas.DASHES[i % len(canvas.DASHES)]
        line = Line2D(x, y, color=shade, ls=dashes, lw=1.3, marker=marker, ms=4, mfc="white")
        handles.append(axes.add_line(line))
        if curve.errors:
            bars = y[:, None] + np.outer(curve.errors, [-2, 2, np.nan])
            axes.add_line(Line2D(np.repeat(x, 3), bars.ravel(), color=shade, lw=0.7))
    left, right = canvas.padded(*axes.dataLim.intervalx)
    if plot.guide is not None:
        axes.add_line(Line2D([left, right], [plot.guide] * 2, color="0.3", ls=":", lw=0.8))
    bottom, top = (
        automatic if chosen is None else chosen
        for chosen, automatic in zip(
            plot.y_range, canvas.padded(*axes.dataLim.intervaly), strict=True
        )
    )
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=plot.x_axis, ylabel=plot.y_axis)
    canvas.mark(axes.xaxis, left, right)
    canvas.mark(axes.yaxis, bottom, top, 5)
    return sheet.finish(handles)
