"""Axes at places worked out in inches, since matplotlib's layout engines draw everything twice."""

import math
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from loboo_stan.report import rounding
from loboo_stan.report.drawing.labels import text_width

WIDTH = 6.6
RIGHT = 0.3
BOTTOM = 0.48
LEGEND_LINE = 0.18
MARKERS = "osD^v<>pXP"
SHADES = ("0", "0.45")
DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (6, 1, 1, 1, 1, 1)))


class Canvas:
    """A figure with a legend above, and room for one row of axes."""

    def __init__(self, height: float, left: float, legend: Sequence[str]) -> None:
        self.left, self.height, self.names = left, height, legend
        entries = [0.48 + text_width(name) for name in legend] or [WIDTH]
        self.legend_columns = len(entries) if sum(entries) <= WIDTH else int(WIDTH / max(entries))
        top = 0.16 + LEGEND_LINE * math.ceil(len(legend) / self.legend_columns)
        self.figure = Figure(figsize=(WIDTH, BOTTOM + height + top))

    def axes(self, index: int = 0, count: int = 1) -> Axes:
        whole, each = self.figure.get_figheight(), (WIDTH - self.left) / count
        left, width = self.left + index * each, each - RIGHT
        axes = self.figure.add_axes(
            (left / WIDTH, BOTTOM / whole, width / WIDTH, self.height / whole)
        )
        axes.set_autoscale_on(False)
        # Fixed places spare matplotlib from measuring every tick to place labels that are empty.
        axes.xaxis.set_label_coords(0.5, -0.27 / self.height)
        axes.yaxis.set_label_coords((0.2 - self.left) / width, 0.5)
        return axes

    def finish(self, handles: Sequence[Artist]) -> Figure:
        if self.names:
            self.figure.legend(handles, self.names, loc="upper center", ncols=self.legend_columns)
        return self.figure


def padded(low: float, high: float) -> tuple[float, float]:
    margin = 0.03 * (high - low) or 0.05 * abs(high) or 0.5
    return low - margin, high + margin


def mark(axis: Axis, low: float, high: float, most: int = 6) -> None:
    """Ticks that carry their own exponent, so that no offset hides in a corner."""
    ticks = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    tiny = 1e-9 * (high - low)
    axis.set_major_locator(
        FixedLocator([t if abs(t) > tiny else 0 for t in ticks if low <= t <= high])
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: rounding.given(value)))


def unmark(axis: Axis) -> None:
    axis.set_major_locator(NullLocator())
    axis.set_visible(False)
