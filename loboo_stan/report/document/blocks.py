"""The parts of a document. All text is plain: no format reads markup in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from loboo_stan.report.document.plots import LinePlot, RowPlot

ERROR_ROW = "Numerical error (max)"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Formulas:
    """Lines in which `_j` and `_{...}` are subscripts. They never hold a user's text."""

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


@dataclass(frozen=True)
class Table:
    """The first column names the rows."""

    title: str
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    counted: bool = False
    """Number the rows, so that the next figure can refer to them."""
    error_row: str = ERROR_ROW


@dataclass(frozen=True)
class Figure:
    title: str
    alt: str
    plot: RowPlot | LinePlot
    notes: Sequence[str] = ()
    keyed_to: str = ""
    """The table whose row numbers stand in for labels that cannot be shown whole."""


Block = Heading | Paragraph | Bullets | Formulas | Table | Figure


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: Sequence[Block]

    def numbered(self) -> Iterator[Block]:
        """The blocks, with their numbers put before sections, tables and figures."""
        sections = tables = figures = 0
        for block in self.blocks:
            match block:
                case Heading(level=1):
                    sections += 1
                    yield replace(block, text=f"{sections}. {block.text}")
                case Table():
                    tables += 1
                    yield replace(block, title=f"Table {tables}. {block.title}")
                case Figure():
                    figures += 1
                    title = f"Figure {figures}. {block.title}"
                    yield replace(block, title=title, keyed_to=f"Table {tables}")
                case _:
                    yield block
