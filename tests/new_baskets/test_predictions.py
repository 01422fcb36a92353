"""A new basket's effect, chance, outcome and mixture prior."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import loboo_stan
from loboo_stan.endpoints.conjugate_priors import Beta, Gamma, Gaussian
from loboo_stan.predictions.mixture_prior import mixture_prior
from loboo_stan.records.new_baskets import Mixture, MixtureComponent
from tests.new_baskets.test_sample_size import SPONDYLITIS, normals
from tests.plan.helpers import only_fault
from tests.results import trials
from tests.results.brute_force import INVERSE_LINK, LINK, BruteForce, outcome_given
from tests.results.trials import VEMURAFENIB, assert_within_error, exchangeable, exnex, normal

TAU = {"dist": "uniform", "lower": 0.3, "upper": 1.2}
ROWS = {
    "binomial": [(3, 12), (7, 15), (1, 9), (5, 20)],
    "poisson": [(3, 12), (7, 15), (1, 9), (5, 20)],
    "normal": [(0.3, 0.5), (1.2, 0.8), (-0.4, 0.6), (0.6, 0.4)],
}


def cdf_of(mixture, x):
    members = {
        "beta": stats.beta,
        "normal": stats.norm,
        "gamma": lambda a, b: stats.gamma(a, scale=1 / b),
    }
    return sum(c.weight * members[mixture.family](c.a, c.b).cdf(x) for c in mixture.components)


@pytest.mark.parametrize(
    ("endpoint", "engine"), [*((name, "quadrature") for name in ROWS), ("binomial", "stan")]
)
def test_a_basket_with_its_own_covariate_reference_and_weight(endpoint, engine):
    covariates = {"x": {"prior": normal(0, 0.5), "center": 10, "scale": 2}}
    model = exnex(
        "w", normal(0, 1), mu=normal(0, 1.5), tau=TAU, covariates=covariates, reference="r"
    )
    columns = {"x": [8, 10, 10, 12], "r": [0.2, 0.3, 0.2, 0.25], "w": [0.5, 0.9, 0.7, 1]}
    own, size = {"x": 12, "r": 0.15, "w": 0.8}, 0.7 if endpoint == "normal" else 14
    plan = {
        "new_baskets": {"N": own | {"size": size}},
        "decision": {"threshold": 0.3, "probability": 0.9},
    }
    found = trials.primary(endpoint, ROWS[endpoint], model, engine, columns, **plan).new_baskets[0]

    more = {name: [*values, own[name]] for name, values in columns.items()}
    brute = BruteForce(endpoint, [*ROWS[endpoint], (1, size)], model, more)
    effect, offset = brute.effect(4, [4]), LINK[endpoint](0.15)
    below = brute.theta_cdf(effect)
    assert_within_error(found.effect, 1e-5, **brute.summary(effect, brute.as_outcome(4)))
    assert_within_error(found, probability=1 - below(LINK[endpoint](0.3) - offset))
    moments = brute.moments(4, [4])
    assert_within_error(found.outcome, 1e-5, mean=moments["mean"], sd=moments["sd"])
    ends = {"lower": 0.025, "median": 0.5, "upper": 0.975}
    trials.assert_quantiles(
        found.outcome, **{k: brute.quantile(4, effect, q) for k, q in ends.items()}
    )
    theta = np.linspace(-5, 5, 2001)
    gaps = cdf_of(found.mixture, INVERSE_LINK[endpoint](offset + theta)) - below(theta)
    assert_within_error(found.mixture, distance=np.abs(gaps).max())
    assert found.mixture.distance < 0.01


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_survival_under_one_hazard(better):
    """Under a flat prior on its log, 30 events in 3,000 days leave a gamma(30, 3000) hazard."""
    plan = {
        "endpoint": {"type": "time_to_event"},
        "data": {"rows": [["basket", "events", "time"], ["A", 10, 1200], ["B", 20, 1800]]},
        "models": {"primary": trials.pooled(normal(-4.6, 300))},
        "decision": {"threshold": 60, "probability": 0.9, "better": better},
        "new_baskets": {"N": {"size": 8}},
    }
    model = loboo_stan.run(plan, engine="quadrature").results.models["primary"]
    found, hazard = model.new_baskets[0], stats.gamma(30, scale=1 / 3000)
    longer = hazard.cdf(np.log(2) / 60)
    for each in (found, model.full_fit.typical):
        assert_within_error(each, probability=longer if better == "higher" else 1 - longer, ess=30)
    assert_within_error(found.effect, lower=np.log(2) / hazard.ppf(0.975))
    assert_within_error(found.outcome, 1e-4, upper=stats.betaprime(8, 30, scale=3000).ppf(0.975))
    (only,) = found.mixture.components
    assert (only.a, only.b) == pytest.approx((30, 3000), rel=0.002)
    assert [each.borrowed for each in model.baskets] == pytest.approx([20, 10], rel=0.005)


def test_a_treated_arm_is_predicted_given_its_control_arm():
    header = ["basket", "events", "n", "control_events", "control_n"]
    model = trials.pooled(normal(-1, 0.5))
    model["priors"]["control"] = normal(0, 2)
    plan = {
        "endpoint": {"type": "binomial"},
        "data": {"rows": [header, ["A", 4, 20, 9, 20], ["B", 2, 15, 6, 14]]},
        "models": {"primary": model},
        "new_baskets": {"N": {"size": 12, "control_events": 3, "control_n": 10}},
    }
    result = loboo_stan.run(plan, engine="quadrature")
    theta, alpha = np.arange(-5, 3, 0.1)[:, None], np.arange(-8, 8, 0.1)

    def likelihood(y, n, control_y, control_n):
        control = stats.norm(0, 2).pdf(alpha) * outcome_given("binomial", control_n, alpha).pmf(
            control_y
        )
        return outcome_given("binomial", n, alpha + theta).pmf(y) @ control / control.sum()

    mass = (
        stats.norm(-1, 0.5).pdf(theta[:, 0]) * likelihood(4, 20, 9, 20) * likelihood(2, 15, 6, 14)
    )
    expected = [mass @ likelihood(y, 12, 3, 10) / mass.sum() for y in range(13)]
    assert result.new_baskets["outcome_probabilities"][0] == pytest.approx(expected, abs=2e-5)
    assert "given its control arm" in only_fault(result.predict, size=12)
    assert "exceed" in only_fault(result.predict, size=12, control_events=11, control_n=10)


def test_a_basket_far_larger_than_the_trial():
    found = trials.primary(
        "binomial", VEMURAFENIB[:2], trials.pooled(), new_baskets={"N": {"size": 900}}
    ).new_baskets[0]
    theta = np.arange(-5, 3, 0.005)
    mass = stats.norm(0, 2).pdf(theta) * outcome_given("binomial", 29, theta).pmf(8)
    expected = (
        outcome_given("binomial", 900, theta).pmf(np.arange(901)[:, None]) @ mass / mass.sum()
    )
    assert found.outcome.distribution.probabilities == pytest.approx(expected, abs=2e-6)


def test_a_mean_that_lies_far_from_the_posterior():
    """The mean of a rate is decided by the tail of the slope, the more so for a large covariate."""
    model = trials.pooled(normal(-1, 1), covariates={"x": {"prior": normal(0, 1)}})
    found = trials.primary(
        "poisson",
        ROWS["poisson"],
        model,
        columns={"x": [0] * 4},
        new_baskets={"A": {"x": 0}, "B": {"x": 4}},
    ).new_baskets
    assert_within_error(found[1].effect, 1e-5, mean=found[0].effect.mean * np.exp(8))


@pytest.mark.parametrize("engine", trials.ENGINES)
def test_new_baskets_change_no_fit_and_no_other_number(engine):
    trial = "binomial", VEMURAFENIB[:3], None, engine
    plain, more = trials.analysis(*trial), trials.analysis(*trial, new_baskets={"N": {"size": 500}})
    assert dict(plain.fit_files()) == dict(more.fit_files())
    ours, theirs = (
        replace(each.results.models["primary"], cross_check=None) for each in (plain, more)
    )
    assert ours == replace(theirs, new_baskets=[])


def test_the_typical_basket_has_a_chance_where_one_follows_from_the_plan():
    def typical(threshold, better="higher", **keys):
        decision = {"threshold": threshold, "probability": 0.9, "better": better}
        columns = {"r": [0.1, 0.2, 0.2, 0.3]}
        new = {"N": {"r": 0.4}}
        model = exchangeable(**keys)
        found = trials.primary(
            "binomial", ROWS["binomial"], model, columns=columns, decision=decision, new_baskets=new
        )
        return found.full_fit.typical, found.new_baskets[0]

    usual, planned = typical(0.2)
    assert (usual.threshold, usual.probability) == (0.2, pytest.approx(planned.probability))
    assert typical(0.2, "lower")[0].probability == pytest.approx(1 - usual.probability)
    own, planned = typical("r", reference="r")
    assert (own.threshold, own.probability) == (None, pytest.approx(planned.probability))
    assert typical("r")[0].probability is None
    assert typical(0.2, reference="r")[0].probability is None


def test_a_level_that_no_basket_has_is_named():
    covariates = {"site": {"prior": normal(0, 1), "levels": ["a", "b"]}}
    new = {"A": {"site": "a"}, "B": {"site": "b"}}
    model, columns = exchangeable(covariates=covariates), {"site": list("aaaa")}
    found = trials.primary("normal", ROWS["normal"], model, columns=columns, new_baskets=new)
    assert [each.prior_only for each in found.new_baskets] == [[], ["site = b"]]


def test_random_mixtures_are_as_close_as_they_say():
    rng = np.random.default_rng(17)
    for conjugate in [Beta(), Gamma(), Gaussian(2)] * 2:
        eta = normals(
            rng.dirichlet([2] * 3), rng.normal(0, 0.7, 3), np.exp(rng.normal(-0.5, 0.4, 3))
        )
        found, at = mixture_prior(eta, conjugate, 0.25), np.linspace(-8, 8, 4001)
        gaps = cdf_of(found, conjugate.variable.inverse_link(at)) - eta.cdf(at)[0]
        assert abs(np.abs(gaps).max() - found.distance) < 2 * found.mcse["distance"]
        assert found.distance < 0.01
        weights = [each.weight for each in found.robust.components]
        assert weights == pytest.approx([*(0.75 * c.weight for c in found.components), 0.25])


def test_no_mixture_is_given_for_an_effect_that_none_comes_near():
    model = exchangeable(normal(-2, 10), tau_squared=trials.BERRY)
    found = trials.primary("binomial", [(0, 10)] * 3, model, new_baskets={"N": None})
    assert found.new_baskets[0].mixture is None


def test_r_builds_the_mixture_from_its_line():
    """RBesT is not needed: its constructors take one triplet a component."""
    new = {"N": {"robust_weight": 0.2}}
    found = trials.primary("binomial", SPONDYLITIS, new_baskets=new).new_baskets[0]
    script = "mixbeta <- function(...) rbind(...)\n" + "".join(
        f"m <- {found.mixture.rbest(robust).removeprefix('RBesT::')}\n"
        f"cat(sum(m[, 1]), sum(m[, 1] * pbeta({found.effect.median}, m[, 2], m[, 3])), '')\n"
        for robust in (False, True)
    )
    printed = subprocess.run(["Rscript", "-e", script], capture_output=True, check=True).stdout
    expected = [1, 0.5, 1, 0.8 * 0.5 + 0.2 * found.effect.median]
    assert list(map(float, printed.split())) == pytest.approx(expected, abs=found.mixture.distance)


def test_a_normal_mean_far_from_zero_keeps_its_digits():
    line = Mixture(
        "normal", "normal", 3, [MixtureComponent(1, 1234.56789, 0.01)], 0, None, {}
    ).rbest()
    assert line == "RBesT::mixnorm(c(1, 1234.56789, 0.01), sigma = 3)"
