"""No change to one cell, or to one value in the plan's lists, alters a count unannounced.

The exception is a change to another valid value, which no reader could tell from the truth.
"""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.errors import InputError
from tests.baskets.helpers import pairs, read

SEEDED = settings(derandomize=True, deadline=None, max_examples=250)
BLANKS = {"", "NA", "."}
RESPONSES = ["CR", "PR", "MR", "SD", "PD", "NE", "UNK", "PR", "SD", "CR", "PD", "PR"]
PATIENTS = [f"P{i:02}" for i in range(len(RESPONSES))]
TABLES = {
    "t.csv": {
        "patient": PATIENTS,
        "basket": ["Lung", "Colon", "Ovary"] * 4,
        "FASFL": ["Y"] * 10 + ["N", "Y"],
        "STAGE": ["III", "IV"] * 4 + ["II", "II", "IV", "IV"],
    },
    "r.csv": {
        "patient": PATIENTS * 2,
        "PARAMCD": ["BOR"] * 12 + ["OVR"] * 12,
        "response": RESPONSES + RESPONSES[::-1],
    },
}
LISTS = {
    "responders": ["CR", "PR"],
    "non_responders": ["MR", "NE"],
    "not_evaluable": ["UNK"],
    "FASFL": ["Y"],
    "STAGE": ["III", "IV"],
    "PARAMCD": ["BOR"],
    "baskets": ["Lung", "Colon", "Ovary"],
}
RIGHT = {
    "keep": {"Lung": (1, 3), "Colon": (2, 3), "Ovary": (1, 3)},
    "exclude": {"Lung": (1, 2), "Colon": (2, 3), "Ovary": (1, 3)},
}
CODES = {*RESPONSES, "NON-CR/NON-PD", "N", "0", *BLANKS}
VALID = {
    "basket": set(LISTS["baskets"]),
    "FASFL": {"Y", "N", "NO", "FALSE", "0", *BLANKS},
    "STAGE": {"II", "III", "IV"},
    **dict.fromkeys(("response", "responders", "non_responders", "not_evaluable"), CODES),
    "PARAMCD": {"BOR", "OVR"},
}
"""By column or list. A change to an identifier or to `baskets` is never a quiet one."""
WORDS = sorted({*set().union(*VALID.values()), *PATIENTS, "Yes", "1", "#N/A", "NULL", "Total"})


@st.composite
def changed(draw, text):
    """A slip of the keyboard, a remark, or some other word."""
    at, key = draw(st.integers(0, len(text))), draw(st.sampled_from('APRYNI01 .*-?,"é'))
    slips = [text[:at] + key + text[at:], text[:at] + key + text[at + 1 :], text[::-1]]
    slips += [text[:at] + text[at + 1 :], text.swapcase(), f"{text} (see note)"]
    return draw(st.sampled_from(slips) | st.sampled_from(WORDS))


def is_valid(name, value):
    plain = value.strip().upper().rstrip(".")
    number = plain.lstrip("-").strip("0.") == "" and "0" in plain
    return ("0" if number else plain) in {word.upper() for word in VALID.get(name, ())}


@pytest.fixture(scope="module")
def count(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")

    def counted(tables, lists, missing, names_baskets):
        for name, columns in tables.items():
            rows = [columns, *zip(*columns.values(), strict=True)]
            (folder / name).write_text("".join(",".join(row) + "\n" for row in rows), "utf-8")
        rules = {key: lists[key] for key in ("responders", "non_responders", "not_evaluable")}
        rules["population"] = {key: lists[key] for key in ("FASFL", "STAGE")}
        rules["records"] = {"path": "r.csv", "where": {"PARAMCD": lists["PARAMCD"]}}
        data = {"patients": rules | {"missing": missing}}
        return read(folder, None, data=data, baskets=lists["baskets"] if names_baskets else None)

    return counted


def assert_announced(count, tables, lists, *options):
    try:
        after = count(tables, lists, *options)
    except InputError as error:
        assert all(fault.file and fault.remedy for fault in error.faults)
    else:
        assert pairs(after) == RIGHT[options[0]] or len(after.origin.notes) > 1


@pytest.mark.parametrize("missing", RIGHT)
@pytest.mark.parametrize("names_baskets", [False, True])
def test_unchanged_tables_have_only_the_note_on_evaluable_outcomes(count, missing, names_baskets):
    baskets = count(TABLES, LISTS, missing, names_baskets)
    assert pairs(baskets) == RIGHT[missing] and len(baskets.origin.notes) == 1


OPTIONS = (st.sampled_from(["keep", "exclude"]), st.booleans())


@SEEDED
@given(st.data(), *OPTIONS)
def test_a_change_to_one_cell(count, data, missing, names_baskets):
    tables = copy.deepcopy(TABLES)
    columns = [(name, cells) for table in tables.values() for name, cells in table.items()]
    name, cells = data.draw(st.sampled_from(columns))
    row = data.draw(st.integers(0, len(cells) - 1))
    cells[row] = data.draw(changed(cells[row]).filter(lambda value: not is_valid(name, value)))
    assert_announced(count, tables, LISTS, missing, names_baskets)


@SEEDED
@given(st.data(), *OPTIONS)
def test_a_change_to_one_value_in_the_plans_lists(count, data, missing, names_baskets):
    lists = copy.deepcopy(LISTS)
    name, values = data.draw(st.sampled_from(list(lists.items())))
    at = data.draw(st.integers(0, len(values) - 1))
    values[at] = data.draw(changed(values[at]).filter(lambda value: not is_valid(name, value)))
    assert_announced(count, TABLES, lists, missing, names_baskets)
