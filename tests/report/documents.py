"""Documents and readers for the tests of the formats."""

import io

from rich.console import Console

from loboo_stan.report.document import (
    Bullets,
    Column,
    Curve,
    Document,
    Figure,
    Formulas,
    Heading,
    LinePlot,
    Paragraph,
    RowPlot,
    Series,
    Table,
    TextColumn,
)

MARKUP = ["<b>", "=1+1", "$x$", "../x", "[red]a[/red]", ":smile:", "a|b *c* _d_ {0}", "1. &amp;"]
SCRIPT = "<script>document.title='ran'</script><img src=x onerror=alert(1)>"
FOREIGN = ["非小细胞肺癌", "Рак щитовидной железы", "سرطان الرئة", "फेफड़ों का कैंसर", "🧬 fusion"]
LONG = ["Colorectal cancer after two or more lines of therapy, " + end for end in "AB"] + ["W" * 90]
LABELS = [*MARKUP, SCRIPT, *FOREIGN, *LONG, "bell\x07\x1b[2J\u202e"]


def row_figure(labels, series=1):
    middle = [float(i % 7) for i in range(len(labels))]
    intervals = middle, [m - 1 for m in middle], [m + 2 for m in middle]
    drawn = [Series(f"S{i}", *intervals) for i in range(series)]
    plot = RowPlot(
        labels,
        "Axis",
        [*drawn, Series("Observed", middle, role="observed")],
        after=[TextColumn("Estimate", ["1.00 (0.50 to 2.00)"] * len(labels))],
        marked=[row == 1 for row in range(len(labels))],
        marked_name="Marked",
    )
    return Figure("Rows", f"Alt {labels[0]}", plot)


def line_figure(names):
    curves = [Curve(name, [0, 1, 2], [i, i + 1, i + 3], [0.1] * 3) for i, name in enumerate(names)]
    return Figure("Lines", "Alt of lines", LinePlot("x $a$", "y", curves, guide=2))


def table_of(labels, columns=2):
    numbers = [
        Column(f"Value {i}", ["-1234.56"] * len(labels), error="0.02", group=f"G{i // 2}")
        for i in range(columns)
    ]
    return Table("Values", [Column("Basket", labels, False), *numbers], [labels[0]])


def document_of(labels):
    blocks = [
        Heading("First"),
        *map(Paragraph, labels),
        Heading(labels[0], level=2),
        Bullets(labels),
        Formulas(["p(y_j | y_{-j})"]),
        Heading("Second"),
        table_of(labels, columns=14),
        row_figure(labels, series=2),
        line_figure(labels[:10]),
    ]
    return Document(labels[0], "Subtitle", blocks)


def printed(show, content, width=80, **settings):
    file = io.StringIO()
    show(content, Console(file=file, width=width, **settings))
    return file.getvalue()
