"""Every Stan run is set against quadrature: loudly if they differ, and quietly if they do not."""

import json

import numpy as np
import pytest
import yaml

from loboo_stan.cli import execute
from tests.fits import wrong_program
from tests.results import trials

ROWS = [(8, 19), (1, 10), (12, 26)]


def test_a_wrong_stan_likelihood_exits_1_with_no_totals(tmp_path, monkeypatch, capsys):
    wrong_program.install(tmp_path, monkeypatch)
    plan = trials.mapping("binomial", ROWS, None, "stan", computation=trials.SHORT)
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(plan))
    assert execute(["run", str(tmp_path / "plan.yaml"), "--out", str(tmp_path / "out")]) == 1
    assert "cross-check" in "".join(capsys.readouterr())
    model = json.loads((tmp_path / "out/results.json").read_bytes())["models"]["primary"]
    assert model["elpd"] is None
    assert any(each["disagrees"] for each in model["cross_check"]["differences"])
    assert all(fit["problems"] == [] for fit in model["diagnostics"])


def test_over_seeds_there_is_no_false_alarm_and_errors_match_the_real_spread():
    exact = trials.primary("binomial", ROWS)
    names = ("log_score", "p_lower", "mean", "sd", "interval_probability")
    z = {name: [] for name in names}
    for seed in range(12):
        model = trials.primary(
            "binomial", ROWS, None, "stan", computation=trials.SHORT | {"seed": seed}
        )
        assert model.cross_check.not_possible is None
        scores = [d for d in model.cross_check.differences if d.quantity == "log_score"]
        for shown, ours, theirs in zip(scores, model.baskets, exact.baskets, strict=True):
            assert (shown.subject, shown.stan) == (ours.basket, ours.log_score)
            assert shown.quadrature == pytest.approx(theirs.log_score, abs=1e-5)
            assert shown.z == pytest.approx((shown.stan - shown.quadrature) / shown.mcse)
            same_ends = (ours.lower, ours.upper) == (theirs.lower, theirs.upper)
            for name in names[: 4 + (same_ends and ours.mcse[names[4]] > 0)]:
                z[name].append((vars(ours)[name] - vars(theirs)[name]) / ours.mcse[name])
    for name, values in z.items():
        assert 0.5 < np.sqrt(np.mean(np.square(values))) < 1.6, name
