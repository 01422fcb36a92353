"""Where chains would miss part of a posterior, quadrature gives it, and the output says so."""

import json

import pytest
import yaml

import loboo_stan
from loboo_stan.cli import execute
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
