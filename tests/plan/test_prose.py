"""The keys that hold a protocol's own words."""

from loboo_stan.plan.fingerprint import changes, plan_hash
from tests.plan.helpers import MU, PLAIN, TAU, mapping, only_fault, parse


def with_reason(reason):
    return parse(mapping(model={"priors": {"mu": MU, "tau": TAU | {"reason": reason}}})).plan


def test_the_words_are_locked_but_their_line_breaks_are_not():
    plans = [
        parse(PLAIN).plan,
        with_reason("As in phase 1"),
        with_reason("As in phase 2"),
        parse(PLAIN + "estimand: The response rate").plan,
        parse(PLAIN + "estimand: {variable: The response rate}").plan,
    ]
    assert len({plan_hash(plan) for plan in plans}) == len(plans)
    assert [each.key for _, each in changes(*plans[1:3])] == ["models.primary.priors.tau.reason"]
    assert plan_hash(with_reason("As in\n  phase 1\n")) == plan_hash(plans[1])
    assert plan_hash(parse(PLAIN + "estimand: |\n The response\n rate").plan) == plan_hash(plans[3])


def test_a_comma_that_cuts_a_reason_short_is_explained():
    text = PLAIN.replace("scale: 1}", "scale: 1, reason: Smith, 2016}")
    assert "put quotes around all of it" in only_fault(parse, text)
