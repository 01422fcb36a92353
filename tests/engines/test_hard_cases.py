"""Where plain sampling fails, Stan with its default settings must still match quadrature."""

import math

import numpy as np
import pytest
from scipy import stats

from loboo_stan.baskets import read_baskets
from loboo_stan.checks.in_sample import lppd
from loboo_stan.engines.basket_effect import theta_marginals
from loboo_stan.engines.choice import sampling
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.engines.stan.modes import Modes
from loboo_stan.engines.stan.sharpening import sharpen
from loboo_stan.errors import InputError
from loboo_stan.model.points import Points
from loboo_stan.model.variants import FULL, planned
from loboo_stan.plan import plan_from_mapping
from loboo_stan.toolchain import compiled
from tests.results import trials
from tests.results.trials import (
    ONE_IN_SIX,
    assert_within_error,
    exchangeable,
    exnex,
    half_normal,
    normal,
    primary,
)

CLOSE = [(0.1, 0.3), (-0.2, 0.3), (0, 0.3), (0.15, 0.3)]
HARD = {
    "all beside none": ("binomial", ONE_IN_SIX, exchangeable()),
    "far normal outlier": ("normal", [*CLOSE, (12, 0.3)], exchangeable()),
    "tight tau in conflict": (
        "binomial",
        [(10, 200), (14, 200), (150, 200), (12, 200)],
        exchangeable(tau=half_normal(0.05)),
    ),
    "no responders": (
        "binomial",
        [(0, 12), (0, 1), (0, 40)],
        exchangeable(tau=trials.half_cauchy(1)),
    ),
    "one beside thousands": ("binomial", [(1, 1), (1500, 5000), (1320, 5000)], exchangeable()),
    "exnex in two camps": (
        "binomial",
        [(200, 2000), (215, 2000), (1400, 2000), (1380, 2000)],
        exnex(tau=half_normal(0.25)),
    ),
    "odd units": (
        "normal",
        [(y * 1e-9, se * 1e-9) for y, se in CLOSE],
        exchangeable(normal(0, 1e-6), half_normal(1e-9)),
    ),
    "events past 2^31": (
        "poisson",
        [(3_000_000_000, 1e9), (5_100_000_000, 1e9), (9_000_000_000, 2e9)],
        exchangeable(tau=half_normal(0.4)),
    ),
}


@pytest.mark.parametrize("name", HARD)
def test_stan_matches_quadrature(name):
    stan, exact = primary(*HARD[name], "stan"), primary(*HARD[name])
    trials.assert_engines_agree(stan, exact)
    assert [check.observed for check in stan.baskets] == [y for y, _ in HARD[name][1]]
    for ours, theirs in zip(stan.full_fit.exchangeable, exact.full_fit.exchangeable, strict=True):
        trials.assert_same_within_error(ours, theirs, "probability")


def test_the_surprise_of_thirty_in_thirty():
    check = primary("binomial", ONE_IN_SIX, exchangeable(normal(-1, 2))).baskets[0]
    assert check.log_score == pytest.approx(-10.2, abs=0.05)
    assert check.position == "above"


@pytest.mark.parametrize("engine", trials.ENGINES)
def test_a_tail_far_beyond_one_minus_the_cdf(engine):
    model = exchangeable(normal(0, 1), trials.fixed(0.5))
    check = primary("normal", [(0, 1), (30, 1)], model, engine).baskets[1]
    prediction = stats.norm(0, (1.25 + 1 / (1 + 1 / 1.25)) ** 0.5)
    assert check.p_upper == pytest.approx(prediction.sf(30), rel=0.02, abs=0)
    assert abs(check.p_upper - prediction.sf(30)) < trials.ERRORS * check.mcse["p_upper"]
    assert_within_error(check, log_score=prediction.logpdf(30))


def test_a_vast_count_is_as_good_as_an_exact_rate():
    """So its log is a normal estimate with almost no error."""
    rows, model = HARD["events past 2^31"][1:]
    logs = [(math.log(events / exposure), events**-0.5) for events, exposure in rows]
    pairs = zip(
        primary("poisson", rows, model).baskets, primary("normal", logs, model).baskets, strict=True
    )
    for count, log in pairs:
        assert count.log_score == pytest.approx(log.log_score - math.log(count.observed), abs=1e-4)
        assert count.p_lower == pytest.approx(log.p_lower, rel=1e-3)
        assert count.upper == pytest.approx(count.size * math.exp(log.upper), rel=1e-3)


