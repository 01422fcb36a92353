"""One self-contained page, which loads nothing and runs nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib import resources

from loboo_stan.report import drawing
from loboo_stan.report.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Formulas,
    Heading,
    Listing,
    Paragraph,
    Table,
)
from loboo_stan.report.document.layout import GAP, LONGEST_WORD, Grid, grids
from loboo_stan.report.document.text import formula_pieces, visible

PAGE_CHARACTERS = 104
ROWS_KEPT_TOGETHER = 25
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def render(document: Document) -> bytes:
    blocks = list(document.numbered())
    sections = [block for block in blocks if isinstance(block, Heading) and block.level == 1]
    style = resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    page = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<link rel="icon" href="data:,">',
        f"<title>{_text(document.title)}</title>\n<style>\n{style}</style>\n</head>\n<body>",
        f"<h1>{_text(document.title)}</h1>",
        f'<p class="subtitle">{_text(document.subtitle)}</p>',
    ]
    with drawing.isolated_style():
        for block in blocks:
            if block in sections[1:2]:  # The opening section comes before the contents.
                page.append(_contents(sections))
            page.extend(_block(block))
    return "\n".join([*page, "</body>\n</html>\n"]).encode()


def _text(text: str) -> str:
    return escape(visible(text))


def _anchor(section: Heading) -> str:
    return f"section-{section.text.partition('.')[0].split()[-1]}"


def _contents(sections: Sequence[Heading]) -> str:
    links = "".join(f'<li><a href="#{_anchor(s)}">{_text(s.text)}</a></li>' for s in sections)
    return f'<nav aria-label="Contents"><ul>{links}</ul></nav>'


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, 1):
            kind = ' class="new-page"' * block.new_page
            yield f'<h2 id="{_anchor(block)}"{kind}>{_text(text)}</h2>'
        case Heading(text, level):
            yield f"<h{level + 1}>{_text(text)}</h{level + 1}>"
        case Paragraph(text, warning, lead, style):
            bold = f"<strong>{_text(lead)}</strong> " if lead else ""
            yield f'<p class="{"warning" if warning else style}">{bold}{_text(text)}</p>'
        case Bullets(items):
            yield "<ul>" + "".join(f"<li>{_text(item)}</li>" for item in items) + "</ul>"
        case Formulas(lines):
            yield '<p class="formulas">' + "<br>".join(map(_formula, lines)) + "</p>"
        case Listing(lines):
            yield "<pre>" + "\n".join(map(_text, lines)) + "</pre>"
        case Table():
            for grid in grids(block, PAGE_CHARACTERS):
                yield from _grid(grid)
        case Figure():
            yield from _figure(block)


def _formula(line: str) -> str:
    pieces = formula_pieces(line)
    return "".join(f"<sub>{_text(text)}</sub>" if low else _text(text) for text, low in pieces)


def _notes(notes: Iterable[str]) -> Iterator[str]:
    return (f'<p class="note">{_text(note)}</p>' for note in notes)


def _breakable(header: str) -> str:
    """A header breaks only between words, unless a word is too long for any column."""
    long = any(len(word) > LONGEST_WORD for word in header.split())
    return f'<span class="long">{escape(header)}</span>' if long else escape(header)


def _grid(grid: Grid) -> Iterator[str]:
    classes = ["" if numeric else ' class="text"' for numeric in grid.numeric]
    total = sum(grid.widths) + GAP * len(grid.widths)
    headers = (
        f'<th scope="col"{kind} style="width:{(width + GAP) / total:.1%};'
        f'min-width:{min(width, 10)}ch">{_breakable(header)}</th>'
        for header, kind, width in zip(grid.headers, classes, grid.widths, strict=True)
    )
    groups = "".join(
        f'<th scope="colgroup" colspan="{span}"><span>{escape(name)}</span></th>'
        if name
        else f'<td colspan="{span}"></td>'
        for name, span in grid.groups
    )
    yield '<div class="short">' if len(grid.rows) <= ROWS_KEPT_TOGETHER else "<div>"
    yield f'<div class="table" style="--share:{grid.share_of(PAGE_CHARACTERS):.0%}">'
    yield f"<table><caption>{escape(grid.title)}</caption>"
    yield "<thead>" + f'<tr class="groups">{groups}</tr>' * bool(groups)
    yield f"<tr>{''.join(headers)}</tr></thead><tbody>"
    for number, cells in enumerate(grid.rows):
        if number == grid.first_total:
            yield '</tbody><tbody class="totals">'
        yield _row(grid, number, cells)
    yield "</tbody>"
    if grid.errors:
        yield f"<tfoot>{_row(grid, -1, grid.errors)}</tfoot>"
    yield "</table></div>"
    yield from _notes(grid.notes)
    yield "</div>"


def _row(grid: Grid, number: int, cells: Sequence[str]) -> str:
    found = []
    for place, cell in enumerate(cells):
        kinds = ["text"] * (not grid.numeric[place]) + ["marked"] * ((number, place) in grid.marked)
        kind = f' class="{" ".join(kinds)}"' if kinds else ""
        found.append(f"<td{kind}>{escape(cell)}</td>")
    kind = ' class="heading"' * (number in grid.headings)
    return f"<tr{kind}>{''.join(found)}</tr>"


def _figure(figure: Figure) -> Iterator[str]:
    drawn = drawing.draw(figure, "svg")
    yield '<figure class="short">' if len(drawn.images) == 1 else "<figure>"
    yield f"<figcaption>{_text(figure.title)}</figcaption>"
    for image in drawn.images:
        # Inside a page an SVG needs no prolog, and matplotlib's names for groups would repeat.
        shapes = image.content.decode().partition("<svg ")[2].partition(">")[2]
        box = f"0 0 {72 * image.width:.2f} {72 * image.height:.2f}"
        yield f'<svg role="img" aria-label="{_text(figure.alt)}" viewBox="{box}">'
        yield re.sub(r'<g id="[^"]*"', "<g", shapes)
    yield from _notes(figure.notes)
    yield "</figure>"
