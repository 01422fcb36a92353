"""ArviZ's own `loo` and `compare`, which differ between its 0.23 and 1.x series."""

import warnings

import numpy as np
import xarray as xr


def _arviz():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        import arviz
    return arviz


def loo(log_likelihood):
    """From an array over chains, draws and baskets: the result, its scores and its Pareto k."""
    arviz = _arviz()
    groups = {
        "log_likelihood": xr.Dataset({"y": (("chain", "draw", "basket"), log_likelihood)}),
        "posterior": xr.Dataset({"mu": (("chain", "draw"), log_likelihood[..., 0])}),
    }
    early = arviz.__version__.startswith("0.")
    data = arviz.InferenceData(**groups) if early else xr.DataTree.from_dict(groups)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of a high k
        found = arviz.loo(data, pointwise=True, reff=1.0)
    return found, (found.loo_i if early else found.elpd_i).values, found.pareto_k.values


def stacking_weights(log_scores):
    """Draws that hardly vary make `loo` give back each model's scores."""
    jitter = np.random.default_rng(1).normal(0, 1e-5, (2, 500, 1))
    found = {name: loo(np.array(scores) + jitter)[0] for name, scores in log_scores.items()}
    return _arviz().compare(found, method="stacking")["weight"].to_dict()
