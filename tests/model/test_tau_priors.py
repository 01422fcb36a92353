"""Every prior on tau and on its square, against scipy.stats."""

import numpy as np
import pytest
from scipy import integrate, stats

from loboo_stan.model.tau_prior import TauPrior
from loboo_stan.plan import plan_from_mapping
from loboo_stan.results import prior_prediction
from tests.results import trials
from tests.results.brute_force import mean_and_sd
from tests.results.trials import ENGINES, assert_within_error, exchangeable, normal

ROWS = [(0.3, 0.5), (-0.9, 0.8), (1.6, 0.6)]


class HalfStudentT:
    @staticmethod
    def cdf(x):
        return stats.f.cdf((x / 0.6) ** 2, 1, 3)


PRIORS = {
    "half_normal": ({"scale": 0.7}, stats.halfnorm(scale=0.7)),
    "half_cauchy": ({"scale": 0.4}, stats.halfcauchy(scale=0.4)),
    "half_student_t": ({"df": 3, "scale": 0.6}, HalfStudentT),
    "exponential": ({"rate": 2.5}, stats.expon(scale=0.4)),
    "uniform": ({"lower": 0.2, "upper": 3}, stats.uniform(0.2, 2.8)),
    "lognormal": ({"meanlog": -0.7, "sdlog": 0.8}, stats.lognorm(0.8, scale=np.exp(-0.7))),
    "gamma": ({"shape": 1.7, "rate": 4}, stats.gamma(1.7, scale=0.25)),
    "inverse_gamma": ({"shape": 2.5, "scale": 1.8}, stats.invgamma(2.5, scale=1.8)),
}
POWERS = {"tau": 1, "tau_squared": 2}
every_prior = pytest.mark.parametrize(("name", "key"), [(n, k) for n in PRIORS for k in POWERS])


def model_with(name, key):
    return exchangeable(normal(0.2, 1.5), **{key: {"dist": name} | PRIORS[name][0]})


def plan_with(name, key):
    return plan_from_mapping(trials.mapping("normal", ROWS, model_with(name, key))).plan


@every_prior
def test_density_and_cdf(name, key):
    prior = TauPrior.of(plan_with(name, key).models["primary"].priors)
    coordinate = np.linspace(-30, 30, 30_001)
    tau = prior.tau(coordinate)
    expected = PRIORS[name][1].cdf(tau ** POWERS[key])
    density = np.exp(prior.log_density(coordinate))
    cumulative = integrate.cumulative_simpson(density, x=coordinate, initial=0)
    np.testing.assert_allclose(prior.cdf(tau), expected, atol=1e-8)
    np.testing.assert_allclose(cumulative / cumulative[-1], expected, atol=1e-7)


@every_prior
def test_draws_follow_it(name, key):
    prior = TauPrior.of(plan_with(name, key).models["primary"].priors)
    drawn = prior.draw(np.random.default_rng(1), 5000) ** POWERS[key]
    assert stats.kstest(drawn, PRIORS[name][1].cdf).pvalue > 1e-3


@every_prior
def test_the_prior_prediction_has_its_quantiles(name, key):
    tau = prior_prediction(plan_with(name, key), "primary").tau
    for end, level in {"lower": 0.025, "median": 0.5, "upper": 0.975}.items():
        around = getattr(tau, end) + trials.ERRORS * tau.mcse[end] * np.array([-1, 0, 1])
        below, at, above = PRIORS[name][1].cdf(around ** POWERS[key])
        assert below < level < above
        assert at == pytest.approx(level, abs=5e-4)


@every_prior
@pytest.mark.parametrize("engine", ENGINES)
def test_scores_and_the_posterior_of_tau(engine, name, key):
    """Given tau, the estimates are jointly normal."""
    edges = np.geomspace(1e-7, 1e5, 20_001)
    tau = np.sqrt(edges[1:] * edges[:-1])
    prior = np.diff(PRIORS[name][1].cdf(edges ** POWERS[key]))

    def joint(rows):
        y, se = np.array(rows).T
        covariance = 1.5**2 + np.eye(len(y)) * (se**2 + tau[:, None, None] ** 2)
        distance = np.linalg.inv(covariance) @ (y - 0.2) @ (y - 0.2)
        return prior * np.exp(-distance / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariance))

    found = trials.primary("normal", ROWS, model_with(name, key), engine, computation=trials.SHORT)
    whole = joint(ROWS)
    for j, check in enumerate(found.baskets):
        score = np.log(whole.sum() / joint(ROWS[:j] + ROWS[j + 1 :]).sum())
        assert_within_error(check, slack=1e-6, log_score=score)
    posterior = whole / whole.sum()
    median = np.interp(0.5, np.cumsum(posterior), edges[1:])
    assert_within_error(found.full_fit.tau, 1e-5, median=median, **mean_and_sd(posterior, tau))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_student_t_prior_on_mu(engine):
    model = exchangeable(trials.student_t(3, -2, 0.5), trials.fixed(0.5))
    found = trials.primary("normal", ROWS, model, engine, computation=trials.SHORT)
    mu, (y, se) = np.linspace(-12, 12, 1201), np.array(ROWS).T
    each = stats.norm.pdf(y[:, None], mu, np.hypot(se, 0.5)[:, None])
    whole = stats.t.pdf(mu, 3, -2, 0.5) * each.prod(axis=0)
    assert_within_error(found.full_fit.mu, **mean_and_sd(whole / whole.sum(), mu))
    for check, own in zip(found.baskets, each, strict=True):
        assert_within_error(check, log_score=np.log(whole.sum() / (whole / own).sum()))
