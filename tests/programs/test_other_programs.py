"""Programs that each need their own compilation."""

import numpy as np
import pytest
import yaml
from scipy import special, stats

import loboo_stan
from loboo_stan.plan import load_plan
from loboo_stan.plan.examples import write_example
from loboo_stan.plan.program_template import write_program_template
from tests.programs.test_running import assert_agree
from tests.programs.trial import line_of

PRIORS = {
    "mu": {"dist": "normal", "mean": 0, "sd": 3},
    "tau": {"dist": "half_normal", "scale": 1},
}
TABLES = {
    "poisson": [["events", "exposure"], [9, 6.5], [2, 3], [11, 5], [0, 2]],
    "ratio": [["estimate", "se"], [0.6, 0.4], [1.1, 0.5], [0.8, 0.35], [0.5, 0.6]],
    "time_to_event": [["events", "time"], [9, 60], [4, 51], [11, 48], [0, 12]],
    "binomial_arms": [
        ["events", "n", "control_events", "control_n"],
        *([8, 19, 4, 20], [2, 10, 3, 11], [9, 16, 2, 15], [6, 14, 0, 9]),
    ],
    "poisson_arms": [
        ["events", "exposure", "control_events", "control_exposure"],
        *([9, 6.5, 12, 6], [2, 3, 5, 3.5], [11, 5, 9, 5], [0, 2, 3, 2]),
    ],
}
AWKWARD = """\
data {
  int J;
  int H;
  vector[J] estimate;
  vector[J] se;
  int index;
  int extra;
}
transformed data {
  int length = J + extra;
}
parameters {
  cholesky_factor_corr[2] L;
  real mu;
  vector[J] z;
}
model {
  L ~ lkj_corr_cholesky(4);
  mu ~ std_normal();
  target += log(index);
  z ~ std_normal();
  estimate ~ normal(mu + 0.5 * z, se);
}
generated quantities {
  vector[length] theta = append_row(mu + 0.5 * z, rep_vector(0, extra));
  matrix[2, 3] cells = [[11, 12, 13], [21, 22, 23]];
  real draw = cauchy_rng(0, 1);
  #include "parts/new effect.stan"
}
"""
NEW_EFFECT = (
    "// Drawn only.\narray[H] real theta_new = normal_rng(rep_vector(mu, H), [0.5][index]);\n"
)


def test_the_shipped_exnex_against_sums_over_its_prior(tmp_path):
    path = write_example("exnex_components", tmp_path)
    result, given = loboo_stan.run(path), load_plan(path).plan.models["two_components"].constants
    rng, (z, weights) = np.random.default_rng(1), special.roots_hermitenorm(80)
    count, model = 60_000, result.results.models["two_components"]
    mu = rng.normal(given["mu_mean"], given["mu_sd"], (count, 2))
    mean = np.column_stack([mu, np.full(count, given["alone_mean"])])
    sd = np.column_stack([np.abs(rng.normal(size=(count, 2))), np.full(count, given["alone_sd"])])
    rates = special.expit(mean[..., None] + sd[..., None] * z)
    joint = np.array(
        [
            stats.binom.pmf(c.observed, c.size, rates) @ weights / weights.sum()
            for c in model.baskets
        ]
    )
    joint *= given["weight"]
    each = joint.sum(axis=2)
    everything = each.prod(axis=0)
    for j, check in enumerate(model.baskets):
        score = np.log(everything.sum() / np.delete(each, j, 0).prod(axis=0).sum())
        assert check.log_score == pytest.approx(score, abs=4 * check.mcse["log_score"] + 0.02)
        for c in range(3):
            found = model.program.parameters[f"membership[{j + 1},{c + 1}]"]
            wanted = np.average(joint[j, :, c] / each[j], weights=everything)
            assert found.mean == pytest.approx(wanted, abs=4 * found.mcse["mean"] + 0.01)
    assert not model.program.unsupported


