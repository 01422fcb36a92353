"""The parts of a document. All text is plain: no format reads markup in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Literal

from loboo_stan.report.document.plots import LinePlot, RowPlot

ERROR_ROW = "Numerical error (max)"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1
    appendix: bool = False
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False
    lead: str = ""
    """A few words in bold before the text."""
    style: Literal["plain", "finding", "note"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Formulas:
    """Lines in which `_j` and `_{...}` are subscripts. They never hold a user's text."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Listing:
    """Source code, with its spaces."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Column:
    header: str
    cells: Sequence[str]
    numeric: bool = True
    """Numbers are set to the right and never broken over lines."""
    error: str = ""
    """The largest numerical error of the cells, shown in a last row."""
    follows: bool = False
    """Stays beside the column before it when a wide table is split."""
    group: str = ""
    """A header above the headers of neighbouring columns, which stay together."""
    marked: Sequence[bool] = ()
    """The cells that stand out."""


@dataclass(frozen=True)
class Table:
    """The first column names the rows."""

    title: str
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    error_row: str = ERROR_ROW
    totals: int = 0
    """How many of the last rows stand apart from the others."""
    headings: Sequence[int] = ()
    """The rows that each open a group of rows."""


@dataclass(frozen=True)
class Figure:
    title: str
    alt: str
    plot: RowPlot | LinePlot
    notes: Sequence[str] = ()


Block = Heading | Paragraph | Bullets | Formulas | Listing | Table | Figure


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: Sequence[Block]

    def numbered(self) -> Iterator[Block]:
        """The blocks, with their numbers put before sections, tables and figures."""
        sections = tables = figures = 0
        letters, letter = iter(ascii_uppercase), ""
        for block in self.blocks:
            match block:
                case Heading(level=1, appendix=True):
                    new_page, letter, tables, figures = not letter, next(letters), 0, 0
                    yield replace(block, text=f"Appendix {letter}. {block.text}", new_page=new_page)
                case Heading(level=1):
                    sections += 1
                    yield replace(block, text=f"{sections}. {block.text}")
                case Table():
                    tables += 1
                    yield replace(block, title=f"Table {letter}{tables}. {block.title}")
                case Figure():
                    figures += 1
                    yield replace(block, title=f"Figure {letter}{figures}. {block.title}")
                case _:
                    yield block
