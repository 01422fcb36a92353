"""Control arms, ratios and survival times, against brute force and against published values."""

import csv
from functools import cache

import numpy as np
import pytest
from scipy import special, stats

from loboo_stan.resources import shipped_folder
from tests.results import trials
from tests.results.brute_force import BruteForce, outcome_given
from tests.results.cases import APART, COLUMNS, DOSE, PRIORS
from tests.results.trials import (
    assert_quantiles,
    assert_within_error,
    exchangeable,
    exnex,
    half_normal,
    independent,
    normal,
    pooled,
    with_control,
)

ROWS = {
    "binomial_arms": [(8, 19, 2, 10), (0, 10, 4, 13), (3, 15, 0, 15), (6, 6, 30, 60)],
    "poisson_arms": [(9, 6.5, 4, 6), (0, 3, 3, 4), (21, 5, 40, 20), (4, 8, 1, 3)],
    "ratio": [(0.3, 0.5), (-0.6, 0.4), (1.4, 0.3), (0.1, 0.4)],
    "time_to_event": [(6.5, 9), (3, 0), (5, 21), (8, 4)],
}
MODELS = {
    "exchangeable": exchangeable(**PRIORS),
    "covariate": exchangeable(**PRIORS, covariates=DOSE),
    "student_t": exchangeable(**PRIORS, df=5),
    "exnex": exnex("trust", APART, **PRIORS),
    "pooled": pooled(PRIORS["mu"]),
    "independent": independent(APART),
}
CONTROL, THRESHOLD = normal(-0.5, 1.5), 0.8
CASES = [(endpoint, name, "quadrature") for endpoint in ROWS for name in MODELS]
CASES += [(endpoint, name, "stan") for endpoint in ROWS for name in ("exchangeable", "exnex")]
TABLES = 2e-5
"""The relative error of a tabulated likelihood."""


def model_of(endpoint, name):
    if endpoint.endswith("_arms"):
        return with_control(MODELS[name], CONTROL)
    return MODELS[name] | ({"reference": "null"} if name in ("covariate", "exnex") else {})


@cache
def both(endpoint, name, engine):
    rule = {"threshold": THRESHOLD, "probability": 0.7}
    trial = endpoint, ROWS[endpoint], model_of(endpoint, name)
    found = trials.primary(*trial, engine, COLUMNS, computation=trials.SHORT, decision=rule)
    return found, BruteForce(*trial, COLUMNS)


@pytest.mark.parametrize(("endpoint", "name", "engine"), CASES)
def test_checks_estimates_and_decisions_are_those_of_brute_force(endpoint, name, engine):
    found, exact = both(endpoint, name, engine)
    for j, check in enumerate(found.baskets):
        effect = exact.effect(j, [j])
        expected, ends = exact.check(j, effect), {"lower": 0.025, "median": 0.5, "upper": 0.975}
        if check.size == 0:
            expected |= {"p_lower": 1, "tail_probability": min(1, 2 * expected["p_upper"])}
            assert (check.checked, check.lower, check.mean) == (True, 0, None)
            del ends["lower"]
        elif name != "student_t":
            assert_within_error(check, slack=2e-4, **exact.moments(j, [j]))
        assert_within_error(check, slack=TABLES, **expected)
        assert_quantiles(check, **{end: exact.quantile(j, effect, q) for end, q in ends.items()})

        fitted, summary = exact.effect(j, []), found.full_fit.effects[j]
        if name != "pooled":  # brute force has too coarse a grid for it
            expected = exact.summary(fitted, exact.as_outcome(j))
            expected["lower"], expected["upper"] = sorted((expected["lower"], expected["upper"]))
            given = {key: value for key, value in expected.items() if getattr(summary, key)}
            assert_within_error(summary, slack=2e-3, **given)
            bound = np.log(THRESHOLD if endpoint != "time_to_event" else np.log(2) / THRESHOLD)
            below = exact.theta_cdf(fitted)(bound - exact.offset[j])
            chance = below if endpoint == "time_to_event" else 1 - below
            assert_within_error(found.full_fit.decisions[j], probability=chance)


@pytest.mark.parametrize("endpoint", ["binomial", "poisson"])
def test_an_in_sample_replicate_knows_what_the_treated_count_said_of_alpha(endpoint):
    found, exact = both(f"{endpoint}_arms", "exchangeable", "quadrature")
    for j, (y, *_) in enumerate(exact.rows):
        arms = exact.outcomes[j]
        joint = arms.weights * exact.effect(j, [j]) * arms.given.pmf(y)
        tails = (
            (joint * each).sum() / joint.sum() for each in (arms.given.cdf(y), arms.given.sf(y - 1))
        )
        in_sample = found.approaches[j].in_sample
        assert_within_error(in_sample, slack=TABLES, tail_probability=min(1, 2 * min(tails)))


