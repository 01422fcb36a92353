"""The same table, as different programs save it."""

import hashlib
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

from loboo_stan import limits
from loboo_stan.baskets import data_exists, from_frame, read_baskets
from loboo_stan.plan import plan_from_mapping
from loboo_stan.resources import shipped_folder
from tests.baskets.helpers import CLEAN, EXPECTED, pairs, read, saved
from tests.plan.helpers import PLAIN, mapping, only_fault, parse

FRAME = pd.DataFrame([(k, *v) for k, v in EXPECTED.items()], columns=["basket", "events", "n"])
TEXTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN.replace("basket", '"basket"'),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r").rstrip(),
    "semicolons": "basket;events;n\nLung;8,0;19,00\nColon, left;0;10\nThyroïde;2;7\n",
    "tabs": "basket\tevents\tn\nLung\t8.0\t1.9e1\nColon, left\t0\t10\nThyroïde\t２\t7\n",
    "excel's hint": "sep=,\n" + CLEAN,
    "title": "Table 14.2; n, events\n,,\n\n" + CLEAN + ",,\n\n",
    "empty columns": ",basket,,events,n,,\n,Lung,,8,19,,\n,,\n"
    ',"Colon, left",,0,10,,\n,Thyroïde,,2,7,,',
    "trailing commas": 'basket,events,n\nLung,8,19,\n"Colon, left",0,10,\nThyroïde,2,7,',
    "spaces and case": ' Basket , EVENTS,N \n Lung , 8 , 19\n "Colon, left", 0,10\nThyroïde,2,7',
    "R's row names": '"","basket","events","n"\n"1","Lung",8,19\n'
    '"2","Colon, left",0,10\n"3","Thyroïde",2,7',
    "n beside N": 'basket,events,N,n\nLung,8,20,19\n"Colon, left",0,10,10\nThyroïde,2,9,7',
    "total": CLEAN + "Total,10,36\n",
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_as_it_is_saved(name, tmp_path):
    baskets = read(tmp_path, TEXTS[name])
    assert list(pairs(baskets).items()) == list(EXPECTED.items())
    assert baskets.origin.sha256 == {"t.csv": hashlib.sha256(TEXTS[name].encode()).hexdigest()}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32"])
def test_unicode_text_needs_no_encoding(encoding, tmp_path):
    assert pairs(read(tmp_path, CLEAN.encode(encoding))) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
def test_another_encoding_must_be_named(encoding, tmp_path):
    assert "data.encoding" in only_fault(read, tmp_path, CLEAN.encode(encoding))
    assert pairs(read(tmp_path, None, data={"encoding": encoding})) == EXPECTED


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)


def test_a_workbook_needs_its_sheet_named_only_if_two_could_be_meant(tmp_path):
    table = [
        ["Table 1"],
        [],
        [None, "Basket", "Events", "N"],
        *([None, *row] for row in FRAME.values.tolist()),
    ]
    data = {"path": "t.xlsx"}
    write_workbook(tmp_path / "t.xlsx", Notes=[["Read me"]], Final=table)
    assert pairs(read(tmp_path, None, data=data)) == EXPECTED
    write_workbook(tmp_path / "t.xlsx", Interim=table[:-1], Final=table)
    assert "data.sheet" in only_fault(read, tmp_path, None, data=data)
    assert pairs(read(tmp_path, None, data=data | {"sheet": "Final"})) == EXPECTED
    assert "Did you mean 'Final'" in only_fault(read, tmp_path, None, data=data | {"sheet": "Finl"})


def test_a_stored_number_ignores_the_decimal_mark_and_a_bare_formula_is_missing(tmp_path):
    rows, data = (
        [["basket", "estimate", "se"], [1, 1.234, "0,5"]],
        {"path": "t.xlsx", "decimal": ","},
    )
    write_workbook(tmp_path / "t.xlsx", S=[*rows, [2, "1.234", 1]])
    assert pairs(read(tmp_path, None, "normal", data=data)) == {"1": (1.234, 0.5), "2": (1234, 1)}
    write_workbook(tmp_path / "t.xlsx", S=[*rows, [2, "=B2", 1]])
    assert "t.xlsx:3: column 'estimate'" in only_fault(read, tmp_path, None, "normal", data=data)


