from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.workflows.comparison import beyond_error, beyond_rounding

seeded = settings(derandomize=True, deadline=None)
values = st.floats(-1e6, 1e6)
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["mcse", "mean", "basket", "diagnostics"]), inner)
    ),
)


def record(value, error, key="mean"):
    return {"baskets": [{"basket": "A", key: value, "mcse": {key: error}}]}


@seeded
@given(values, st.floats(-1e-9, 1e-9))
def test_rounding_is_allowed(value, noise):
    assert list(beyond_rounding(record(value * (1 + noise), 0), record(value, 0))) == []


@seeded
@given(values, st.floats(10, 1e3), st.floats(-20, 20).filter(lambda z: not 4.5 < abs(z) < 5.5))
def test_two_runs_may_differ_by_five_standard_errors(value, error, z):
    found = list(beyond_error(record(value + z * 2**0.5 * error, error), record(value, error)))
    assert bool(found) == (abs(z) > 5)


def test_a_tiny_tail_is_compared_relatively():
    stored, fresh = record(1e-12, 0, "p_upper"), record(1e-20, 0, "p_upper")
    assert list(beyond_rounding(stored, fresh)) == [
        "baskets[A].p_upper is 1e-12 in the bundle, and 1e-20 when worked out again"
    ]


@seeded
@given(documents)
def test_any_other_document_is_a_difference_and_never_a_crash(stored):
    assert list(beyond_rounding(stored, record(1234.5, 0.1)))
    assert list(beyond_error(stored, record(1234.5, 0.1)))


def test_a_count_may_move_by_one_only_if_it_was_marked_as_wavering():
    def interval(upper, error, held):
        errors = {"upper": error, "interval_probability": 1e-4}
        return {"upper": upper, "interval_probability": held, "mcse": errors}

    fresh = interval(7.0, 0.0, 0.99)
    assert list(beyond_error(interval(6.0, 0.5, 0.976), fresh)) == []
    assert len(list(beyond_error(interval(6.0, 0.0, 0.976), fresh))) == 1
    assert len(list(beyond_error(interval(5.0, 0.5, 0.976), fresh))) == 1
    assert len(list(beyond_error(interval(7.0, 0.5, 0.976), fresh))) == 1
