"""A table as Word's XML. Filling python-docx's cells one by one is far too slow."""

from collections.abc import Sequence
from xml.sax.saxutils import escape

from docx.oxml.ns import nsdecls

from loboo_stan.report.document.layout import Grid

TEXT_STYLE, NUMBER_STYLE = "Table Text", "Table Number"
ROWS_KEPT_TOGETHER = 30
PADDING = 5
"""Characters. A narrow column needs the most room to spare, for its bold header."""
_BOLD, _KEEP, _REPEAT = "<w:b/>", "<w:keepNext/>", "<w:tblHeader/>"
_LOW = '<w:vAlign w:val="bottom"/>'
_SHADED = '<w:shd w:val="clear" w:color="auto" w:fill="{}"/>'


def table_xml(grid: Grid, page_twips: int) -> str:
    total = sum(grid.widths) + PADDING * len(grid.widths)
    twips = [page_twips * (width + PADDING) // total for width in grid.widths]
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in twips)
    rows = [_groups(grid, twips)] if grid.groups else []
    rows.append(_row(grid, twips, grid.headers, run=_BOLD, cell=_border("bottom", 4), row=_REPEAT))
    for number, cells in enumerate(grid.rows):
        keep = len(grid.rows) <= ROWS_KEPT_TOGETHER or number == 0 or number in grid.headings
        if number == len(grid.rows) - 1:
            keep = bool(grid.errors or grid.notes)
        rule = _border("top", 4) if number == grid.first_total else ""
        if number in grid.headings:
            rule = _border("top", 2) + _SHADED.format("EEF1F4")
        rows.append(_row(grid, twips, cells, number, keep, cell=rule))
    if grid.errors:
        keep, rule = bool(grid.notes), _border("top", 2)
        rows.append(_row(grid, twips, grid.errors, keep=keep, run="<w:i/>", cell=rule))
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
    return f"<w:tcBorders>{_line(side, eighths)}</w:tcBorders>"


def _groups(grid: Grid, twips: Sequence[int]) -> str:
    cells, start = [], 0
    for name, span in grid.groups:
        # A white edge parts the rules under neighbouring groups.
        edges = _line("left", 48, "FFFFFF") * bool(name and start)
        edges += _line("bottom", 4, "000000" if name else "FFFFFF")
        cell = f'<w:gridSpan w:val="{span}"/><w:tcBorders>{edges}</w:tcBorders>{_LOW}'
        width, start = sum(twips[start : start + span]), start + span
        cells.append(_cell(name, width, TEXT_STYLE, cell, _KEEP + '<w:jc w:val="center"/>', _BOLD))
    return f"<w:tr><w:trPr><w:cantSplit/>{_REPEAT}</w:trPr>{''.join(cells)}</w:tr>"


def _row(
    grid: Grid,
    twips: Sequence[int],
    texts: Sequence[str],
    number: int = -1,
    keep: bool = True,
    run: str = "",
    cell: str = "",
    row: str = "",
) -> str:
    """`run`, `cell` and `row` are properties to add."""
    cells = []
    for place, (text, width, numeric) in enumerate(zip(texts, twips, grid.numeric, strict=True)):
        marked = (number, place) in grid.marked
        # Text that follows a column of numbers needs more than the cells' margins to stand apart.
        paragraph = _KEEP * keep + '<w:ind w:left="90"/>' * (place > 0 and not numeric)
        style, own = (
            NUMBER_STYLE if numeric else TEXT_STYLE,
            cell + _SHADED.format("FBDFC9") * marked,
        )
        font = run or _BOLD * grid.is_bold(number, place)
        cells.append(_cell(text, width, style, own + _LOW * bool(row), paragraph, font))
    return f"<w:tr><w:trPr><w:cantSplit/>{row}</w:trPr>{''.join(cells)}</w:tr>"


def _cell(text: str, width: int, style: str, cell: str, paragraph: str, run: str) -> str:
    font = f"<w:rPr>{run}</w:rPr>" if run else ""
    return (
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{cell}</w:tcPr><w:p><w:pPr>'
        f'<w:pStyle w:val="{style.replace(" ", "")}"/>{paragraph}</w:pPr>'
        f'<w:r>{font}<w:t xml:space="preserve">{escape(text)}</w:t></w:r></w:p></w:tc>'
    )