def test_a_basket_by_itself_has_the_exact_interval():
    rows = [*ROWS["binomial_arms"], (0, 8, 0, 4), (400, 5000, 310, 4800)]
    found = trials.primary("binomial_arms", rows, with_control(independent())).full_fit.unborrowed
    for own, (y, n, control_y, control_n) in zip(found, rows, strict=True):
        table = [[y, n - y], [control_y, control_n - control_y]]
        ends = stats.contingency.odds_ratio(table).confidence_interval(0.95)
        assert (own.lower, own.upper or np.inf) == pytest.approx(ends, rel=1e-6)
    assert [own.estimate for own in found[:3]] == [pytest.approx(8 * 8 / (11 * 2)), 0, None]

    own = both("poisson_arms", "pooled", "quadrature")[0].full_fit.unborrowed[0]
    share = np.array(stats.binomtest(9, 13).proportion_ci())
    assert (own.lower, own.upper) == pytest.approx(share / (1 - share) * 6 / 6.5)

    some, none = both("time_to_event", "pooled", "quadrature")[0].full_fit.unborrowed[:2]
    assert some.upper == pytest.approx(np.log(2) * 2 * 6.5 / stats.chi2.ppf(0.025, 18))
    assert (none.estimate, none.upper) == (None, None)
    assert outcome_given("poisson", 3, np.log(np.log(2) / none.lower)).pmf(0) == pytest.approx(
        0.025
    )


def test_a_vast_control_arm_is_a_reference():
    rows, rate = [(8, 19), (0, 10), (1, 26), (6, 14)], 0.25
    one = trials.primary("binomial", rows, exchangeable(reference=rate))
    rows = [(*row, int(rate * 1e10), int(1e10)) for row in rows]
    two = trials.primary("binomial_arms", rows, with_control(exchangeable()))
    for ours, theirs in zip(two.baskets, one.baskets, strict=True):
        trials.assert_same_within_error(ours, theirs, "log_score", "p_lower", "upper", "mean", "sd")
    ratio, median = two.full_fit.effects[0].median, one.full_fit.effects[0].median
    assert np.log(ratio) == pytest.approx(special.logit(median) - special.logit(rate), abs=1e-4)


# Deaths in 22 trials, from Carlin 1992, Stat Med 11:141.
BETA_BLOCKERS = [
    (3, 38, 3, 39), (7, 114, 14, 116), (5, 69, 11, 93), (102, 1533, 127, 1520),
    (28, 355, 27, 365), (4, 59, 6, 52), (98, 945, 152, 939), (60, 632, 48, 471),
    (25, 278, 37, 282), (138, 1916, 188, 1921), (64, 873, 52, 583), (45, 263, 47, 266),
    (9, 291, 16, 293), (57, 858, 45, 883), (25, 154, 31, 147), (33, 207, 38, 213),
    (28, 251, 12, 122), (8, 151, 6, 154), (6, 174, 3, 134), (32, 209, 40, 218),
    (27, 391, 43, 364), (22, 680, 39, 674),
]  # fmt: skip


def crins():
    with (shipped_folder("configs") / "data" / "crins_counts.csv").open(encoding="utf-8") as file:
        names = "events_treated", "n_treated", "events_control", "n_control"
        return [[row[name] for name in names] for row in csv.DictReader(file)]


@pytest.mark.parametrize("engine", trials.ENGINES)
@pytest.mark.parametrize(
    ("rows", "mu", "tau", "elpd"),
    [
        (crins(), (-1.67084, 0.33535), (0.39645, 0.26917), -16.24243),
        (BETA_BLOCKERS, (-0.24996, 0.06473), (0.13058, 0.07968), -74.34171),
    ],
    ids=["crins", "beta blockers"],
)
def test_published_meta_analyses(rows, mu, tau, elpd, engine):
    """The values are by an independent quadrature, which JAGS confirms to its own error."""
    model = with_control(exchangeable(normal(0, 2.82), half_normal(0.5)), normal(0, 10))
    found = trials.primary("binomial_arms", rows, model, engine)
    for summary, (mean, sd) in ((found.full_fit.mu, mu), (found.full_fit.tau, tau)):
        assert_within_error(summary, slack=1e-4, mean=mean, sd=sd)
    assert_within_error(found, slack=1e-6, elpd=elpd)
