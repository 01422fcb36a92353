"""Workbook cells whose value is not in the file, or is not what they show."""

import io
import zipfile

import openpyxl
import pytest

from tests.baskets.helpers import pairs, read
from tests.plan.helpers import MU, only_fault

XLSX = {"path": "t.xlsx"}
COUNTS = [["basket", "events", "n", "x"], ["A", 8, 19, 0.2], ["B", 0, 26, 0.1], ["C", 6, 14, 0.15]]
RIGHT = {"A": (8, 19), "B": (0, 26), "C": (6, 14)}
PATIENTS = [
    ["patient", "basket", "FASFL", "response"],
    *([i, *row.split()] for i, row in enumerate(["A Y PR", "A Y PR", "B Y PD", "B N PD"])),
]
COUNTING = XLSX | {"patients": {"population": {"FASFL": "Y"}, "responders": ["PR"]}}


def workbook(rows, change):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file)
    return file.getvalue()


def typed(cell, value):
    return lambda sheet: sheet.__setitem__(cell, value)


def formatted(cell, number_format):
    return lambda sheet: setattr(sheet[cell], "number_format", number_format)


def merged(cells):
    return lambda sheet: sheet.merge_cells(cells)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (merged("D2:D3"), "t.xlsx:3: column 'response': the cell is merged"),
        (merged("C2:C3"), "t.xlsx:3: column 'FASFL': the cell is merged"),
        (merged("C4:D4"), "t.xlsx:4: column 'response': the cell is merged"),
        (typed("D2", '=UPPER("pr")'), "formula that was never calculated"),
        (typed("C2", '=UPPER("y")'), "formula that was never calculated"),
        (typed("D2", "#REF!"), "the error '#REF!'"),
        (typed("B2", "#N/A"), "the error '#N/A'"),
        (formatted("D2", ";;;"), "hides its value"),
    ],
)
def test_a_patients_cell_with_no_value_is_not_a_blank(change, words, tmp_path):
    assert words in only_fault(read, tmp_path, workbook(PATIENTS, change), data=COUNTING)


def test_a_flaw_does_not_matter_in_a_row_or_column_that_is_not_used(tmp_path):
    content = workbook(PATIENTS, typed("D5", "#N/A"))
    assert pairs(read(tmp_path, content, data=COUNTING)) == {"A": (2, 2), "B": (0, 1)}
    assert pairs(read(tmp_path, workbook(COUNTS, typed("D2", "=B2/C2")), data=XLSX)) == RIGHT


@pytest.mark.parametrize(
    ("number_format", "words"),
    [("0%", "percent"), ("0,", "thousands"), ('"none"', "other text"), ("d-mmm", "a date")],
)
def test_a_number_that_is_shown_as_another(number_format, words, tmp_path):
    content = workbook(COUNTS, formatted("B2", number_format))
    assert words in only_fault(read, tmp_path, content, data=XLSX)


@pytest.mark.parametrize(
    "number_format", ["0.00", "#,##0", "@", '0" %"', '_(* #,##0_);_(* (#,##0);_(* "-"_);_(@_)']
)
@pytest.mark.parametrize("cell", ["A2", "B2", "B3"])
def test_an_ordinary_format_changes_nothing(cell, number_format, tmp_path):
    content = workbook(COUNTS, formatted(cell, number_format))
    assert pairs(read(tmp_path, content, data=XLSX)) == RIGHT


def test_percent_is_plain_for_a_response_rate_but_not_for_a_covariate(tmp_path):
    content, kept = workbook(COUNTS, formatted("D2", "0%")), {"holdout": {"keep": ["x"]}}
    baskets = read(tmp_path, content, data=XLSX, model={"reference": "x"}, **kept)
    assert list(baskets.numbers["x"]) == [0.2, 0.1, 0.15]
    model = {"covariates": {"x": {"prior": MU}}}
    assert "percent" in only_fault(read, tmp_path, content, data=XLSX, model=model, **kept)


def with_result(result, *, recalculate):
    """B3 as a formula with a stored result, which openpyxl cannot write."""
    source, file = zipfile.ZipFile(io.BytesIO(workbook(COUNTS, typed("B3", "=1-1")))), io.BytesIO()
    with source, zipfile.ZipFile(file, "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            content = content.replace(b"<v></v>", b"<v>%d</v>" % result)
            if not recalculate:
                content = content.replace(b'fullCalcOnLoad="1"', b"")
            target.writestr(name, content)
    return file.getvalue()


def test_a_formulas_result_is_read_unless_it_is_a_placeholder(tmp_path):
    assert pairs(read(tmp_path, with_result(0, recalculate=False), data=XLSX)) == RIGHT
    placeholder = with_result(0, recalculate=True)
    assert "never calculated" in only_fault(read, tmp_path, placeholder, data=XLSX)


def test_a_hidden_row_is_read_and_noted(tmp_path):
    content = workbook(COUNTS, lambda sheet: setattr(sheet.row_dimensions[3], "hidden", True))
    baskets = read(tmp_path, content, data=XLSX)
    assert pairs(baskets) == RIGHT
    assert baskets.origin.notes == ("Hidden rows of t.xlsx, read like any other: 1.",)


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    def hide(sheet):
        sheet.title, sheet.sheet_state = "Interim", "hidden"
        sheet.parent.create_sheet("Final").append(["Cohort", "Responders", "Patients"])
        sheet.parent.active = 1

    content = workbook(COUNTS, hide)
    assert "only the hidden sheet 'Interim'" in only_fault(read, tmp_path, content, data=XLSX)
    baskets = read(tmp_path, content, data=XLSX | {"sheet": "Interim"})
    assert pairs(baskets) == RIGHT and "hidden sheet" in baskets.origin.notes[0]
