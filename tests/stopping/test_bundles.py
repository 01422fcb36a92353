"""Bundles of a trial with looks, and of its interim analysis."""

import pytest
import yaml

import loboo_stan
from tests.stopping.trial import write_bundles
from tests.workflows.helpers import program


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    return write_bundles(tmp_path_factory.mktemp("stopping"))


@pytest.mark.parametrize("name", ["stopping", "interim"])
def test_they_verify_reproduce_and_render(bundles, name, tmp_path):
    assert loboo_stan.verify(bundles[name]).problems == ()
    assert loboo_stan.reproduce(bundles[name]).outcome == "identical"
    assert loboo_stan.write_report(bundles[name], tmp_path / "report.docx").stat().st_size
    page = (bundles[name] / "report.html").read_text("utf-8")
    assert ("Interim analysis (look 2)" in page) == (name == "interim")
    assert "look 1, futility" in page


def test_the_command_prints_what_the_rule_says_first(bundles, tmp_path):
    content = yaml.safe_load((bundles["interim"] / "config.yaml").read_bytes())
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(content))
    printed = program("run", "plan.yaml", "--look", 2, "--engine", "stan", cwd=tmp_path).stdout
    assert printed.index("stop for efficacy") < printed.index("Held-out predictions")
    (bundle,) = (tmp_path / "results").glob("*look-2*")
    assert loboo_stan.load(bundle).interim.equals(loboo_stan.load(bundles["interim"]).interim)
    program("verify", bundle)
