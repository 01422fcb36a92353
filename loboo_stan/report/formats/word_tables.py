"""A table as Word's XML. Filling python-docx's cells one by one is far too slow."""

from collections.abc import Sequence
from xml.sax.saxutils import escape

from docx.oxml.ns import nsdecls

from loboo_stan.report.document.layout import GAP, Grid

TEXT_STYLE, NUMBER_STYLE = "Table Text", "Table Number"
ROWS_KEPT_TOGETHER = 25


def table_xml(grid: Grid, page_twips: int) -> str:
    total = sum(grid.widths) + GAP * len(grid.widths)
    twips = [page_twips * (width + GAP) // total for width in grid.widths]
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in twips)
    short = len(grid.rows) <= ROWS_KEPT_TOGETHER
    header = _row(grid, twips, run="<w:b/>", cell=_border("bottom", 4), row="<w:tblHeader/>")
    body, last = (
        _row(grid, twips, keep=short),
        _row(grid, twips, keep=bool(grid.errors or grid.notes)),
    )
    rows = [_fill(header, grid.headers), *(_fill(body, cells) for cells in grid.rows[:-1])]
    rows += [_fill(last, cells) for cells in grid.rows[-1:]]
    if grid.errors:
        footer = _row(grid, twips, keep=bool(grid.notes), run="<w:i/>", cell=_border("top", 2))
        rows.append(_fill(footer, grid.errors))
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(twips)}" w:type="dxa"/>'
        f"<w:tblBorders>{_line('top', 8)}{_line('bottom', 8)}"
        f"{_line('insideH', 2, 'DDDDDD')}</w:tblBorders>"
        '<w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="50" w:type="dxa"/>'
        '<w:right w:w="50" w:type="dxa"/></w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _line(side: str, eighths: int, colour: str = "000000") -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:color="{colour}"/>'


def _border(side: str, eighths: int) -> str:
    return f'<w:tcBorders>{_line(side, eighths)}</w:tcBorders><w:vAlign w:val="{side}"/>'


def _row(
    grid: Grid,
    twips: Sequence[int],
    keep: bool = True,
    run: str = "",
    cell: str = "",
    row: str = "",
) -> str:
    """A row with `{}` for each cell's text. `run`, `cell` and `row` are properties to add."""
    styles = [
        (NUMBER_STYLE if numeric else TEXT_STYLE).replace(" ", "") for numeric in grid.numeric
    ]
    # Text that follows a column of numbers needs more than the cells' margins to stand apart.
    indents = ['<w:ind w:left="90"/>' if i and not n else "" for i, n in enumerate(grid.numeric)]
    font = f"<w:rPr>{run}</w:rPr>" if run else ""
    cells = "".join(
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{cell}</w:tcPr><w:p><w:pPr>'
        f'<w:pStyle w:val="{style}"/>{"<w:keepNext/>" if keep else ""}{indent}</w:pPr>'
        f'<w:r>{font}<w:t xml:space="preserve">{{}}</w:t></w:r></w:p></w:tc>'
        for width, style, indent in zip(twips, styles, indents, strict=True)
    )
    return f"<w:tr><w:trPr><w:cantSplit/>{row}</w:trPr>{cells}</w:tr>"


def _fill(row: str, cells: Sequence[str]) -> str:
    return row.format(*map(escape, cells))
