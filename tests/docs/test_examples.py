"""The manual's commands, plans and Python run, and give the output that it shows."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
import yaml

import loboo_stan
from loboo_stan.cli import execute
from tests.docs.pages import FENCE, blocks, text_of

DECIMAL = re.compile(r"-?\d+\.\d+")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")


def run_commands(block):
    for program, *arguments in (shlex.split(line, comments=True) for line in block.splitlines()):
        if program == "loboo-stan":
            assert execute(arguments) == 0, arguments


def same_line(shown, printed):
    """Another processor may round a last digit the other way."""
    return DECIMAL.sub("#", shown).split() == DECIMAL.sub("#", printed).split() and all(
        abs(float(a) - float(b)) < 1.5 * 10 ** -len(a.partition(".")[2])
        for a, b in zip(DECIMAL.findall(shown), DECIMAL.findall(printed), strict=True)
    )


def test_the_walk_through(capsys):
    page, printed, notebook = text_of("docs/walkthrough.md"), [], {}
    for block in FENCE.finditer(page):
        language, body = block.groups()
        if language in ("yaml", "csv"):
            file = Path(re.search(r"`(\S+)`:\s+$", page[: block.start()])[1])
            if language == "yaml" and file.exists():  # the block replaces only its own keys
                changed = yaml.safe_load(file.read_bytes()) | yaml.safe_load(body)
                body = yaml.safe_dump(changed, sort_keys=False)
            file.write_text(body, "utf-8")
        elif language == "sh":
            run_commands(body)
            printed = capsys.readouterr().out.splitlines()
        elif language == "python":
            exec(body, notebook)
        else:
            for line in body.splitlines():
                assert any(same_line(line, other) for other in printed), line
    assert notebook["result"].results == loboo_stan.load("final.zip").results


def test_the_readmes_findings_are_those_of_the_page_on_reports(capsys):
    run_commands(blocks("docs/reports.md", "sh")[0])
    printed = capsys.readouterr().out.splitlines()
    for line in blocks("README.md", "text")[0].splitlines():
        assert any(same_line(line, other) for other in printed), line
    exec(blocks("docs/reports.md", "python")[0], {})
    for name in ("forest.pdf", "figures/predictive.pdf"):
        assert Path(name).read_bytes().startswith(b"%PDF")


def test_the_readmes_own_trial():
    Path("data.csv").write_text("basket,responders,patients\nA,8,19\nB,0,10\nC,6,14\n", "utf-8")
    run_commands(blocks("README.md", "sh")[1])
    assert len(list(Path("results").glob("*/report.html"))) == 1


def test_the_first_commands_after_installing():
    run_commands(blocks("docs/install.md", "sh")[0])
    assert len(list(Path("results").glob("*/report.html"))) == 1


def test_the_python_api(capsys):
    exec(blocks("docs/api.md", "python")[0], {})
    assert "Held-out predictions" in capsys.readouterr().out


def test_the_plans_and_their_parts():
    assert execute(["init", "--example", "vemurafenib"]) == 0
    plan = yaml.safe_load(blocks("docs/plan.md", "yaml")[0])
    plan |= yaml.safe_load(blocks("docs/priors.md", "yaml")[0])
    result = loboo_stan.run(plan, engine="quadrature")
    assert len(result.held_out) == 6
    assert len(result.results.sensitivity.alternatives) > 1


def test_the_patient_level_tables():
    subjects = {"USUBJID": list("1234"), "COHORT": list("AABB"), "FASFL": list("YYYN")}
    records = {"USUBJID": list("1234"), "AVALC": ["CR", "NE", "PR", "PR"]}
    pyreadstat.write_xport(pd.DataFrame(subjects), "adsl.xpt")
    pyreadstat.write_xport(pd.DataFrame(records).assign(PARAMCD="BOR", ANL01FL="Y"), "adrs.xpt")
    plan = yaml.safe_load(blocks("docs/plan.md", "yaml")[0])
    plan |= yaml.safe_load(blocks("docs/data.md", "yaml")[1])
    counted = loboo_stan.run(plan, engine="quadrature").held_out
    assert counted[["basket", "observed", "size"]].values.tolist() == [["A", 1, 2], ["B", 1, 1]]
