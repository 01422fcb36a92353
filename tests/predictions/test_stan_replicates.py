"""The prediction against outcomes that Stan itself draws from the fold's stored input."""

import json

import numpy as np
import pytest
from cmdstanpy import CmdStanModel

from tests.results import cases, trials

DRAWS, THIN = 6000, 2


@pytest.mark.parametrize(
    ("endpoint", "name"),
    [("normal", "student_t exnex"), ("binomial", "covariate"), ("poisson", "exnex")],
)
def test_replicates_follow_the_prediction(endpoint, name, tmp_path):
    trial = endpoint, cases.ROWS[endpoint][:3], cases.MODELS[name]
    found = trials.analysis(*trial, "stan", cases.COLUMNS, computation=trials.SHORT)
    check = trials.primary(*trial, "quadrature", cases.COLUMNS).baskets[0]
    stored = tmp_path / "input.json"
    stored.write_bytes(dict(found.fit_files())[f"{check.fit}/input.json"])
    assert json.loads(stored.read_bytes())["_baskets_new"] == [check.basket]
    fit = CmdStanModel(exe_file=found.programs[0].executable).sample(
        str(stored),
        chains=1,
        seed=1,
        iter_sampling=DRAWS * THIN,
        thin=THIN,
        output_dir=tmp_path,
        show_progress=False,
    )
    drawn = fit.stan_variable(f"{trials.HEADERS[endpoint][0]}_new")[:, 0]
    events = [
        (drawn < check.observed, check.p_below),
        (drawn <= check.observed, check.p_lower),
        (drawn <= check.lower, check.cdf_at_lower),
        (drawn < check.upper, check.cdf_below_upper),
    ]
    for happened, chance in events:
        allowed = trials.ERRORS * np.sqrt(chance * (1 - chance) / DRAWS)
        assert happened.mean() == pytest.approx(chance, abs=allowed)
    assert drawn.mean() == pytest.approx(check.mean, abs=trials.ERRORS * check.sd / DRAWS**0.5)
