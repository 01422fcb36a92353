"""Colours and marks. Whatever differs in hue also differs in lightness or in shape, so that a
figure reads in grey."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib

POINTS = 7.5
SHIPPED_FAMILY = "DejaVu Sans"
INK, MUTED, RULE, PALE = "#1a1a1a", "#767676", "#d9d9d9", "#c5ced6"
MODELS = ("#17497a", "#4f9fd1", "#1a1a1a", "#5aa68c")
TAIL, ACCENT, ACCENT_BAND = "#4a80b0", "#b83c0a", "#fbdfc9"
MARKERS = "soD^v<>pXP"
DASHES: tuple[Any, ...] = ("-", "--", "-.", (0, (1, 1)), (0, (6, 1, 1, 1, 1, 1)))
GUIDE: dict[str, Any] = {"color": INK, "linestyle": (0, (3, 2)), "linewidth": 0.7}

_SETTINGS = {
    "font.family": [SHIPPED_FAMILY, "sans-serif"],
    "font.sans-serif": [SHIPPED_FAMILY, "Arial"],
    "font.size": POINTS,
    "text.parse_math": False,
    "text.color": INK,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "axes.linewidth": 0.6,
    "axes.titley": 1.0,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.handlelength": 2.2,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.4,
}


@contextmanager
def isolated_style() -> Iterator[None]:
    """Draw inside this, so that neither a matplotlibrc nor a notebook's style changes a figure."""
    defaults = {k: v for k, v in dict.items(matplotlib.rcParamsDefault) if k != "backend"}
    settings: Any = defaults | _SETTINGS
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        # SVG keeps text as text, and the reader's browser finds the glyphs.
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing")
        yield


def of_model(index: int) -> dict[str, Any]:
    colour = MODELS[index % len(MODELS)]
    marker = MARKERS[index % len(MARKERS)]
    return {"color": colour, "marker": marker, "mfc": "white" if index % 2 else colour}
