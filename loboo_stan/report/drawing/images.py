"""From a figure's description to SVG or PNG images."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Panel

from loboo_stan.report.document import Figure, LinePlot
from loboo_stan.report.document.text import visible
from loboo_stan.report.drawing import labels, lines, rows

STYLE = {
    "font.family": [labels.SHIPPED_FAMILY, "sans-serif"],
    "font.sans-serif": [labels.SHIPPED_FAMILY, "Arial"],
    "font.size": labels.POINTS,
    "figure.labelsize": labels.POINTS,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "legend.frameon": False,
    "legend.borderaxespad": 0.1,
    "legend.handlelength": 2.6,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
}
DOTS_PER_INCH = 200


@dataclass(frozen=True)
class Image:
    content: bytes
    width: float
    height: float
    """Inches."""


@dataclass(frozen=True)
class Drawing:
    images: list[Image]
    notes: list[str]
    """The figure's notes, and the key to any label that became a number."""


@contextmanager
def isolated_style() -> Iterator[None]:
    """Draw inside this, so that neither a matplotlibrc nor a notebook's style changes a report."""
    defaults = {k: v for k, v in dict.items(matplotlib.rcParamsDefault) if k != "backend"}
    settings: Any = defaults | STYLE
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        # SVG keeps text as text, and the reader's browser finds the glyphs.
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
        yield


def draw(figure: Figure, kind: Literal["svg", "png"]) -> Drawing:
    drawable: labels.Drawable = bool
    if kind == "png":
        matplotlib.rcParams["font.family"] = families = labels.installed_families()
        drawable = labels.covered_by(families)
    plot, notes = figure.plot, list(figure.notes)
    parts = plot.curves if isinstance(plot, LinePlot) else plot.series
    full_names = [visible(part.name) for part in parts]
    names = _fitted(full_names, drawable)
    if names != full_names:
        notes.append("Legend: " + "; ".join(f"{i}. {n}" for i, n in enumerate(full_names, 1)) + ".")
    key = f"Numbered rows are those of {figure.keyed_to}."
    if isinstance(plot, LinePlot):
        titled = replace(plot, x_axis=visible(plot.x_axis), y_axis=visible(plot.y_axis))
        panels = [lines.line_panel(titled, names)]
    elif len(plot.labels) > rows.MOST_LABELLED:
        panels = [rows.dense_panel(plot, names)]
        notes.append(key)
    else:
        shown = _fitted(plot.labels, drawable)
        panels = list(rows.labelled_panels(plot, shown, names))
        if shown != [visible(label) for label in plot.labels]:
            notes.append(key)
    images = [_image(panel, kind, f"{figure.title}{i}") for i, panel in enumerate(panels)]
    return Drawing(images, [visible(note) for note in notes])


def _fitted(texts: Sequence[str], drawable: labels.Drawable) -> list[str]:
    return [labels.fitted(text, number, drawable) for number, text in enumerate(texts, 1)]


def _image(panel: Panel, kind: str, salt: str) -> Image:
    file = io.BytesIO()
    if kind == "svg":
        # The salt makes ids repeatable, and distinct from those of the page's other images.
        matplotlib.rcParams["svg.hashsalt"] = ascii(salt)
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        FigureCanvasSVG(panel).print_svg(file, metadata=metadata)
    else:
        panel.savefig(file, format="png", dpi=DOTS_PER_INCH, metadata={"Software": None})
    return Image(file.getvalue(), panel.get_figwidth(), panel.get_figheight())