def test_parquet_and_the_remedy_without_its_extra(tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "t.parquet")
    assert pairs(read(tmp_path, None, data={"path": "t.parquet"})) == EXPECTED
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "loboo_stan[parquet]" in only_fault(read, tmp_path, None, data={"path": "t.parquet"})


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.set_index("basket"),
        FRAME.convert_dtypes(),
        FRAME.astype({"basket": "category", "n": float}),
    ],
)
def test_a_data_frame(frame):
    assert pairs(from_frame(plan_from_mapping(mapping()), frame)) == EXPECTED


def test_a_data_frame_loses_no_row_to_missing_values():
    frame = FRAME.convert_dtypes()
    frame.loc[1, "events"] = pd.NA
    plan_file = plan_from_mapping(mapping())
    assert "DataFrame:2: column 'events': the value is missing" in only_fault(
        from_frame, plan_file, frame
    )
    assert "Give a pandas DataFrame" in only_fault(from_frame, plan_file, [1, 2])


def test_inline_rows_keep_labels_as_typed_and_faults_point_into_the_plan():
    labels = ["NO", "ON", "010", "1.10", "null"]
    rows = "".join(f"  - {{basket: {label}, events: 1, n: 5}}\n" for label in labels)
    assert read_baskets(parse(f"{PLAIN}data:\n  rows:\n{rows}")).labels == tuple(labels)
    lists = f"{PLAIN}data:\n  rows:\n  - [basket, events, n]\n  - [A, 1, 5]\n  - [B, 2, 5]"
    assert pairs(read_baskets(parse(lists))) == {"A": (1, 5), "B": (2, 5)}
    assert only_fault(read_baskets, parse(lists.replace("B, 2", "B, 6"))).startswith(
        "plan.yaml:12: column 'events'"
    )
    split = parse(f"{PLAIN}data:\n  rows:\n{rows}".replace("n: 5", "n: 1,200", 1))
    assert "a comma splits a number" in only_fault(read_baskets, split)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.xlsx", CLEAN, "looks like plain text"),
        ("t.xpt", CLEAN, "looks like plain text"),
        ("t.csv", b"PK\x03\x04rest", "looks like an .xlsx"),
        ("t.csv", "<!DOCTYPE html><p>Sign in", "a web page"),
        ("t.xlsx", b"\xd0\xcf\x11\xe0rest", "an old .xls"),
        ("t.xlsx", b"PK\x03\x04rest", "cannot be read"),
        ("t.parquet", b"PAR1\x15rest", "cannot be read"),
        ("t.docx", CLEAN, "not a kind of file"),
        ("t.csv", "", "is empty"),
        ("t.csv", "\n,,\n", "holds no table"),
    ],
)
def test_a_file_that_is_not_what_its_name_says(name, content, words, tmp_path):
    assert words in only_fault(read, tmp_path, content, data={"path": name})


def test_a_file_that_has_not_arrived(tmp_path):
    (tmp_path / "trial.csv").write_text(CLEAN, encoding="utf-8")
    plan_file = saved(tmp_path, None, data={"path": "trail.csv"})
    assert not data_exists(plan_file) and not data_exists(parse(PLAIN))
    assert "Did you mean 'trial.csv'" in only_fault(read_baskets, plan_file)
    assert data_exists(saved(tmp_path, None, data={"path": ".\\trial.csv"}))


def test_limits_on_baskets_lines_and_bytes(tmp_path, monkeypatch):
    def table(count):
        return "basket,events,n\n" + "".join(f"B{i},1,5\n" for i in range(count))

    assert len(read(tmp_path, table(limits.BASKETS)).labels) == limits.BASKETS
    assert "100,000,000" in only_fault(read, tmp_path, None, computation={"draws": 50_000})
    for count in (limits.BASKETS + 1, 50_000):
        assert "limit of 2,000" in only_fault(read, tmp_path, table(count))
    assert "line is longer" in only_fault(read, tmp_path, CLEAN + "x" * 200_000)
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 1001)
    assert "unpacks to more" in only_fault(read, tmp_path, None, data={"path": "t.xlsx"})
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    assert "larger than the limit" in only_fault(read, tmp_path, CLEAN)


def test_reading_csv_imports_no_table_library():
    code = (
        "import sys; from loboo_stan import baskets, plan;"
        "baskets.read_baskets(plan.load_plan(sys.argv[1]));"
        "print({'pandas', 'openpyxl', 'pyreadstat', 'pyarrow'} & set(sys.modules))"
    )
    config = shipped_folder("configs") / "patient_level.yaml"
    assert subprocess.check_output([sys.executable, "-c", code, config], text=True) == "set()\n"
