"""Ratios as they are published."""

import numpy as np
import pytest

from loboo_stan.baskets import read_baskets, to_csv
from tests.baskets.helpers import read, round_trip, saved
from tests.plan.helpers import mapping, only_fault, parse

RATIO = {"type": "normal", "scale": "ratio"}
INTERVAL = {"confidence": 0.95}
HEADER = "basket,estimate,lower,upper\n"
TABLE = HEADER + "A,0.75,0.66,0.85\nB,0.82,0.72,0.93\nC,0.70,0.41,1.20\n"


def ratios(folder, table, **sections):
    return read(folder, table, RATIO, data=INTERVAL, **sections)


def test_an_interval_gives_the_standard_error_of_the_log(tmp_path):
    plan_file = saved(tmp_path, TABLE, RATIO, data=INTERVAL)
    baskets = round_trip(plan_file)
    assert baskets.outcome == pytest.approx(np.log([0.75, 0.82, 0.7]))
    assert baskets.size[2] == pytest.approx(np.log(1.2 / 0.41) / 3.919928)
    assert to_csv(plan_file.plan, baskets).startswith(b"basket,log_estimate,se\r\n")
    assert len(baskets.origin.notes) == 1


def test_a_standard_error_is_that_of_the_log(tmp_path):
    baskets = round_trip(saved(tmp_path, "basket,estimate,se\nA,0.5,0.2\nB,1,0.3\n", RATIO))
    assert (baskets.outcome.tolist(), baskets.size.tolist()) == ([np.log(0.5), 0], [0.2, 0.3])


def test_unlogged_ratios_are_sent_to_the_ratio_scale(tmp_path):
    assert "add `scale: ratio`" in only_fault(read, tmp_path, TABLE, "normal", data=INTERVAL)


@pytest.mark.parametrize("form", ["{:.2f}", "{:.3f}", "{:.2g}", "{:.3g}", "{:.1f}"])
def test_rounding_is_never_taken_for_a_fault(form):
    rng = np.random.default_rng(14)
    for _ in range(40):
        baskets = rng.integers(2, 7)
        logs = rng.normal(0, 0.4, (baskets, 1))
        logs = logs + rng.uniform(0.08, 0.6, (baskets, 1)) * [0, -1.959964, 1.959964]
        rows = [[f"B{j}", *map(form.format, np.exp(row))] for j, row in enumerate(logs)]
        data = INTERVAL | {"rows": [HEADER.strip().split(","), *rows], "skip": []}
        notes = read_baskets(parse(mapping(data=data) | {"endpoint": RATIO})).origin.notes
        assert not any("not symmetric" in note for note in notes)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (TABLE + "D,-0.2,-0.5,0.1\n", "may be logs already"),
        (HEADER + "A,0.50,0.20,0.80\nB,0.61,0.31,0.91\nC,0.90,0.41,1.39\n", "look like logs"),
        (TABLE + "D,0.03,0.00,0.51\n", "'lower': a ratio of 0 has no log"),
        (TABLE + "D,0.57,0.55,1.02\n", "0.57 is far from 0.749"),
        (TABLE + "D,0.75,0.85,0.66\n", "swapped"),
        (TABLE + "Overall,0.78,0.71,0.85\n", "summary row"),
        (TABLE + "D,0.78,0.71,0.85\n", "those of the other rows together"),
    ],
)
def test_what_cannot_be_a_basket_with_a_ratio_is_refused(tmp_path, table, expected):
    assert expected in only_fault(ratios, tmp_path, table)


@pytest.mark.parametrize(
    ("row", "expected"),
    [("D,0.31,0.07,1.05", "not symmetric on the log scale: 5."), ("D,0.98,0.97,0.99", "10%: 5.")],
)
def test_an_interval_that_gives_a_rough_standard_error_is_noted(tmp_path, row, expected):
    assert expected in ratios(tmp_path, TABLE + row).origin.notes[0]


@pytest.mark.parametrize("column", [[0.75, 0.82, 0.7], [-0.288, -0.198, -0.357]])
def test_a_kept_copy_of_the_ratio_is_refused(tmp_path, column):
    table = "".join(f"{r},{x}\n" for r, x in zip(TABLE.split(), ["x", *column], strict=True))
    assert "outcome away" in only_fault(ratios, tmp_path, table, holdout={"keep": ["x"]})


@pytest.mark.parametrize(
    ("endpoint", "expected"),
    [
        ({"type": "normal", "name": "hazard ratio"}, "can be named"),
        ({"type": "time_to_event", "scale": "ratio"}, "{type: normal, scale: ratio}"),
        ({"type": "normal", "scale": "ratios"}, "Did you mean 'ratio'"),
        (RATIO | {"name": "a" * 61}, "cannot label an axis"),
    ],
)
def test_a_scale_or_a_name_must_fit_the_endpoint(endpoint, expected):
    assert expected in only_fault(parse, mapping() | {"endpoint": endpoint})