def test_quadrature_names_stan_for_what_it_cannot_do_and_stan_is_checked_by_its_draws():
    rows = trials.VEMURAFENIB[:3]
    model, columns = trials.beyond_quadrature(3)
    with pytest.raises(InputError, match=r"(?s)'primary'.*`stan`"):
        primary("binomial", rows, model, "quadrature", columns)
    found = primary("binomial", rows, model, "stan", columns, computation=trials.SHORT)
    assert found.cross_check.not_possible and found.cross_check.differences == []
    assert found.cross_check.draws and found.elpd < 0
    assert len(primary("normal", rows, model, "quadrature", columns).full_fit.coefficients) == 3


def test_a_distant_mode_that_no_chain_visits_still_counts_in_a_score():
    """Were the first basket alone exchangeable, mu would lie by it. That gives 5% of its lppd."""
    rows = [(-8.63, 0.034), (-1.57, 0.1), (-2.29, 0.04), (-0.9, 0.05), (0.5, 0.09), (-0.26, 0.09)]
    rows += [(-2.68, 0.04), (-1.39, 0.1)]
    tau = {"dist": "gamma", "shape": 1.76, "rate": 8.5}
    model = trials.exnex(0.95, trials.normal(-1, 2.5), mu=trials.student_t(7, 0.2, 3.1), tau=tau)
    source = plan_from_mapping(trials.mapping("normal", rows, model, "stan"))
    (variant,) = planned(source.plan, read_baskets(source))
    with sampling(compiled("normal"), source.plan.computation, 1) as engine_of:
        fit = engine_of(variant).start(FULL)()
    exact = QuadratureEngine(variant).start(FULL)()
    assert fit.diagnostics.fitted_by == "stan"
    assert lppd(fit.posterior).value == pytest.approx(lppd(exact.posterior).value, abs=0.005)


def test_a_far_point_where_one_rate_is_astronomical_does_not_stop_the_run():
    heavy = trials.student_t(3, 0, 1)
    model = trials.exnex(covariates={"x": {"prior": heavy}})
    mapping = trials.mapping("poisson", [(6, 6), (1, 1)], model, "stan", {"x": [0.8, -1.3]})
    source = plan_from_mapping(mapping)
    (variant,) = planned(source.plan, read_baskets(source))
    rng = np.random.default_rng(1)
    draws = Points(np.abs(rng.normal(size=500)), rng.normal(0, 3, (500, 2)))
    modes = Modes.of(variant.model, variant.everything)
    posterior = sharpen(variant.model, variant.fold(FULL), modes, draws, seed=1)
    assert posterior.points.coefficients.max() > 100
    assert np.isfinite(posterior.spacing(np.array([1.0, 0.8]))).all()


def test_a_far_point_does_not_lose_its_tiny_weight_to_rounding():
    model = trials.exchangeable(tau={"dist": "uniform", "lower": 0, "upper": 2.4}, df=3)
    source = plan_from_mapping(trials.mapping("poisson", [(5199, 3781), (2107, 1337)], model))
    (variant,) = planned(source.plan, read_baskets(source))
    found = QuadratureEngine(variant).posterior(FULL)
    expected = theta_marginals(found)[0].quantile(np.array([0.5]))[0]
    last = found.weights.log.argmin()
    found.points.tau[last], found.points.coefficients[last] = 1e-11, 960.0
    found.weights.log[last] = -300.0
    assert theta_marginals(found)[0].quantile(np.array([0.5]))[0] == pytest.approx(expected)


def test_a_variance_that_the_priors_heavy_tail_carries_is_followed_out():
    """Baskets with no events say nothing against a low mu, so their sd keeps the prior's tail."""
    found = primary("poisson", [(0, 10), (0, 8)], trials.pooled(trials.student_t(3, 0, 1))).full_fit
    mu = np.sinh(t := np.linspace(-30, 3, 20_001))
    weights = stats.t.pdf(mu, 3) * np.exp(-18 * np.exp(mu)) * np.cosh(t)
    sd = np.cov(mu, aweights=weights, ddof=0) ** 0.5
    assert [found.mu.sd, found.theta[0].sd] == pytest.approx([sd, sd], rel=2e-4)
