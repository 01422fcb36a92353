"""One description of content, from which every format is rendered."""

from loboo_stan.report.document.blocks import (
    Block,
    Bullets,
    Column,
    Document,
    Figure,
    Formulas,
    Heading,
    Listing,
    Paragraph,
    Table,
)
from loboo_stan.report.document.plots import Curve, LinePlot, RowPlot, Series, Shape, TextColumn

__all__ = [
    "Block",
    "Bullets",
    "Column",
    "Curve",
    "Document",
    "Figure",
    "Formulas",
    "Heading",
    "LinePlot",
    "Listing",
    "Paragraph",
    "RowPlot",
    "Series",
    "Shape",
    "Table",
    "TextColumn",
]
