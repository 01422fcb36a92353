"""ArviZ's own functions on the full fit's draws, in whichever of its series is installed."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import loboo_stan

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")

LABELS = ["lung", "colon", 'Größe "x"', "skin"]
MU = {"dist": "normal", "mean": -1, "sd": 2}
TAU = {"dist": "half_normal", "scale": 0.5}
MODELS = {
    "exchangeable": {"priors": {"mu": MU, "tau": TAU}, "covariates": {"age": {"prior": MU}}},
    "exnex": {
        "priors": {"mu": MU, "tau": TAU, "nonexchangeable": MU},
        "exchangeable_weight": dict(zip(LABELS, [0.5, 0, 1, 0.8], strict=True)),
    },
    "pooled": {"priors": {"mu": MU}},
    "independent": {"priors": {"nonexchangeable": MU}},
}
DATA = {
    "binomial": {"events": [6, 2, 5, 0], "n": [19, 10, 26, 0]},
    "poisson": {"events": [6, 2, 5, 4], "exposure": [19, 10.5, 26, 14]},
    "normal": {"estimate": [0.2, -0.1, 0.4, -1.2], "se": [1, 0.8, 1, 0.7]},
}


def analysed(endpoint, **options):
    plan = {
        "endpoint": {"type": endpoint},
        "models": {name: {"structure": name, **model} for name, model in MODELS.items()},
        "holdout": {"method": "psis", "keep": ["age"]},
    }
    table = pd.DataFrame({"basket": LABELS, "age": [0.1, -0.2, 0, 0.1], **DATA[endpoint]})
    return loboo_stan.run(plan, table, **options)


@pytest.fixture(scope="module", params=DATA)
def result(request, tmp_path_factory):
    return analysed(request.param, out=tmp_path_factory.mktemp("arviz") / "b")


@pytest.mark.parametrize("model", MODELS)
def test_loo_bfmi_summary_and_the_predictive_plot(result, model):
    import arviz as az

    early = az.__version__.startswith("0.")
    draws = result.draws(model)
    stored = az.from_netcdf(result.path / f"fits/{model}/full/draws.nc")
    assert draws.posterior["theta"].equals(stored.posterior["theta"])

    found, psis = az.loo(stored, pointwise=True), result.psis.query("model == @model")
    scores = found.loo_i if early else found.elpd_i
    assert scores["basket"].values.tolist() == LABELS
    assert scores.values == pytest.approx(psis["psis"].to_numpy(), abs=0.01)
    assert np.isfinite(found.pareto_k).all()

    bfmi = az.bfmi(draws)
    assert np.asarray(bfmi if early else bfmi["energy"]).min() > 0.3

    name = "true_mean" if result.results.endpoint == "normal" else "rate"
    means = az.summary(draws)["mean"][[f"{name}[{label}]" for label in LABELS]]
    reported = result.effects.query("model == @model")["effect_mean"]
    assert means.to_numpy(float) == pytest.approx(reported.to_numpy(), abs=0.06)

    plt.switch_backend("agg")
    if early:
        assert az.plot_ppc(draws, num_pp_samples=5).lines
    else:
        assert az.plot_ppc_dist(draws, num_samples=5).viz["figure"].item().axes[0].lines
    plt.close("all")


def test_a_loaded_zip_gives_the_same_draws(result, tmp_path):
    loaded = loboo_stan.load(result.save(tmp_path / "b.zip"))
    assert loaded.draws().posterior["mu"].equals(result.draws("exchangeable").posterior["mu"])


def test_a_folds_draws_and_those_that_do_not_exist():
    plan = {
        "endpoint": {"type": "binomial"},
        "models": {"primary": {"structure": "pooled", **MODELS["pooled"]}},
    }
    table = pd.DataFrame({"basket": LABELS, **DATA["binomial"]})
    sampled = loboo_stan.run(plan, table)
    assert sampled.draws(without="colon").predictions["new_basket"].values.tolist() == ["colon"]
    with pytest.raises(loboo_stan.InputError, match="no model 'other'"):
        sampled.draws("other")
    with pytest.raises(loboo_stan.InputError, match="hid a basket 'liver'"):
        sampled.draws(without="liver")
    with pytest.raises(loboo_stan.InputError, match="was not sampled"):
        loboo_stan.run(plan, table, engine="quadrature").draws()
