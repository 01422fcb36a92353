"""Where chains would miss part of a posterior, quadrature gives it, and the output says so."""

import json
import math

import numpy as np
import pytest
import yaml

import loboo_stan
from loboo_stan.baskets import read_baskets
from loboo_stan.cli import execute
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.engines.stan.engine import StanEngine
from loboo_stan.model.variants import FULL, planned
from loboo_stan.plan import plan_from_mapping
from tests.results import trials
from tests.results.trials import BERRY, exchangeable, exnex, fixed

CAMPS = [(20, 200), (21, 200), (140, 200), (138, 200)]


@pytest.mark.parametrize(
    ("endpoint", "rows", "model", "reason"),
    [
        ("binomial", [(0, 10), (0, 12)], exchangeable(tau_squared=BERRY), "reaches further"),
        ("binomial", CAMPS, exnex(tau=fixed(0.1)), "separate modes"),
        ("poisson", [(3 * 10**9, 1e9), (5 * 10**9, 1e9)], exchangeable(), "too large"),
    ],
)
def test_such_a_posterior_is_never_sampled(endpoint, rows, model, reason):
    found = trials.primary(endpoint, rows, model, "stan", computation=trials.SHORT)
    full = found.diagnostics[0]
    assert (full.fitted_by, full.tries, full.problems) == ("quadrature", [], [])
    assert reason in full.stand_in_reason
    assert found.full_fit == trials.primary(endpoint, rows, model).full_fit


@pytest.mark.parametrize("spread", [0.0, 0.3])
def test_counts_beyond_stan_with_covariates_beyond_quadrature_give_a_result(spread):
    """Their logs are normal estimates with almost no error, whose model is in closed form."""
    model, columns = trials.beyond_quadrature(7)
    etas = 0.2 * np.sum([*columns.values()], axis=0) + spread * (np.arange(7) ** 2 % 3)
    rows = [(round(2e9 * math.exp(eta)), 2e9) for eta in etas]
    logs = [(math.log(events / exposure), events**-0.5) for events, exposure in rows]

    def full_fit(endpoint, rows):
        source = plan_from_mapping(trials.mapping(endpoint, rows, model, "stan", columns))
        (variant,) = planned(source.plan, read_baskets(source))
        stan = StanEngine(variant, source.plan.computation, submit=None)
        return (stan if endpoint == "poisson" else QuadratureEngine(variant)).start(FULL)()

    fit, exact = full_fit("poisson", rows), full_fit("normal", logs).posterior
    assert (fit.diagnostics.fitted_by, fit.diagnostics.problems) == ("importance sampling", [])
    jacobian = sum(math.log(events) for events, _ in rows)
    assert fit.posterior.log_evidence.value + jacobian == pytest.approx(
        exact.log_evidence.value, abs=0.003
    )
    median = exact.tau_marginal().quantile(np.array([0.5]))[0]
    assert fit.posterior.tau_marginal().cdf(median)[0] == pytest.approx(0.5, abs=0.003)


def test_a_huge_counts_interval_ends_lie_where_their_levels_are_passed():
    rows = [(3 * 10**9, 1e9), (5 * 10**9, 1e9)]
    for check in trials.primary("poisson", rows).baskets:
        assert check.cdf_below_lower < 0.025 <= check.cdf_at_lower
        assert check.cdf_below_upper < 0.975 <= check.cdf_at_upper


def test_an_ordinary_trial_needs_no_stand_in():
    for fit in trials.primary("binomial", trials.VEMURAFENIB, None, "stan").diagnostics:
        assert (fit.fitted_by, fit.stand_in_reason) == ("stan", None)


def test_independent_baskets_are_integrated_exactly_and_checked_by_stan():
    trial = "binomial", trials.VEMURAFENIB, trials.independent()
    found, exact = trials.primary(*trial, "stan"), trials.primary(*trial)
    assert (found.baskets, found.full_fit) == (exact.baskets, exact.full_fit)
    assert [bool(fit.tries) for fit in found.diagnostics] == [True] + [False] * 6
    assert found.cross_check.differences == []
    assert {check.basket for check in found.baskets} <= {d.subject for d in found.cross_check.draws}


def test_the_terminal_and_the_report_name_the_fit_and_the_absurd_tau(tmp_path, capsys):
    rows, out = [(0, 10), (0, 10), (4, 10)], tmp_path / "out"
    model = exchangeable(tau_squared=BERRY)
    plan = trials.mapping("binomial", rows, model, "stan", computation=trials.SHORT)
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(plan))
    assert execute(["run", str(tmp_path / "plan.yaml"), "--out", str(out)]) == 0
    for text in (capsys.readouterr().out, (out / "report.html").read_text("utf-8")):
        text = " ".join(text.split())
        assert "Quadrature stood in for Stan in" in text
        assert "without B2): the posterior of tau reaches further" in text
        assert "B2 is ruled by an absurd tau" in text.replace("&quot;", "").replace('"', "")
    model = json.loads((out / "results.json").read_bytes())["models"]["primary"]
    assert model["diagnostics"][-1]["fitted_by"] == "quadrature"
    assert loboo_stan.verify(out).problems == ()
