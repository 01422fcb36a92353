"""The prediction against outcomes that Stan itself draws from the fold's stored input."""

import json

import numpy as np
import pytest
from cmdstanpy import CmdStanModel

from tests.results import cases, trials
from tests.results.brute_force import LINK

DRAWS, THIN = 6000, 2


@pytest.mark.parametrize(
    ("endpoint", "name", "design", "weight", "reference"),
    [
        ("normal", "student_t exnex", [1], 0.6, None),
        ("binomial", "covariate", [1, -1], 1, 0.2),
        ("poisson", "exnex", [1], 0.9, 0.4),
    ],
)
def test_replicates_follow_the_prediction(endpoint, name, design, weight, reference, tmp_path):
    rows = cases.ROWS[endpoint][:3]
    trial = endpoint, rows, cases.MODELS[name]
    found = trials.analysis(*trial, "stan", cases.COLUMNS, computation=trials.SHORT)
    check = trials.primary(*trial, "quadrature", cases.COLUMNS).baskets[0]
    data = json.loads(dict(found.fit_files())[f"{check.fit}/input.json"])
    data |= {"H": 1, "new_design": [design], "new_weight": [weight], "replicates": 1}
    data["new_size"] = [rows[0][1]]
    data["new_reference"] = [0 if reference is None else LINK[endpoint](reference)]
    fit = CmdStanModel(exe_file=found.programs[0].executable).sample(
        data,
        chains=1,
        seed=1,
        iter_sampling=DRAWS * THIN,
        thin=THIN,
        output_dir=tmp_path,
        show_progress=False,
    )
    drawn = fit.stan_variable("outcome_new")[:, 0]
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
