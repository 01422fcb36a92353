import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.numerics.arrays import UNBOUNDED
from loboo_stan.report import rounding

seeded = settings(derandomize=True, deadline=None, max_examples=200)
finite = st.floats(allow_nan=False, allow_infinity=False)
MISLEADING_ZERO = re.compile(r"-0(\.0+)?|0\.000+")


@pytest.mark.parametrize(
    ("value", "decimals", "text"),
    [
        (0.125, 2, "0.13"),
        (-0.125, 2, "-0.13"),
        (2.675, 2, "2.68"),
        (2.5, 0, "3"),
        (-2.5, 0, "-3"),
        (-0.004, 2, "0.00"),
        (-0.0, 2, "0.00"),
        (0.0004, 3, "<0.001"),
        (-0.0004, 3, ">-0.001"),
        (0.0, 3, "0"),
    ],
)
def test_ties_go_away_from_zero_and_no_zero_misleads(value, decimals, text):
    assert rounding.fixed(value, decimals) == text


def test_probabilities_never_round_to_impossible_or_certain():
    values = [0.0, 1e-300, 0.00099, 0.001, 0.0935, 0.999, 0.9996, 1.0, None]
    assert [rounding.probability(p) for p in values] == [
        *["<0.001"] * 3, "0.001", "0.094", "0.999", ">0.999", "1.000", "n/a",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (-2.318, 4.87, "-2.32"),
        (-2.318e-6, 4.87e-6, "-2.32e-6"),
        (-2.318e6, 4.87e6, "-2.32e6"),
        (2e-7, 4.87e-6, "0.20e-6"),
        (-2318.4, 4870, "-2318"),
        (1_000_000.234, 4.87, "1000000.23"),
        (0.03849, 0.4, "0.038"),
        (3e40, 4.87, "3.00e40"),
    ],
)
def test_values_in_any_units_keep_the_digits_of_their_spread(value, spread, text):
    assert rounding.measure(value, spread) == text


def test_digits_far_below_the_numerical_error_are_dropped():
    assert rounding.measure(3123.456, 2.0, uncertainty=200) == "3123"
    assert rounding.measure(3123.456, 2.0, uncertainty=0.02) == "3123.46"


def test_a_sentence_states_any_error_that_could_touch_its_digits():
    assert rounding.with_error("-14.57", 0.0123) == "-14.57 (numerical error 0.02)"
    assert rounding.with_error("2.20e-6", 4e-9) == "2.20e-6 (numerical error 4e-9)"
    assert rounding.with_error("-14.57", 1e-6) == "-14.57"


def test_given_numbers_read_as_typed():
    values = [8.0, 0.15, 1e-6, 1e6, 0.1 + 0.2, -2.5e20]
    assert list(map(rounding.given, values)) == ["8", "0.15", "1e-6", "1e6", "0.3", "-2.5e20"]
    assert rounding.percent(0.9999) == "99.99%"


@seeded
@given(finite, st.floats(1e-60, 1e60))
def test_any_measure_is_short_and_close(value, spread):
    text = rounding.measure(value, spread)
    assert len(text) <= 20
    assert not MISLEADING_ZERO.fullmatch(text)
    if abs(value) < 1e300 and abs(value) != UNBOUNDED:
        assert abs(float(text.lstrip("<>")) - value) <= 0.051 * max(spread / 5, abs(value))


@seeded
@given(st.floats(1e-300, 1e300).filter(lambda value: value != UNBOUNDED))  # which prints as inf
def test_a_printed_error_covers_the_error(value):
    assert value <= float(rounding.error(value)) <= 2 * value
