"""SAS files: what the library reads without complaint, though it is not the table."""

import struct
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from loboo_stan.baskets.formats import columnar
from tests.baskets.helpers import EXPECTED, pairs, read
from tests.plan.helpers import only_fault

DATA_SET = Path(__file__).with_name("trial.sas7bdat")
"""The clean table, written by ReadStat 1.1.8."""
XPT, SAS = {"path": "t.xpt"}, {"path": "t.sas7bdat"}
FRAME = pd.DataFrame([(k, *v) for k, v in EXPECTED.items()], columns=["basket", "events", "n"])


@pytest.fixture
def transport(tmp_path):
    def write(frame, version=5):
        pyreadstat.write_xport(frame, tmp_path / "made", file_format_version=version)
        return (tmp_path / "made").read_bytes()

    return write


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_keeps_zeros_and_the_last_row(version, transport, tmp_path):
    assert pairs(read(tmp_path, transport(FRAME, version), data=XPT)) == EXPECTED


@pytest.mark.parametrize("version", [5, 8])
@pytest.mark.parametrize("lost", [30, 80, 160])
def test_a_transport_file_that_is_cut_within_a_row(version, lost, transport, tmp_path):
    frame = pd.DataFrame({"basket": [f"B{i:02}" for i in range(30)], "events": 1, "n": 9})
    assert "cut short" in only_fault(read, tmp_path, transport(frame, version)[:-lost], data=XPT)


def test_records_cut_between_rows_show_as_subjects_with_none(transport, tmp_path):
    patients = [f"P{i:07}" for i in range(20)]
    subjects = "patient,basket\n" + "".join(f"{p},{'AB'[i % 2]}\n" for i, p in enumerate(patients))
    whole = transport(pd.DataFrame({"patient": patients, "response": "PR"}).head(16))
    (tmp_path / "r.xpt").write_bytes(whole[:-80])
    rules = {"population": {}, "records": {"path": "r.xpt"}, "responders": ["PR"]}
    share, absent = read(tmp_path, subjects, data={"patients": rules}).origin.notes
    assert share.startswith("12 of 20 patients (60%) had no evaluable outcome")
    assert "no record in r.xpt: 12" in absent and "cut short" in absent


@pytest.mark.parametrize("version", [5, 8])
def test_a_second_data_set_is_not_more_rows(version, transport, tmp_path):
    content = transport(FRAME, version) + transport(FRAME, version)[240:]
    assert "more than one data set" in only_fault(read, tmp_path, content, data=XPT)


def test_a_data_set(tmp_path):
    assert pairs(read(tmp_path, DATA_SET.read_bytes(), data=SAS)) == EXPECTED


@pytest.mark.parametrize("cells_in_a_batch", [3, 1000])
def test_a_deleted_row_is_not_counted(cells_in_a_batch, tmp_path, monkeypatch):
    content, last_page, row_bytes = bytearray(DATA_SET.read_bytes()), 12288, 28
    struct.pack_into("<Q", content, content.find(b"\xf7" * 4) + 56, 1)  # rows deleted in all
    content[last_page + 32] |= 0x80  # this page has some
    content[last_page + 40 + 3 * row_bytes] = 0x80  # namely its first
    monkeypatch.setattr(columnar, "_BATCH_CELLS", cells_in_a_batch)
    assert read(tmp_path, bytes(content), data=SAS).labels == ("Colon, left", "Thyroïde")


@pytest.mark.parametrize(
    ("encoding", "label"),
    [("latin_1", "Sarcome à"), ("cp1252", "Œsophage"), ("shift_jis", "肺癌"), ("mac_roman", "é")],
)
def test_an_encodings_name_means_the_same_as_for_text(encoding, label, transport, tmp_path):
    stored = label.encode(encoding)
    frame = FRAME.assign(basket=["A", "B", "~" * len(stored)])
    content = transport(frame).replace(b"~" * len(stored), stored)
    text = frame.to_csv(index=False).encode().replace(b"~" * len(stored), stored)
    assert "data.encoding" in only_fault(read, tmp_path, content, data=XPT)
    for table, data in ((content, XPT), (text, {})):
        assert read(tmp_path, table, data=data | {"encoding": encoding}).labels[2] == label
