"""Plots, drawn with matplotlib. Importing this package imports matplotlib."""

from loboo_stan.report.drawing.images import Drawing, Image, as_file, as_matplotlib, draw
from loboo_stan.report.drawing.style import isolated_style

__all__ = ["Drawing", "Image", "as_file", "as_matplotlib", "draw", "isolated_style"]