def test_the_shipped_nested_example(tmp_path):
    result = loboo_stan.run(write_example("nested_classes", tmp_path), out=tmp_path / "out")
    nested, plain = result.results.models.values()
    assert nested.program.levels == {"disease_class": ["hematologic", "nonsarcoma", "sarcoma"]}
    blood, other, sarcoma = (nested.program.parameters[f"class_mean[{k}]"] for k in (1, 2, 3))
    assert blood.median > sarcoma.median > other.median
    assert abs(nested.elpd - plain.elpd) < 2 and not nested.program.unlike_full_fit
    assert loboo_stan.verify(result.path).ok


@pytest.mark.parametrize("endpoint", TABLES)
def test_each_endpoints_template_is_the_built_in_model(endpoint, tmp_path):
    path, _ = write_program_template(endpoint, tmp_path / "trial.yaml")
    written, (header, *rows) = yaml.safe_load(path.read_text()), TABLES[endpoint]
    own = written["models"]["primary"]
    built_in = {"structure": "exchangeable", "priors": PRIORS | own.get("priors", {})}
    content = {
        "endpoint": written["endpoint"],
        "data": {"rows": [["basket", *header], *([f"B{j}", *row] for j, row in enumerate(rows))]},
        "models": {"own": own},
        "decision": {"threshold": 5 if endpoint == "time_to_event" else 0.9, "probability": 0.8},
    }
    path.write_text(yaml.safe_dump(content, sort_keys=False))
    result = loboo_stan.run(path, out=tmp_path / "out")
    ours = result.results.models["own"]
    content["models"] = {"own": built_in}
    exact = loboo_stan.run(content, engine="quadrature").results.models["own"]
    for pair in zip(ours.baskets, exact.baskets, strict=True):
        assert_agree(*pair, "log_score", "p_lower", "p_upper")
    for pair in zip(ours.full_fit.decisions, exact.full_fit.decisions, strict=True):
        assert_agree(*pair, "probability")
    for pair in zip(ours.full_fit.effects, exact.full_fit.effects, strict=True):
        assert_agree(*pair, "median")
    assert loboo_stan.verify(result.path).ok


def awkward(folder, **constants):
    (folder / "parts").mkdir()
    (folder / "parts/new effect.stan").write_text(NEW_EFFECT)
    (folder / "1st try.stan").write_text(AWKWARD)
    rows = [["basket", "estimate", "se"], *zip("ABCD", [0.2, -0.1, 0.4, 2.2], [1] * 4, strict=True)]
    model = {"program": folder / "1st try.stan", "constants": {"index": 1, "extra": 0} | constants}
    return {"endpoint": {"type": "normal"}, "data": {"rows": rows}, "models": {"own": model}}


def test_drawn_effects_give_the_closed_form_and_every_variable_keeps_its_shape(tmp_path):
    result = loboo_stan.run(awkward(tmp_path), out=tmp_path / "out")
    model = result.results.models["own"]
    check, own = model.baskets[3], model.program.parameters
    for field, value in {"mean": 0.1176, "sd": 1.2426, "tail_probability": 0.0938}.items():
        assert getattr(check, field) == pytest.approx(value, abs=4 * check.mcse[field])
    assert not model.program.integrated and check.variance_between is None
    assert (own["cells[1,3]"].median, own["cells[2,1]"].median, own["L[1,1]"].upper) == (13, 21, 1)
    assert own["draw_"].mean is None and abs(own["draw_"].median) < 0.15
    assert (result.path / "stan/program.1/parts/new effect.stan").read_text() == NEW_EFFECT
    assert loboo_stan.reproduce(result.path, trust_program=True).outcome == "identical"
    assert loboo_stan.verify(result.path).ok


@pytest.mark.parametrize(
    ("constants", "place", "said"),
    [
        ({"index": 0}, ("1st try.stan", None), "Initialization between"),
        ({"index": 2}, ("parts/new effect.stan", 2), "out of range"),
        (
            {"extra": 1},
            ("1st try.stan", line_of("vector[length]", AWKWARD)),
            "5 values where J is 4",
        ),
    ],
)
def test_a_fault_that_shows_only_in_sampling_is_the_programs(constants, place, said, tmp_path):
    with pytest.raises(loboo_stan.InputError, match=said) as refused:
        loboo_stan.run(awkward(tmp_path, **constants))
    assert (refused.value.faults[0].file, refused.value.faults[0].line) == place
