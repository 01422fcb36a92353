"""A fault on either side of the cross-check makes the command exit 1, with no totals."""

import json
from dataclasses import replace

import pytest
import yaml

from loboo_stan.cli import execute
from loboo_stan.endpoints.binomial import Binomial, BinomialCurve
from loboo_stan.engines.stan.sampler import Sampler
from loboo_stan.model import variants
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.structure import Structure
from loboo_stan.model.tau_prior import TauPrior
from tests.engines import wrong_program
from tests.results import trials

ROWS = [(8, 19), (1, 10), (12, 26)]
MODELS = {
    "exchangeable": trials.exchangeable(),
    "independent": trials.independent(),
    "exnex": trials.exnex(),
    "beyond quadrature": trials.beyond_quadrature(len(ROWS))[0],
}


def wide_theta(output):
    centre = output["effect"].mean(axis=(0, 1)) if "effect" in output else 0
    return output | {k: centre + 3 * (v - centre) for k, v in output.items() if k == "effect"}


def narrow_tau(prior):
    return replace(prior, family=prior.family.model_copy(update={"scale": prior.family.scale / 5}))


# What is wrapped, and what is done to each of its results.
FAULTS = {
    "wide theta": (Sampler, "sample", wide_theta),
    "prior of tau": (TauPrior, "of", narrow_tau),
    "prior of mu": (Structure, "of", lambda s: replace(s, scale=s.scale / 5)),
    "prior of theta": (variants, "in_model_terms", lambda k: replace(k, nex_sd=k.nex_sd / 5)),
    "log likelihood": (BinomialCurve, "log", lambda log: log + 0.5),
    "log marginal": (Binomial, "log_marginal", lambda log: log - 0.5),
    "shifted effect": (
        HierarchicalModel,
        "likelihood",
        lambda f: replace(f, offset=f.offset + 0.5),
    ),
}
EITHER = ["wide theta", "log likelihood", "log marginal", "shifted effect"]
CASES = [(name, fault) for name in ("exchangeable", "independent") for fault in EITHER]
CASES += [("exchangeable", "prior of tau"), ("exchangeable", "prior of mu")]
CASES += [("independent", "prior of theta"), ("exnex", "prior of theta")]
CASES += [("beyond quadrature", "prior of tau")]


def run(name, folder, status):
    columns = trials.beyond_quadrature(len(ROWS))[1] if name == "beyond quadrature" else None
    keys = {"decision": {"threshold": 0.2, "probability": 0.9}, "computation": trials.SHORT}
    plan = trials.mapping("binomial", ROWS, MODELS[name], "stan", columns, **keys)
    (folder / "plan.yaml").write_text(yaml.safe_dump(plan))
    assert execute(["run", str(folder / "plan.yaml"), "--out", str(folder / "out")]) == status
    return json.loads((folder / "out/results.json").read_bytes())["models"]["primary"]


def contradicted(model, capsys):
    assert "the cross-check failed" in " ".join("".join(capsys.readouterr()).split())
    assert model["elpd"] is None
    assert all(fit["problems"] == [] for fit in model["diagnostics"])
    check = model["cross_check"]
    return [each for each in check["differences"] + check["draws"] if each["disagrees"]]


@pytest.mark.parametrize("name", MODELS)
def test_without_a_fault_the_run_passes(name, tmp_path):
    assert run(name, tmp_path, 0)["cross_check"]["draws"]


@pytest.mark.parametrize(("name", "fault"), CASES)
def test_an_injected_fault_exits_1(name, fault, tmp_path, monkeypatch, capsys):
    owner, attribute, spoil = FAULTS[fault]
    right = getattr(owner, attribute)
    monkeypatch.setattr(owner, attribute, lambda *given: spoil(right(*given)))
    wrong = contradicted(run(name, tmp_path, 1), capsys)
    assert any(each["subject"].startswith("theta of") or fault != "wide theta" for each in wrong)


def test_a_wrong_stan_likelihood_exits_1(tmp_path, monkeypatch, capsys):
    wrong_program.install(tmp_path, monkeypatch)
    assert contradicted(run("exchangeable", tmp_path, 1), capsys)
