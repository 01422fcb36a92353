"""Curves, told apart by colours, dashes and markers."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from loboo_stan.report.document import Curve, LinePlot
from loboo_stan.report.drawing import canvas, style

HEIGHT = 1.55
MOST_MARKED = 25


def draw_lines(plot: LinePlot, axes: Axes | None) -> Axes:
    guided = plot.guide is not None and bool(plot.guide_name)
    names = [curve.name for curve in plot.curves] + [plot.guide_name] * guided
    frame = canvas.Frame(1.05, 1.05, 0.1, plot.x_axis, names)
    axes = axes or frame.new_axes(HEIGHT)
    handles = [_curve(axes, curve, index) for index, curve in enumerate(plot.curves)]
    x, y = (np.concatenate([getattr(curve, side) for curve in plot.curves]) for side in "xy")
    x = np.append(x, [] if plot.guide is None else [plot.guide])
    if plot.log:
        left, right = np.exp(canvas.padded(np.log(x.min()), np.log(x.max())))
    else:
        left, right = canvas.padded(x.min(), x.max())
    canvas.set_horizontal(axes, (left, right), plot.log)
    bottom, top = (
        automatic if chosen is None else chosen
        for chosen, automatic in zip(plot.y_range, canvas.padded(y.min(), y.max()), strict=True)
    )
    axes.set_ylim(bottom, top)
    canvas.mark(axes.yaxis, canvas.linear_ticks(bottom, top, 5))
    axes.set_ylabel(plot.y_axis, fontsize=style.POINTS, parse_math=False)
    axes.yaxis.set_label_coords(0, 0.5, canvas.shifted(axes, axes.transAxes, -0.55))
    if plot.guide is not None:
        guide = axes.add_line(Line2D([plot.guide] * 2, [bottom, top], **style.GUIDE))
        handles += [guide] * guided
    frame.finish(axes, handles)
    return axes


def _curve(axes: Axes, curve: Curve, index: int) -> Line2D:
    look, x, y = style.of_model(index), np.array(curve.x), np.array(curve.y)
    if len(x) > MOST_MARKED:
        look["marker"] = ""
    if curve.filled:
        outline = np.column_stack([[x[0], *x, x[-1]], [0, *y, 0]])
        axes.add_artist(Polygon(outline, color=style.PALE, alpha=0.6, linewidth=0))
    if curve.errors:
        bars = y[:, None] + np.outer(curve.errors, [-2, 2, np.nan])
        axes.add_line(Line2D(np.repeat(x, 3), bars.ravel(), color=look["color"], linewidth=0.7))
    dashes = style.DASHES[index % len(style.DASHES)]
    return axes.add_line(Line2D(x, y, linestyle=dashes, linewidth=1.4, ms=4, clip_on=False, **look))
