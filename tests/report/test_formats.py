import io
import re
import zipfile
from html import unescape

import docx
import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image
from rich.cells import cell_len

from loboo_stan.report import drawing, terminal
from loboo_stan.report.document import Bullets, Document, Figure, Paragraph, RowPlot, Series
from loboo_stan.report.document.layout import grids
from loboo_stan.report.document.text import visible
from loboo_stan.report.drawing import labels
from loboo_stan.report.formats import html, markdown, word
from tests.report.documents import (
    LABELS,
    LONG,
    MARKUP,
    document_of,
    printed,
    row_figure,
    table_of,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
any_labels = st.lists(st.text(min_size=1, max_size=40), min_size=1, max_size=4)


def drawn(figure, kind):
    with drawing.isolated_style():
        return drawing.draw(figure, kind)


def svg_texts(result):
    source = b"".join(image.content for image in result.images).decode()
    return [unescape(text) for text in re.findall(r"<text[^>]*>([^<]*)</text>", source)]


def test_word_keeps_labels_as_text_and_describes_its_pictures():
    file = docx.Document(io.BytesIO(word.render(document_of(LABELS))))
    shown = [visible(label) for label in LABELS]
    assert [cell.text for cell in file.tables[0].columns[0].cells][2:-1] == shown
    assert set(shown) <= {paragraph.text for paragraph in file.paragraphs}
    captions = [p.text.strip() for p in file.paragraphs if p.style.name == "Caption"]
    assert captions[0] == "Table 1. Values"
    assert captions[-3:] == ["Table 1. Values (continued)", "Figure 1. Rows", "Figure 2. Lines"]
    assert file.element.xpath("//wp:docPr/@descr") == ["Alt <b>", "Alt of lines"]


def test_word_has_the_same_bytes_each_time_and_no_date():
    first, second = (word.render(document_of(MARKUP)) for _ in range(2))
    assert first == second
    assert {member.date_time[0] for member in zipfile.ZipFile(io.BytesIO(first)).filelist} == {1980}


def test_a_users_matplotlib_settings_neither_change_a_page_nor_are_changed():
    plain = html.render(document_of(MARKUP))
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red", "font.size": 30}):
        assert html.render(document_of(MARKUP)) == plain
        assert matplotlib.rcParams["font.size"] == 30


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.one_of(st.just(LABELS), st.lists(st.text("ab1.-_*`<>[]|\\#$~&! ", min_size=1), min_size=1))
)
def test_markdown_reads_back_as_the_same_plain_text(texts):
    texts = [text for text in texts if text.strip()] or ["a"]
    blocks = [*map(Paragraph, texts), Bullets(texts), table_of(texts)]
    source = markdown.render(Document("Title", "Subtitle", blocks)).decode()
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
    inlines = [token.children for token in tokens if token.type == "inline"]
    plain = [line[0].content for line in inlines if len(line) == 1 and line[0].type == "text"]
    for text in texts:
        assert plain.count(visible(text).strip()) >= 3


@settings(derandomize=True, deadline=None, max_examples=60)
@given(any_labels, st.integers(1, 14), st.integers(40, 120))
def test_a_terminal_table_fits_and_never_cuts_a_number(texts, columns, width):
    output = printed(terminal.print_table, table_of(texts, columns), width)
    assert output.count("-1234.56") == columns * len(texts)
    assert max(map(cell_len, output.split("\n"))) <= width
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", output)


def test_the_terminal_reads_no_markup_in_labels():
    output = printed(terminal.print_table, table_of([*MARKUP, "a\x1b[2Jb"]), force_terminal=True)
    for label in [*MARKUP, r"a\x1b[2Jb"]:
        assert label in output
    assert "\x1b[2J" not in output


def test_a_split_table_repeats_its_row_names_and_ends_with_its_notes():
    parts = list(grids(table_of(["A", "B"], columns=14), 80))
    assert len(parts) == 3
    assert all(part.rows[1][0] == "B" for part in parts)
    assert all(span == 2 for part in parts for _, span in part.groups[1:])
    assert [part.notes for part in parts] == [[], [], ["A"]]


def test_labels_are_whole_however_long_and_in_any_script():
    texts = svg_texts(drawn(row_figure([*LONG, "非小细胞肺癌", "$x$"]), "svg"))
    assert {"非小细胞肺癌", "$x$"} <= set(texts)
    assert all(label.replace(" ", "") in "".join(texts).replace(" ", "") for label in LONG)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("aWi 癌-é", min_size=1, max_size=120), st.floats(0.3, 3))
def test_a_wrapped_label_fits_and_loses_only_spaces(label, width):
    lines = labels.wrapped(label, width)
    assert labels.text_width(lines) <= width
    assert "".join(lines.split()) == "".join(label.split())


def test_a_label_that_no_installed_font_has_is_given_in_a_key():
    private_use = "\U0010fffd"
    result = drawn(row_figure(["Рак", "سرطان", private_use]), "png")
    assert result.key == [f"[1] stands for {private_use}"]


@pytest.mark.parametrize(("rows", "series", "panels"), [(2, 1, 1), (70, 4, 3), (500, 4, 1)])
def test_every_panel_fits_a_page(rows, series, panels):
    names = [f"Basket {i}" for i in range(rows)]
    result = drawn(row_figure(names, series), "svg")
    assert len(result.images) == panels
    assert all(image.height < 9 for image in result.images)
    assert set(names) <= set(svg_texts(result)) or f"{rows} baskets" in svg_texts(result)


def test_a_marked_row_stands_out_in_grey_too():
    image = Image.open(io.BytesIO(drawn(row_figure(list("abc")), "png").images[0].content))
    edge = [image.convert("L").getpixel((3, y)) for y in range(image.height)]
    assert 0.1 * 220 < sum(210 < grey < 235 for grey in edge) < 0.3 * 220


def test_one_vague_interval_does_not_flatten_the_others():
    series = Series("S", [1e-6, 2e-6, None], [0, 1e-6, None], [2e-6, 1e9, None])
    texts = svg_texts(drawn(Figure("T", "A", RowPlot(list("abc"), "x", [series])), "svg"))
    assert {"0", "1e-6", "5e-6"} <= set(texts)
