"""A program's fits, checks and marks. Only the nested program is compiled."""

import json

import numpy as np
import pytest

import loboo_stan
from loboo_stan.engines.stan.sampler import Sampler
from loboo_stan.numerics.estimates import UNKNOWN_ERROR
from tests.programs.trial import EXCHANGEABLE, ROWS, line_of, plan, write

NO_CLASSES = {"tau_between_scale": 1e-9}
"""The nested model is then the exchangeable one."""
DECISION = {"threshold": 0.25, "probability": 0.8}


def assert_agree(ours, exact, *fields):
    for field in fields:
        error = np.hypot(ours.mcse[field], exact.mcse[field])
        assert error < 0.1 * max(abs(getattr(exact, field)), 1), field
        assert getattr(ours, field) == pytest.approx(getattr(exact, field), abs=5 * error), field


def beside_quadrature(folder, **keys):
    ours = loboo_stan.run(write(folder, plan(constants=NO_CLASSES, **keys))).results
    built_in = plan(**keys | {"models": {"nested": EXCHANGEABLE}})
    exact = loboo_stan.run(built_in, engine="quadrature").results
    return ours.models["nested"], exact.models["nested"]


def altered(monkeypatch, change):
    """As if the program had been written so."""
    sample = Sampler.sample

    def changed(*given):
        change(output := sample(*given))
        return output

    monkeypatch.setattr(Sampler, "sample", changed)


def test_it_agrees_with_the_built_in_model_within_its_errors(tmp_path):
    new = {"Next": {"size": 20, "disease_class": "unstudied"}}
    ours, exact = beside_quadrature(tmp_path, decision=DECISION, new_baskets=new)
    assert_agree(ours, exact, "elpd", "lppd", "p_loo")
    for pair in zip(ours.baskets, exact.baskets, strict=True):
        assert_agree(*pair, "log_score", "p_lower", "p_upper", "mean", "sd", "variance_between")
    for pair in zip(ours.approaches, exact.approaches, strict=True):
        assert_agree(*(each.in_sample for each in pair), "tail_probability")
    own, other = ours.full_fit, exact.full_fit
    for pair in zip(own.decisions, other.decisions, strict=True):
        assert_agree(*pair, "probability")
    summaries = [*own.effects, own.new_effect, ours.program.parameters["tau_within"]]
    for pair in zip(summaries, [*other.effects, other.new_effect, other.tau], strict=True):
        assert_agree(*pair, "mean", "sd", "median", "lower", "upper")
    (basket,), (wanted,) = ours.new_baskets, exact.new_baskets
    assert_agree(basket, wanted, "probability")
    assert_agree(basket.outcome, wanted.outcome, "mean", "sd")
    assert basket.mixture.distance < 0.01
    assert basket.prior_only == ["disease_class = unstudied"]
    assert ours.program.levels == {"disease_class": ["Blood", "solid", "unstudied"]}
    assert (ours.program.unsupported, ours.program.unlike_full_fit) == ({}, [])


def test_groups_and_stopping_rules_are_those_of_any_model(tmp_path):
    holdout = {"keep": ["disease_class"], "scheme": "groups", "by": "disease_class"}
    design = {"size": 26, "looks": [{"size": 10, "futility": {"responders": 2}}]}
    ours, exact = beside_quadrature(tmp_path, holdout=holdout, design=design)
    for pair in zip(ours.groups, exact.groups, strict=True):
        assert_agree(*pair, "log_score")
    for pair in zip(ours.baskets, exact.baskets, strict=True):
        assert_agree(*pair, "log_score", "p_lower", "mean")


def first_fold(folder, events, size=19, **keys):
    """Its files and its prediction, then its score."""
    folder.mkdir()
    rows = [("A", events, size, "solid"), *ROWS[1:3]]
    result = loboo_stan.run(write(folder, plan(rows, **keys)), out=folder / "out")
    check = result.results.models["nested"].baskets[0]
    files = {path.name: path.read_bytes() for path in (result.path / check.fit).iterdir()}
    return files, (check.mean, check.sd, check.lower, check.upper, check.distribution), check


def test_a_fold_never_sees_its_outcome_or_a_size_that_tells_it(tmp_path):
    design = {"size": 26, "looks": [{"size": 10, "futility": {"responders": 2}}]}
    *stopped, first = first_fold(tmp_path / "a", 1, 10, design=design)
    *complete, second = first_fold(tmp_path / "b", 23, 26, design=design)
    assert stopped == complete and first.log_score != second.log_score
    given = json.loads(stopped[0]["input.json"])
    assert (given["events"], given["n"], given["n_new"]) == ([2, 5], [10, 26], [26])
    assert (given["disease_class"], given["disease_class_new"]) == ([2, 1], [2])
    assert "events_new" not in given and "draws.nc" in stopped[0]


def test_what_the_draws_cannot_support_is_marked_wherever_it_goes(tmp_path):
    rows = [("Far", 60, 60, "a"), ("B", 2, 30, "a"), ("C", 3, 30, "a")]
    content = plan(rows, NO_CLASSES | {"tau_within_scale": 0.2})
    content["models"]["built in"] = EXCHANGEABLE
    result = loboo_stan.run(write(tmp_path, content), out=tmp_path / "out")
    model = result.results.models["nested"]
    assert {"log_score", "p_upper", "tail_probability"} <= set(model.program.unsupported["Far"])
    assert model.baskets[0].mcse["p_lower"] < 1e-6
    assert model.mcse["elpd"] == model.mcse["p_loo"] == UNKNOWN_ERROR
    assert result.results.comparison[1].mcse["elpd_diff"] == UNKNOWN_ERROR
    assert result.results.models["built in"].mcse["elpd"] < 0.01
    far = next(line for line in str(result).splitlines() if line.strip().startswith("Far"))
    assert "above, ?" in far and "Too few draws" in str(result) and "e+100" not in str(result)
    for file in ("report.html", "baskets.csv"):
        assert "support" in (result.path / file).read_text("utf-8")
    assert loboo_stan.verify(result.path).ok


def test_a_prediction_that_is_not_the_models_is_found_out(tmp_path, monkeypatch):
    def as_if_relative_to_a_reference(output):
        for name in ("theta_new", "theta_new_mean"):
            output[name] += 1.0

    altered(monkeypatch, as_if_relative_to_a_reference)
    result = loboo_stan.run(write(tmp_path))
    own = result.results.models["nested"].program
    assert own.unlike_full_fit and own.unsupported.keys() >= set(own.unlike_full_fit)
    assert "does not follow" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("name", "factor", "said"),
    [("theta_new_sd", 2.0, "is not normal with"), ("theta", np.nan, "are not finite")],
)
def test_draws_that_contradict_themselves_give_no_result(name, factor, said, tmp_path, monkeypatch):
    altered(monkeypatch, lambda output: output.update({name: factor * output[name]}))
    with pytest.raises(loboo_stan.UntrustedResultError, match=said):
        loboo_stan.run(write(tmp_path, plan(ROWS[:2])), out=tmp_path / "out")
    assert loboo_stan.verify(tmp_path / "out").ok


def test_what_only_stan_can_find_wrong_is_a_fault_at_the_users_line(tmp_path):
    with pytest.raises(loboo_stan.InputError) as refused:
        loboo_stan.run(write(tmp_path, plan(constants={"mu_sd": -2})), out=tmp_path / "out")
    (fault,) = refused.value.faults
    assert (fault.file, fault.line) == ("nested_classes.stan", line_of("real<lower=0> mu_sd"))
    assert "mu_sd is -2" in fault.problem
    assert not (tmp_path / "out").exists()
