"""From a figure's description to the images of a page, a file, or a matplotlib figure."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Panel

from loboo_stan.report.document import Figure, LinePlot, RowPlot
from loboo_stan.report.document.text import visible
from loboo_stan.report.drawing import labels
from loboo_stan.report.drawing.lines import draw_lines
from loboo_stan.report.drawing.row_layout import Layout
from loboo_stan.report.drawing.rows import draw_rows
from loboo_stan.report.drawing.style import SHIPPED_FAMILY, isolated_style

PAGE_DOTS, FILE_DOTS = 220, 600
"""To an inch."""
MOST_DOTS = 12_000
"""Down the side of a file."""
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}},
    "pdf": {"metadata": dict.fromkeys(("Creator", "Producer", "CreationDate"))},
    "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
}


@dataclass(frozen=True)
class Image:
    content: bytes
    width: float
    height: float
    """Inches."""


@dataclass(frozen=True)
class Drawing:
    images: list[Image]
    key: list[str]
    """A sentence for each label that became a number, since no installed font has its letters."""


def draw(figure: Figure, kind: Literal["svg", "png"]) -> Drawing:
    """In images that each fit a page. Call it within `isolated_style`."""
    plot, key = _lettered(figure.plot, kind)
    if kind == "svg":  # the page's style names the other fonts, and each takes time to look up
        matplotlib.rcParams["font.family"] = [SHIPPED_FAMILY]
    panels = _panels(plot, paged=True)
    images = [_image(p, kind, PAGE_DOTS, f"{figure.title}{i}") for i, p in enumerate(panels)]
    return Drawing(images, key)


def as_file(figure: Figure, kind: str) -> Drawing:
    with isolated_style():
        plot, key = _lettered(figure.plot, kind)
        (panel,) = _panels(plot)
        dots = min(FILE_DOTS, int(MOST_DOTS / panel.get_figheight()))
        return Drawing([_image(panel, kind, dots, figure.title)], key)


def as_matplotlib(figure: Figure, axes: Axes | None) -> tuple[Panel, list[str]]:
    with isolated_style():
        plot, key = _lettered(figure.plot, "png")
        return next(_panels(plot, axes=axes)), key


def _panels(
    plot: RowPlot | LinePlot, paged: bool = False, axes: Axes | None = None
) -> Iterator[Panel]:
    if isinstance(plot, LinePlot):
        drawn = [draw_lines(plot, axes)]
    else:
        layout = Layout.of(plot)
        pages = layout.pages() if paged else [np.arange(len(plot.labels))]
        drawn = [draw_rows(plot, layout, rows, axes) for rows in pages]
    return (each.get_figure(root=True) for each in drawn)  # type: ignore[misc]


def _lettered(plot: RowPlot | LinePlot, kind: str) -> tuple[RowPlot | LinePlot, list[str]]:
    """With users' text made safe, and fonts chosen for it. In SVG the reader's program chooses."""
    rows = plot if isinstance(plot, RowPlot) else None
    parts = plot.series if isinstance(plot, RowPlot) else plot.curves
    axis = plot.axis if isinstance(plot, RowPlot) else plot.x_axis
    texts = [*(rows.labels if rows else ()), *(part.name for part in parts), axis]
    shown = {text: visible(text) for text in texts}
    key: list[str] = []
    if kind != "svg":
        matplotlib.rcParams["font.family"], missing = labels.fonts_for(shown.values())
        for text in [text for text, safe in shown.items() if missing.intersection(safe)]:
            key.append(f"[{len(key) + 1}] stands for {shown[text]}")
            shown[text] = f"[{len(key)}]"
    if isinstance(plot, LinePlot):
        curves = [replace(curve, name=shown[curve.name]) for curve in plot.curves]
        return replace(plot, curves=curves, x_axis=shown[axis]), key
    series = [replace(each, name=shown[each.name]) for each in plot.series]
    whole = [shown[label] for label in plot.labels]
    return replace(plot, labels=whole, series=series, axis=shown[axis]), key


def _image(panel: Panel, kind: str, dots: int, salt: str) -> Image:
    file = io.BytesIO()
    if kind == "svg":
        # The salt makes ids repeatable, and distinct from those of the page's other images.
        matplotlib.rcParams["svg.hashsalt"] = ascii(salt)
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        FigureCanvasSVG(panel).print_svg(file, metadata=metadata)
    else:
        panel.savefig(file, format=kind, dpi=dots, **_SAVING[kind])
    return Image(file.getvalue(), panel.get_figwidth(), panel.get_figheight())
