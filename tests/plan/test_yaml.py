"""What YAML silently gets wrong, and the limits on a plan."""

import pytest

from loboo_stan import limits
from loboo_stan.plan import load_plan
from tests.plan.helpers import PLAIN, faults, only_fault, parse


@pytest.mark.parametrize(
    ("typed", "value"),
    [("5e-1", 0.5), ("-.5", -0.5), ("1.0e3", 1000), ("08", 8), ("010", 10), ("+2.", 2)],
)
def test_numbers_are_read_as_a_statistician_means_them(typed, value):
    plan = parse(PLAIN.replace("mean: 0", f"mean: {typed}")).plan
    assert plan.models["primary"].priors.mu.mean == value


@pytest.mark.parametrize(
    "typed",
    ["1:30", "true", ".nan", ".inf", "1e999", "1e-60", "'1'", "0x10", "[1]", "", "2024-13-45"],
)
def test_other_scalars_are_not_numbers(typed):
    message = only_fault(parse, PLAIN.replace("mean: 0", f"mean: {typed} "))
    assert message.startswith("plan.yaml:6: models.primary.priors.mu.mean")


def test_labels_keep_their_source_text():
    text = PLAIN + "holdout: {scheme: kfold, folds: [[NO, ON, null], [010, 1.10, 2024-01-02]]}"
    assert parse(text).plan.holdout.folds == [["NO", "ON", "null"], ["010", "1.10", "2024-01-02"]]
    assert list(parse(PLAIN.replace("primary", "1.10")).plan.models) == ["1.10"]


def test_quotes_tell_a_column_from_a_number():
    text = PLAIN + "    reference: '2019'\nholdout: {keep: [2019]}"
    assert parse(text).plan.models["primary"].reference == "2019"
    assert parse(PLAIN + "    reference: 2e-1").plan.models["primary"].reference == 0.2


def test_a_repeated_key_names_both_lines():
    message = only_fault(parse, PLAIN + "      tau: {dist: half_normal, scale: 0.5}")
    assert "models.primary.priors.tau: is given twice, on lines 7 and 8" in message


def test_all_mistakes_come_at_once_with_lines_and_suggestions():
    found = faults(
        parse,
        """\
endpoint: {type: binomial}
models:
  primary:
    structure: exchangeable
    reference: 15
    priors:
      mu: {dist: normal, mean: 0, sd: -2}
  second:
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: 0, sd: 2}
      taus: {dist: half_normal, scale: 1}
checks: {interval: 95, tail: two-sided}
holdout: {scheme: groups}
""",
    )
    expected = [
        (5, "write 0.15"),
        (6, "needs a prior for tau"),
        (7, "above 0"),
        (12, "Did you mean 'tau'?"),
        (13, "not a percentage"),
        (13, "Did you mean 'two_sided'?"),
        (14, "groups needs by"),
    ]
    assert [(fault.file, fault.line) for fault in found] == [("plan.yaml", n) for n, _ in expected]
    assert all(words in str(fault) for fault, (_, words) in zip(found, expected, strict=True))


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("scale: 1,5", "no comma"),
        ("scale:1", "space after the colon"),
        ("scael: 1", "mean 'scale'"),
    ],
)
def test_slips_of_the_keyboard_are_named(typed, words):
    assert words in only_fault(parse, PLAIN.replace("scale: 1", typed))


def test_merge_keys_share_a_model_and_yield_to_its_own_keys():
    text = PLAIN.replace("primary:", "primary: &base") + "    reference: 0.1\n"
    second = parse(text + "  second: {reference: 0.2, <<: *base}").plan.models["second"]
    assert (second.reference, second.priors.tau.scale) == (0.2, 1)


def test_a_heading_with_nothing_under_it_is_the_default():
    assert parse(PLAIN + "holdout:\n  # keep: [x]\nchecks:\n").plan.checks.interval == 0.95


def test_a_byte_order_mark_and_windows_line_ends_change_nothing():
    assert parse("\ufeff" + PLAIN.replace("\n", "\r\n")).plan == parse(PLAIN).plan


def alias_bomb():
    levels = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))
    return "a0: &a0 [x]\n" + "\n".join(levels)


REFUSED = {
    "holds no plan": "# nothing\n",
    "not valid YAML": PLAIN.replace("  primary", "\tprimary"),
    "expected a single document": PLAIN + "---\n" + PLAIN,
    "not UTF-8": "title: Caf\xe9\n".encode("cp1252") + PLAIN.encode(),
    "no YAML tags": "title: !!python/name:print x\n" + PLAIN,
    "nesting is deeper": "a: " + "[" * 50 + "]" * 50,
    "nesting": "a: " + "[" * 100_000,
    "inside its own anchor": "a: &a [*a]",
    "expands to more": alias_bomb(),
    "more aliases": "a: &a 1\nb: [" + "*a, " * (limits.PLAN_ALIASES + 1) + "]",
    "larger than the limit": PLAIN + "#" * limits.PLAN_BYTES,
    "control character": PLAIN + 'title: "a\\eb"',
    "key must be text": "{{a: 1}}",
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_text_that_is_no_plan_is_refused(words):
    assert words in only_fault(parse, REFUSED[words])


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path / "absent.yaml", tmp_path):
        assert f"{path}: cannot be read" in only_fault(load_plan, path)
