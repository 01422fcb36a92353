"""A quick run of scripts/sbc.py, which passes the real programs and fails a wrong one."""

import pytest

from scripts import sbc
from tests.engines import wrong_program


@pytest.mark.parametrize(
    ("program", "scenario"),
    [
        ("normal", "student_t"),
        ("binomial", "wide"),
        ("poisson", "exnex"),
        ("binomial_arms", "exnex"),
        ("poisson_arms", "wide"),
        ("time_to_event", "covariate"),
    ],
)
def test_ranks_are_uniform(program, scenario, capsys):
    assert sbc.main(["--replications", "40", "--programs", program, "--scenarios", scenario]) == 0
    assert "SHA-256" in capsys.readouterr().out


def test_a_wrong_likelihood_fails(tmp_path, monkeypatch, capsys):
    wrong_program.install(tmp_path, monkeypatch)
    only = ["--programs", "binomial", "--scenarios", "exchangeable"]
    assert sbc.main(["--replications", "20", *only]) == 1
    assert "FAIL" in capsys.readouterr().out
