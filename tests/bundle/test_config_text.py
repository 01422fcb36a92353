import pytest

from loboo_stan.bundle.config_text import config_text
from loboo_stan.plan import resolved
from tests.plan.helpers import PLAIN, parse


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "written",
    [
        "/home/ada/肺 1.csv  # ours",
        r"C:\Users\ada\肺 1.csv",
        r"'\\server\ada\肺 1.csv'",
        '&table "/home/ada/肺 1.csv"',
        ">-\r\n    /home/ada/肺 1.csv",
    ],
)
def test_an_absolute_path_is_cut_to_its_name_and_the_rest_stays(written, encoding):
    before, after = "# Essai 😀\r\ndata:\r\n  path: ", f"\r\n{PLAIN}"
    plan_file = parse((before + written + after).encode(encoding))
    text = config_text(plan_file).decode()
    assert text.startswith(before)
    assert text.endswith(after)
    assert ("ada" in text, "# ours" in text) == (False, "# ours" in written)
    assert parse(text).plan.data.path == "肺 1.csv"
    assert resolved(parse(text).plan) == resolved(plan_file.plan)


def test_a_second_table_is_cut_too_and_a_relative_path_is_kept():
    data = "data: {path: in/adsl.xpt, patients: {population: {}, responders: [CR], "
    data += "records: {path: %s}}}"
    cut = config_text(parse(PLAIN + data % "/home/ada/adrs.xpt"))
    assert cut == (PLAIN + data % '"adrs.xpt"').encode()
