"""Any table gives baskets or a clear error, and data.csv gives them back exactly."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.baskets import Baskets, from_csv, read_baskets, to_csv
from loboo_stan.baskets.spreadsheet import as_text, from_text
from loboo_stan.errors import InputError
from tests.baskets.helpers import pairs, read, saved
from tests.plan.helpers import MU, mapping, only_fault, parse

SEEDED = settings(derandomize=True, deadline=None, max_examples=200)
LABELS = st.text("=+-@'\",;\t\n 01xé肺<", min_size=1, max_size=6).map(str.strip).filter(bool)
FLOATS = st.floats(-1e50, 1e50)
ROWS = st.lists(
    st.tuples(LABELS, FLOATS, st.floats(1e-50, 1e50), FLOATS),
    min_size=2,
    max_size=6,
    unique_by=lambda row: " ".join(row[0].split()),
)
PLAN = parse(
    mapping(
        "normal",
        {"covariates": {"=x": {"prior": MU}}},
        holdout={"keep": ["=x"], "scheme": "groups", "by": "g"},
    )
).plan


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("Study 01 (final)")


@SEEDED
@given(ROWS)
def test_data_csv_is_exact_and_holds_no_formula(rows):
    labels, *numbers = zip(*rows, strict=True)
    outcome, size, x = map(np.array, numbers)
    x[0] = 1e50 if outcome[0] < 0 else -1e50
    written = to_csv(PLAN, Baskets(labels, outcome, size, {"=x": x}, {"g": labels}))
    back = from_csv(PLAN, written)
    assert back.labels == back.categories["g"] == labels
    assert np.array_equal([back.outcome, back.size, back.numbers["=x"]], [outcome, size, x])
    header, *body = csv.reader(io.StringIO(written.decode(), newline=""))
    assert not any(cell[0] in "=+-@" for cell in header + [row[0] for row in body])


@given(st.text(max_size=4))
@SEEDED
def test_the_guard_is_undone_exactly(text):
    assert from_text(as_text(text)) == text


@pytest.mark.parametrize("content", [b"", b"\xff", b"basket,estimate\nA,1\n", b'"'])
def test_another_file_is_not_data_csv(content):
    assert only_fault(from_csv, PLAN, content).startswith("data.csv: ")


@SEEDED
@given(
    ROWS,
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_no_dialect_changes_a_value(folder, rows, separator, mark, line_end, stated):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end)
    writer.writerow(["basket", "estimate", "se"])
    writer.writerows(
        [label, *(repr(v).replace(".", mark) for v in (y, se))] for label, y, se, _ in rows
    )
    try:
        baskets = read(
            folder, file.getvalue(), "normal", data={"decimal": mark if stated else None}
        )
    except InputError as error:
        assert "quotation mark" in str(error) or (not stated and "is ambiguous" in str(error))
    else:
        assert pairs(baskets) == {label: (y, se) for label, y, se, _ in rows}


TABLE = "patient,basket,events,n,estimate,sd,exposure,response,value,x\n" + "".join(
    f"{i},{basket},{i},9,0.{i},2,1.5,{'CR' if i % 2 else 'PD'},{i}.5,0.2\n"
    for i, basket in enumerate("ABAB")
)
JUNK = st.lists(
    st.sampled_from([*',;\t\n\r"-.09e%\0 ', "1e999", "NA", "Total", "é", "\ufeff"]), max_size=3
).map("".join)
READINGS = [
    ("binomial", {"columns": {"basket": "patient"}}),
    ("poisson", {"columns": {"basket": "patient"}}),
    ("normal", {"columns": {"basket": "patient", "sd": "sd"}}),
    ("binomial", {"patients": {"responders": ["CR"]}}),
    ("normal", {"patients": {"missing": "exclude"}}),
    ("poisson", {"patients": {}}),
]


@settings(SEEDED, max_examples=500)
@given(
    st.sampled_from(READINGS),
    st.lists(st.tuples(st.integers(0, len(TABLE)), st.integers(0, 3), JUNK), max_size=3),
)
def test_any_damage_gives_sound_baskets_or_a_clear_error(folder, reading, edits):
    table = TABLE
    for start, removed, added in edits:
        table = table[:start] + added + table[start + removed :]
    plan_file = saved(
        folder,
        table,
        reading[0],
        data=reading[1],
        model={"reference": "x"},
        holdout={"keep": ["x"]},
    )
    try:
        baskets = read_baskets(plan_file)
    except InputError as error:
        assert edits and all(fault.file and fault.remedy for fault in error.faults)
    else:
        assert pairs(from_csv(plan_file.plan, to_csv(plan_file.plan, baskets))) == pairs(baskets)
