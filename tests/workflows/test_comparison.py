from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.workflows.comparison import WithinError, beyond_rounding

seeded = settings(derandomize=True, deadline=None)
values = st.floats(-1e6, 1e6)
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["mcse", "mean", "basket", "diagnostics"]), inner)
    ),
)


def beyond_error(stored, fresh, **options):
    return WithinError(**options).compare(stored, fresh).differences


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
        cumulative = {"cdf_below_upper": 0.976, "cdf_at_upper": 0.99}
        if upper < 7:
            cumulative = {"cdf_below_upper": 0.9, "cdf_at_upper": 0.976}
        counts = {"distribution": {"probabilities": []}, "interval_probability": held}
        return {"upper": upper, "mcse": errors} | cumulative | counts

    fresh = interval(7.0, 0.0, 0.99)
    assert list(beyond_error(interval(6.0, 0.5, 0.976), fresh)) == []
    assert len(list(beyond_error(interval(6.0, 0.0, 0.976), fresh))) == 1
    assert len(list(beyond_error(interval(5.0, 0.5, 0.976), fresh))) == 1
    assert len(list(beyond_error(interval(7.0, 0.5, 0.976), fresh))) == 1


def test_another_method_may_have_new_keys_and_far_smaller_errors():
    stored = record(0.903, 0.004, "probability")
    fresh = record(0.895, 1e-7, "probability") | {"settings": {"limit": 0.7}}
    fresh["baskets"][0]["absurd_tau"] = False
    assert beyond_error(stored, fresh, other_method=True) == []
    assert len(beyond_error(stored, fresh)) == 2
    overstated = record(0.5, 10.0, "probability")
    assert len(beyond_error(overstated, fresh, other_method=True)) == 1


def test_a_cut_off_may_move_up_from_format_1_while_its_error_rate_stays():
    def rule(probability, rate):
        errors = {"probability": 1e-4, "searched_rate": 0.003}
        return {"probability": probability, "searched_rate": rate, "mcse": errors}

    found = WithinError(other_method=True).compare(rule(0.91, 0.08), rule(0.93, 0.08))
    assert (found.differences, found.not_compared) == ([], ["probability"])
    assert beyond_error(rule(0.95, 0.08), rule(0.93, 0.08), other_method=True)
    assert beyond_error(rule(0.91, 0.04), rule(0.93, 0.08), other_method=True)


def test_marks_are_compared_unless_a_side_calls_them_uncertain():
    def marked(met, position, uncertain):
        return {"met": met, "position": position} | dict.fromkeys(
            ("uncertain", "upper_uncertain"), uncertain
        )

    fresh = marked(True, "inside", False)
    assert len(beyond_error(marked(False, "above", False), fresh, marks=True)) == 2
    assert beyond_error(marked(False, "above", True), fresh, marks=True) == []
    assert len(beyond_error(marked(False, "below", True), fresh, marks=True)) == 1


def test_what_failed_under_another_method_is_named_and_the_rest_is_compared():
    def results(failures, mean):
        models = {"hard": {"elpd": None if failures else -3.0, "failures": failures}}
        models["easy"] = record(mean, 0.01) | {"failures": []}
        return {"models": models, "comparison": [] if failures else [{}], "failures": failures}

    found = WithinError(other_method=True).compare(results(["no fit"], 1.0), results([], 2.0))
    assert found.not_compared == ["models.hard", "comparison", "failures"]
    assert [text.split()[0] for text in found.differences] == ["models.easy.baskets[A].mean"]
