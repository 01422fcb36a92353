"""Plots, drawn with matplotlib in black and grey. Importing this package imports matplotlib."""

from loboo_stan.report.drawing.images import Drawing, Image, draw, isolated_style

__all__ = ["Drawing", "Image", "draw", "isolated_style"]
