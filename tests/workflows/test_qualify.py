import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from loboo_stan.cli import execute
from loboo_stan.workflows import qualify
from loboo_stan.workflows.qualify.known_answers import (
    EVENT_RATES,
    RATE_RATIOS,
    SURVIVAL_TIMES,
    WORKED_EXAMPLE,
    Answer,
)
from tests.results.brute_force import BruteForce


def test_this_installation_qualifies_and_the_record_says_with_what(tmp_path):
    assert execute(["qualify", "--out", str(tmp_path)]) == 0
    record = json.loads((tmp_path / "qualification.json").read_bytes())
    assert record["ok"]
    assert record["started"].endswith("Z")
    assert record["software"]["packages"]["numpy"] == np.__version__
    assert record["software"]["cmdstan"]
    tried = {(finding["case"], finding["engine"]) for finding in record["findings"]}
    for case in ("No leak", "Repeatability", *(case.name for case in qualify.CASES)):
        assert {(case, "stan"), (case, "quadrature")} <= tried
    assert "0.0938" in (tmp_path / "qualification.html").read_text("utf-8")


def test_a_wrong_answer_exits_1_and_is_recorded(tmp_path, monkeypatch, capsys):
    wrong = replace(WORKED_EXAMPLE, answers=[Answer("baskets.3.sd", 1.25, 5e-4)])
    monkeypatch.setattr(qualify, "CASES", [wrong])
    monkeypatch.setattr(qualify, "ENGINES", ["quadrature"])
    assert execute(["qualify", "--out", str(tmp_path)]) == 1
    assert "baskets.D.sd is 1.2426" in capsys.readouterr().err
    assert not json.loads((tmp_path / "qualification.json").read_bytes())["ok"]


@pytest.mark.parametrize(
    ("case", "name"), [(RATE_RATIOS, "poisson_arms"), (SURVIVAL_TIMES, "time_to_event")]
)
def test_the_answers_on_grids_follow_from_their_recipe(case, name):
    rows = list(zip(case.outcomes, case.sizes, *case.control, strict=True))
    exact = BruteForce(name, rows, {"structure": "exchangeable"} | case.model)
    for j, answer in enumerate(case.answers):
        assert exact.joint_score([j]) == pytest.approx(answer.expected, abs=1e-5)


def test_the_poisson_answers_follow_from_their_recipe():
    grid, step = np.linspace(-9, 6, 3001, retstep=True)
    counts = stats.poisson.pmf(EVENT_RATES.outcomes, np.outer(np.exp(grid), EVENT_RATES.sizes))
    given_mu = stats.norm.pdf(grid, grid[:, None], 0.5) @ counts * step
    prior = stats.norm.pdf(grid, -1, 1)
    for basket, answer in enumerate(EVENT_RATES.answers):
        others = prior @ np.delete(given_mu, basket, axis=1).prod(axis=1)
        score = np.log(prior @ given_mu.prod(axis=1) / others)
        assert answer.expected == pytest.approx(score, abs=1e-5)
