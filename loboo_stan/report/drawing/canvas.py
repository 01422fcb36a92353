"""Axes at places worked out in inches, since matplotlib's layout engines draw everything twice."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import BboxBase, ScaledTranslation, Transform

from loboo_stan.report import rounding
from loboo_stan.report.drawing import labels, style

WIDTH = 6.6
EDGE = 0.04
TICKS = 0.24
"""Below the axes, for the ticks' numbers."""
LEGEND_HANDLE = 0.45
Limits = tuple[float, float]


class Sheet(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows the figure although pyplot does not know of it."""
        self.savefig(file := io.BytesIO(), format="png", dpi=130)
        return file.getvalue()


class Widened(BboxBase):
    """The axes with so many inches to each side, wherever a user's layout moves them."""

    def __init__(self, axes: Axes, left: float, right: float) -> None:
        super().__init__()
        self._axes, self._margins = axes, np.array([[-left, 0], [right, 0]])
        self.set_children(axes.bbox)

    def get_points(self) -> np.ndarray:
        self._invalid = 0
        return self._axes.bbox.get_points() + self._margins * self._axes.figure.dpi


@dataclass(frozen=True)
class Frame:
    """The room about one pair of axes, with the horizontal one's name and a legend below."""

    left: float
    right: float
    top: float
    axis: str
    legend: Sequence[str]

    @property
    def _centre(self) -> float:
        return (self.left + WIDTH - self.right) / 2

    @property
    def _axis_name(self) -> str:
        return labels.wrapped(self.axis, 2 * (min(self._centre, WIDTH - self._centre) - EDGE))

    @property
    def _entries(self) -> list[str]:
        return [labels.wrapped(name, WIDTH - 2 * LEGEND_HANDLE) for name in self.legend]

    def _legend_columns(self, room: float = WIDTH) -> int:
        widths = [LEGEND_HANDLE + labels.text_width(name) for name in self._entries] or [WIDTH]
        if sum(widths) <= room:
            return len(widths)
        return math.ceil(len(widths) / math.ceil(len(widths) / (room // max(widths) or 1)))

    def new_axes(self, height: float) -> Axes:
        heights = sorted((labels.text_height(name) + 0.045 for name in self._entries), reverse=True)
        legend = sum(heights[: math.ceil(len(heights) / self._legend_columns())])
        bottom = TICKS + labels.text_height(self._axis_name) + legend + 2 * EDGE
        whole, width = bottom + height + self.top, WIDTH - self.left - self.right
        place = self.left / WIDTH, bottom / whole, width / WIDTH, height / whole
        return Sheet(figsize=(WIDTH, whole)).add_axes(place)

    def finish(self, axes: Axes, handles: Sequence[Artist]) -> None:
        axes.spines[["top", "right"]].set_visible(False)
        # A fixed place spares matplotlib from measuring every tick.
        axes.set_xlabel(self._axis_name, fontsize=style.POINTS, parse_math=False)
        axes.xaxis.label.set_fontfamily(rcParams["font.family"])
        axes.xaxis.set_label_coords(0.5, 0, shifted(axes, axes.transAxes, 0, -TICKS))
        if self.legend:
            down = TICKS + labels.text_height(self._axis_name) + 1.5 * EDGE
            cell = axes.get_subplotspec()  # in a user's figure, the legend keeps to its own cell
            room = axes.figure.bbox.width / axes.figure.dpi
            room *= len(cell.colspan) / cell.get_gridspec().ncols if cell else 1
            axes.legend(
                handles,
                self._entries,
                loc="upper center",
                ncols=self._legend_columns(room),
                bbox_to_anchor=(0.5, 0),
                bbox_transform=shifted(axes, axes.transAxes, (self.right - self.left) / 2, -down),
            )


def shifted(axes: Axes, place: Transform, right: float, up: float = 0.0) -> Transform:
    return place + ScaledTranslation(right, up, axes.figure.dpi_scale_trans)


def padded(low: float, high: float) -> Limits:
    margin = 0.03 * (high - low) or 0.05 * abs(high) or 0.5
    return low - margin, high + margin


def set_horizontal(axes: Axes, limits: Limits, log: bool, most: int = 6) -> None:
    axes.set_autoscale_on(False)
    if log:
        axes.set_xscale("log")
    axes.set_xlim(limits)
    mark(axes.xaxis, _log_ticks(*limits, most) if log else linear_ticks(*limits, most))


def linear_ticks(low: float, high: float, most: int) -> list[float]:
    ticks = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
    return [tick if abs(tick) > 1e-9 * (high - low) else 0 for tick in ticks if low <= tick <= high]


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    powers = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for digits in ((1, 2, 5), (1, 3), (1,)):
        ticks = [tick for tick in np.outer(10.0**powers, digits).ravel() if low <= tick <= high]
        if len(ticks) <= most + 1:
            return ticks if len(ticks) > 2 else linear_ticks(low, high, most - 1)
    stride = math.ceil(len(ticks) / most)
    return [tick for tick in ticks if round(math.log10(tick)) % stride == 0]


def mark(axis: Axis, ticks: Sequence[float]) -> None:
    """Ticks that carry their own exponent, so that no offset hides in a corner."""
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: rounding.given(value)))
    axis.set_tick_params(labelsize=style.POINTS, length=3, width=0.6, pad=2.5)
