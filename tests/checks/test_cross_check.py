"""With nothing wrong the cross-check is quiet, and shows the values that were reported."""

from dataclasses import replace

import numpy as np
import pytest

from loboo_stan.checks.cross_check import differences
from loboo_stan.numerics.weights import ERROR_FLOOR
from tests.results import trials

ROWS = [(8, 19), (1, 10), (12, 26)]


def test_over_seeds_there_is_no_false_alarm_and_errors_match_the_real_spread():
    exact = trials.primary("binomial", ROWS)
    names = ("log_score", "p_lower", "mean", "sd", "interval_probability")
    z = {name: [] for name in names}
    for seed in range(12):
        model = trials.primary(
            "binomial", ROWS, None, "stan", computation=trials.SHORT | {"seed": seed}
        )
        assert model.cross_check.not_possible is None
        scores = {d.subject: d for d in model.cross_check.differences if d.quantity == "log_score"}
        for fit, ours, theirs in zip(
            model.diagnostics[1:], model.baskets, exact.baskets, strict=True
        ):
            if fit.fitted_by != "stan":
                continue
            shown = scores[ours.basket]
            assert (shown.subject, shown.stan) == (ours.basket, ours.log_score)
            assert shown.quadrature == pytest.approx(theirs.log_score, abs=1e-5)
            error = np.hypot(shown.mcse, theirs.mcse["log_score"])
            assert shown.z == pytest.approx((shown.stan - shown.quadrature) / error, rel=0.01)
            same_ends = (ours.lower, ours.upper) == (theirs.lower, theirs.upper)
            for name in names[: 4 + (same_ends and ours.mcse[names[4]] > 0)]:
                # Each end's cumulative probability has a floor in its error, which is not random.
                error = ours.mcse[name] - 2 * ERROR_FLOOR * (name == "interval_probability")
                if error > ERROR_FLOOR:
                    z[name].append((vars(ours)[name] - vars(theirs)[name]) / error)
    for name, values in z.items():
        assert 0.5 < np.sqrt(np.mean(np.square(values))) < 1.6, name


def test_every_kind_of_printed_number_is_compared():
    keys = {"decision": {"threshold": 0.2, "probability": 0.9}, "computation": trials.SHORT}
    keys["checks"] = {"tail": "lower", "interval": 0.6}  # or some are exactly 1 on both sides
    check = trials.primary("binomial", ROWS, trials.exnex(), "stan", **keys).cross_check
    subjects = {"B0", "B1 in sample", "mu", "tau", "new_theta"}
    subjects |= {f"{kind} of B0" for kind in ("theta", "effect", "decision", "exchangeability")}
    assert {*subjects, "B0 as exchangeable"} <= {each.subject for each in check.differences}
    assert subjects <= {each.subject for each in check.draws}
    quantities = {"log_score", "tail_probability", "interval_probability", "mean", "sd", "elpd"}
    assert quantities <= {each.quantity for each in check.differences}


@pytest.mark.parametrize(("moved", "disagrees"), [(1, False), (2, True)])
def test_an_end_that_is_a_count_may_differ_by_one(moved, disagrees):
    exact = trials.primary("binomial", ROWS)
    first = replace(exact.baskets[0], upper=exact.baskets[0].upper - moved)
    (found,) = differences(replace(exact, baskets=[first, *exact.baskets[1:]]), exact)
    assert (found.quantity, found.disagrees) == ("upper", disagrees)


def test_a_continuous_end_may_not():
    exact = trials.primary("normal", [(0.2, 0.5), (-0.1, 0.4), (0.6, 0.5)])
    first = replace(exact.baskets[0], upper=exact.baskets[0].upper - 0.5)
    (found,) = differences(replace(exact, baskets=[first, *exact.baskets[1:]]), exact)
    assert (found.quantity, found.disagrees) == ("upper", True)
