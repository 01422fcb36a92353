"""The body of a report prints only digits that are right."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.report import digits

errors = st.one_of(st.just(0.0), st.floats(1e-9, 0.02))


def assert_right(text, value, error):
    """Wherever within two errors the truth lies, it is within one of the last digit."""
    if text.startswith("~"):
        return
    printed = Decimal(text.lstrip("<>"))
    exponent = printed.as_tuple().exponent
    if exponent == 0 and error > 0.25:  # zeros then only hold places
        exponent = printed.normalize().as_tuple().exponent if printed else 300
    for truth in (value - 2 * error, value + 2 * error):
        gap = truth - float(printed)
        gap = {"<": gap, ">": -gap}.get(text[0], abs(gap))
        assert gap <= 10.0**exponent * (1 + 1e-9), text


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.floats(0, 1), errors)
def test_probabilities_and_percentages(value, error):
    assert_right(digits.p_value(value, error), value, error)
    assert_right(digits.against(0.9)(value, error), value, error)
    assert_right(digits.percent(value, error, 1), 100 * value, 100 * error)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.floats(1, 10), st.integers(-9, 9), errors, st.floats(0.01, 30))
def test_values_of_any_size(mantissa, power, share, spread):
    value = mantissa * 10.0**power
    assert_right(digits.by_spread(value, share * value, spread * value), value, share * value)
    if power < 2:
        assert_right(digits.significant(value, share * value, 3), value, share * value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (digits.percent(0.003, 1e-5), "<1"),
        (digits.percent(0.998, 1e-5), ">99"),
        (digits.percent(0.0, 0.0), "0"),
        (digits.percent(0.343, 0.003), "~34"),
        (digits.weight(0.41, 0.3), "~0.4"),
        (digits.weight(0.41, 1e-4), "0.41"),
        (digits.amount(0.996, 1e-5), "1.00"),
        (digits.amount(3.2e19, 2e19), "~3e19"),
        (digits.against(0.9)(1.0, 0.0), ">0.999"),
        (digits.p_value(0.2734, 1e-5), "0.27"),
        (digits.p_value(0.0174, 1e-3), "0.02"),
        (digits.against(0.9)(0.89996, 1e-7), "0.89996"),
        (digits.against(0.9)(0.9934, 1e-7), "0.993"),
    ],
)
def test_as_a_journal_prints_them(text, expected):
    assert text == expected
