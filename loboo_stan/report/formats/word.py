"""A Word file on A4, with the same bytes each time."""

import io
import textwrap
import zipfile
from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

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
from loboo_stan.report.document.text import formula_pieces, visible
from loboo_stan.report.formats.word_tables import NUMBER_STYLE, TEXT_STYLE, table_xml

PAGE_CHARACTERS = 104
PAGE_WIDTH, PAGE_HEIGHT, MARGIN = Mm(210), Mm(297), Mm(20)
FOOTER_LETTERS = 90
NO_DATE = datetime(1980, 1, 1)
# Points: the size of the letters, and the space before and after a paragraph.
STYLES = {
    "Normal": (9.5, 2, 4),
    "Title": (16, 0, 3),
    "Subtitle": (9, 0, 2),
    "Heading 1": (12, 12, 3),
    "Heading 2": (10, 10, 2),
    "Finding": (10, 5, 7),
    "Caption": (9, 9, 3),
    "List Bullet": (9.5, 0, 3),
    "Footer": (8, 0, 0),
    "Formula": (10, 1, 2),
    "Listing": (7.5, 0, 0),
    "Note": (8, 3, 4),
    TEXT_STYLE: (8, 1.5, 1.5),
    NUMBER_STYLE: (8, 1.5, 1.5),
}
_PARAGRAPHS = {"plain": "Normal", "finding": "Finding", "note": "Note"}
_BOXED = (
    '<w:pBdr {0}><w:left w:val="single" w:sz="24" w:space="6" w:color="17497A"/></w:pBdr>',
    '<w:shd {0} w:val="clear" w:color="auto" w:fill="EAF0F6"/>',
)


def render(document: Document) -> bytes:
    word = _blank(visible(document.title))
    properties = word.core_properties
    properties.title = visible(document.title)[:255]
    properties.author = properties.last_modified_by = "loboo_stan"
    properties.comments = ""
    properties.created = properties.modified = NO_DATE
    word.add_paragraph(visible(document.title), "Title")
    word.add_paragraph(visible(document.subtitle), "Subtitle")
    tables = [table for block in document.numbered() for table in _add(word, block)]
    for heading, lead_in in pairwise(word.paragraphs):
        if heading._p.style in ("Heading1", "Heading2") and lead_in._p.style is None:
            lead_in.paragraph_format.keep_with_next = True
    # Tables go in last, because python-docx searches the whole body for each picture that it adds.
    for caption, grid in tables:
        width = grid.share_of(PAGE_CHARACTERS) * (PAGE_WIDTH.twips - 2 * MARGIN.twips)
        caption._p.addnext(parse_xml(table_xml(grid, round(width))))
    return _undated(word)


def _blank(title: str) -> WordFile:
    word = docx.Document()
    for name, (size, before, after) in STYLES.items():
        if name not in word.styles:
            word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Normal"]
        style = word.styles[name]
        for inherited in style.element.xpath(
            ".//w:rFonts|.//w:spacing|.//w:contextualSpacing|.//w:pBdr|.//w:szCs"
        ):
            inherited.getparent().remove(inherited)
        style.font.name, style.font.size, style.font.color.rgb = (
            "Arial",
            Pt(size),
            RGBColor(0, 0, 0),
        )
        complex_scripts = OxmlElement("w:szCs", {qn("w:val"): str(round(2 * size))})
        style.element.rPr.sz.addnext(complex_scripts)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = (
            Pt(before),
            Pt(after),
            1.0,
        )
    word.styles["Subtitle"].font.italic, word.styles["Finding"].font.bold = False, True
    word.styles["Finding"].paragraph_format.left_indent = Mm(3)
    for box in _BOXED:
        word.styles["Finding"].element.pPr.spacing.addprevious(parse_xml(box.format(nsdecls("w"))))
    word.styles["Caption"].paragraph_format.keep_with_next = True
    word.styles["Listing"].font.name = "Courier New"
    word.styles["Formula"].paragraph_format.left_indent = Mm(10)
    word.styles[NUMBER_STYLE].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    page = word.sections[0]
    page.page_width, page.page_height = PAGE_WIDTH, PAGE_HEIGHT
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer.add_run(textwrap.shorten(title, FOOTER_LETTERS) + "  |  ")
    for text, field in (("Page ", "PAGE"), (" of ", "NUMPAGES")):
        footer.add_run(text)
        footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): field}))
    return word


def _add(word: WordFile, block: Block) -> list[tuple[WordParagraph, Grid]]:
    """Returns each table that is still to be put in, with the caption that it follows."""
    tables = []
    match block:
        case Heading(text, level):
            heading = word.add_heading(visible(text), level)
            heading.paragraph_format.page_break_before = block.new_page or None
        case Paragraph(text, warning, lead, style):
            paragraph = word.add_paragraph(style=_PARAGRAPHS[style])
            if lead:
                paragraph.add_run(f"{visible(lead)} ").bold = True
            paragraph.add_run(visible(text)).bold = warning or None
        case Bullets(items):
            _add_all(word, items, "List Bullet")
        case Formulas(lines):
            for line in lines:
                paragraph = word.add_paragraph(style="Formula")
                for text, low in formula_pieces(line):
                    paragraph.add_run(text).font.subscript = low or None
        case Listing(lines):
            _add_all(word, lines, "Listing")
        case Table():
            for grid in grids(block, PAGE_CHARACTERS):
                tables.append((word.add_paragraph(grid.title, "Caption"), grid))
                _add_all(word, grid.notes, "Note")
        case Figure():
            _add_figure(word, block)
    return tables


def _add_all(word: WordFile, texts: Iterable[str], style: str) -> None:
    for text in texts:
        word.add_paragraph(visible(text), style)


def _add_figure(word: WordFile, figure: Figure) -> None:
    from loboo_stan.report import drawing

    with drawing.isolated_style():
        drawn = drawing.draw(figure, "png")
    # The first picture shares the caption's paragraph: LibreOffice may otherwise part the two.
    caption = word.add_paragraph(visible(figure.title) + "\n", "Caption")
    caption.paragraph_format.keep_together = True
    caption.paragraph_format.keep_with_next = bool(figure.notes) and len(drawn.images) == 1
    for image in drawn.images:
        run = (caption if image is drawn.images[0] else word.add_paragraph()).add_run()
        picture = run.add_picture(io.BytesIO(image.content), Inches(image.width))
        picture._inline.docPr.set("descr", visible(figure.alt))
    _add_all(word, [*figure.notes, *drawn.key], "Note")


def _undated(word: WordFile) -> bytes:
    """python-docx stamps each member of the zip with the time."""
    dated, undated = io.BytesIO(), io.BytesIO()
    word.save(dated)
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that every system writes the same bytes
            target.writestr(member, source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
