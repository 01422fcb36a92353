"""Markdown with pipe tables, in which users' text stays text."""

import base64
import re
from collections.abc import Container, Iterable, Iterator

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
from loboo_stan.report.document.layout import Grid, grids
from loboo_stan.report.document.text import visible

PAGE_CHARACTERS = 120
# Inline markup anywhere, what starts a list or a rule, and what makes a bare address a link.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|$&~#@^]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|:(?=//)|(?<=www)\."
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


def render(document: Document) -> bytes:
    parts = [f"# {_text(document.title)}", _line(document.subtitle)]
    for block in document.numbered():
        parts.extend(_block(block))
    return ("\n\n".join(parts) + "\n").encode()


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", visible(text).strip())


def _line(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _text(text))


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, level):
            yield f"{'#' * (level + 1)} {_text(text)}"
        case Paragraph(text, warning, lead, style):
            bold = f"**{_text(lead)}** " if lead else ""
            yield f"**{_text(text)}**" if warning or style == "finding" else bold + _line(text)
        case Bullets(items):
            yield "\n".join(f"- {_line(item)}" for item in items)
        case Formulas(lines):
            yield "\n".join(["```text", *lines, "```"])
        case Listing(lines):
            yield "\n".join(f"    {visible(line)}" for line in lines)  # no text can end this block
        case Table():
            for grid in grids(block, PAGE_CHARACTERS):
                yield from _grid(grid)
        case Figure():
            yield from _figure(block)


def _row(cells: Iterable[str], bold: Container[int] = ()) -> str:
    texts = enumerate(map(_text, cells))
    return f"| {' | '.join(f'**{text}**' if text and k in bold else text for k, text in texts)} |"


def _grid(grid: Grid) -> Iterator[str]:
    rule = "|" + "".join(" ---: |" if numeric else " :--- |" for numeric in grid.numeric)
    rows = [
        _row(cells, [k for k in range(len(cells)) if grid.is_bold(number, k)])
        for number, cells in enumerate([*grid.rows, grid.errors] if grid.errors else grid.rows)
    ]
    yield f"**{_text(grid.title)}**"
    above = [name for name, span in grid.groups for _ in range(span)] or [""] * len(grid.headers)
    headers = (f"{a}: {b}" if a else b for a, b in zip(above, grid.headers, strict=True))
    yield "\n".join([_row(headers), rule, *rows])
    yield from map(_line, grid.notes)


def _figure(figure: Figure) -> Iterator[str]:
    from loboo_stan.report import drawing

    with drawing.isolated_style():
        drawn = drawing.draw(figure, "png")
    yield f"**{_text(figure.title)}**"
    for image in drawn.images:
        content = base64.b64encode(image.content).decode()
        yield f"![{_text(figure.alt)}](data:image/png;base64,{content})"
    yield from map(_line, [*figure.notes, *drawn.key])
