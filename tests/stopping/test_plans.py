"""What `check` refuses of a design and its data, and what the plan's text and lock say of it."""

import pytest
import yaml
from scipy import special, stats

import loboo_stan
from tests.results import trials
from tests.stopping.reference import MODEL, RATE, THETA

BASKETS = {
    "B0": {"planned": 20, "bound": 1, "rate": 0.1},
    "B1": {"planned": 9, "bound": 9, "rate": 0.3},
}
LOOK = "{size: 10, futility: {responders: 1}}"


def plan(text, rows=((1, 10), (5, 20)), endpoint="binomial", model=MODEL, columns=None):
    keys = {"design": yaml.safe_load(f"{{size: 20, looks: [{LOOK}]}}")}
    keys |= {"decision": {"threshold": 0.2, "probability": 0.9}, "holdout": {"keep": []}}
    return trials.mapping(endpoint, rows, model, columns=columns, **keys | yaml.safe_load(text))


def looks(text, size=20):
    return f"design: {{size: {size}, looks: [{text}]}}"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (looks(LOOK, 10), "design.size: 10 is not above 10"),
        (looks(f"{LOOK}, {{size: 8, futility: {{responders: 2}}}}"), "8 is not above 10"),
        (looks(f"{LOOK}, {{size: 15, futility: {{responders: 1}}}}"), "can stop nothing"),
        (looks(LOOK, 1000), "above the limit of 999"),
        (looks(LOOK, 20.5), "not a count"),
        (looks(LOOK, "n"), "not a numeric constant"),
        (looks(LOOK, "planned") + f"\nbaskets: {BASKETS}", "in 'B1', 9 is not above 10"),
        (looks("{size: 9, futility: {responders: bound}}") + f"\nbaskets: {BASKETS}", "in 'B1'"),
        (looks("{size: 10, futility: {responders: 10}}"), "stops every basket"),
        (looks("{size: 10}"), "has no rule"),
        (looks(""), "at least 1"),
        (looks("{size: 10, futility: {responders: 1, probability: 0.1}}"), "needs one rule"),
        (looks("{size: 10, futility: {probability: 0.6}, efficacy: {probability: 0.5}}"), "every"),
        (looks("{size: 10, futility: {probability: 0.1, threshold: 20}}"), "for 20%, write 0.2"),
        (looks("{size: 10, efficacy: {probability: 0.9}}") + "\ndecision:", "no threshold"),
        (looks("{size: 10, futility: {responders: 1}, observed: events}"), "another role"),
        ("decision: {responders: 21}", "no basket of 20 can have 21"),
        ("decision: {responders: 3, probability: 0.9}", "has two rules"),
        ("decision: {threshold: 0.2}", "decision.probability: is missing"),
        ("decision: {probability: 0.9}", "decision.threshold: is missing"),
        ("decision: {threshold: 0.2, probability: 0.9, better: lower}", "`better` is lower"),
        ("decision: {threshold: 0.2, probability: {primry: 0.9}}", "there is no model 'primry'"),
        ("holdout: {keep: [n]}", "tells where a basket stopped"),
    ],
)
def test_rules_that_cannot_work_are_refused(text, said):
    with pytest.raises(loboo_stan.InputError, match=said):
        loboo_stan.check(plan(text))


def test_so_are_rules_that_do_not_suit_the_endpoint_or_the_model():
    rule = looks("{size: 1, futility: {probability: 0.99, threshold: 0.6}}")
    by_size = MODEL | {"covariates": {"n": {"prior": trials.normal(0, 1)}}}
    cases = {
        "has no responders": plan("{}", endpoint="poisson"),
        "standard error, which must fall": plan(rule, endpoint="normal"),
        "whatever the responders": plan(rule, model=trials.independent()),
        "tells where a basket stopped": plan("{}", model=by_size),
        "restates the size": plan("holdout: {keep: [treated]}", columns={"treated": [10, 20]}),
    }
    for said, each in cases.items():
        for command in (loboo_stan.check, loboo_stan.run):
            with pytest.raises(loboo_stan.InputError, match=said):
                command(each)


@pytest.mark.parametrize(
    ("early", "said"),
    [
        ([2, 3], "2 of 10 cannot become 1 of 10"),
        ([1, 6], "6 of 10 cannot become 5 of 20"),
        ([1, 11], "exceed the look's 10 patients"),
        ([1, 1.5], "not a count"),
        ([1, "few"], "not a finite number"),
    ],
)
def test_counts_at_a_look_must_fit_the_totals(early, said):
    text = looks("{size: 10, futility: {responders: 1}, observed: early}")
    with pytest.raises(loboo_stan.InputError, match=said):
        loboo_stan.check(plan(text, columns={"early": early}))


def test_a_bound_that_was_seen_to_be_ignored_is_marked():
    text = looks("{size: 10, futility: {responders: 1}, observed: early}")
    found = loboo_stan.run(plan(text, columns={"early": ["", 1]})).stopping
    assert found.followed_design.tolist() == [True, False]
    misnamed = loboo_stan.check(plan(text, columns={"earlyy": [1, 1]}))
    assert "Is it 'earlyy'?" in misnamed.data.origin.notes[0]


def test_the_text_gives_each_rule_as_counts_and_the_lock_covers_it(tmp_path):
    rules = "futility: {probability: 0.2}, efficacy: {probability: 0.99}"
    text = looks(f"{{size: 8, {rules}}}", "planned") + f"\nbaskets: {BASKETS}"
    content = plan(
        text + "\ndecision: {threshold: rate, probability: 0.9}", model=trials.independent()
    )
    (path := tmp_path / "plan.yaml").write_text(yaml.safe_dump(content))
    written = loboo_stan.write_plan(path, tmp_path / "text", lock=True).markdown.read_text("utf-8")

    def first_above(size, rate, level):
        weights = stats.norm.pdf(THETA, 0, 2) * stats.binom.pmf(
            [[y] for y in range(size)], size, RATE
        )
        return (weights @ (special.logit(rate) < THETA) / weights.sum(axis=1) <= level).sum()

    for label, given in BASKETS.items():
        size, rate = given["planned"], given["rate"]
        low = first_above(8, rate, 0.2) - 1
        cells = f"≤ {low}/8" if low >= 0 else "never", f"≥ {first_above(8, rate, 0.99)}/8"
        assert (
            f"| {label} | {' | '.join(cells)} | ≥ {first_above(size, rate, 0.9)}/{size} |"
            in written
        )
    content["design"]["looks"][0]["efficacy"]["probability"] = 0.95
    path.write_text(yaml.safe_dump(content))
    with pytest.raises(
        loboo_stan.InputError, match=r"efficacy\.probability: was 0\.99 when locked"
    ):
        loboo_stan.run(path)
