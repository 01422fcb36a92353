"""From the protocol to the archive, through the real command line."""

import json
import os
import re
import shutil
import subprocess

import pytest

from loboo_stan.toolchain.choice import usable_toolchain
from tests.workflows.helpers import DATA, LABELS, PLAN, program, replace_in


def test_lock_run_amend_run_zip_move_verify_reproduce(tmp_path):
    study = tmp_path / "Study 01 (final)"
    study.mkdir()
    config = study / "trial.yaml"
    config.write_text(PLAN)

    def provenance(bundle):
        return json.loads((study / bundle / "provenance.json").read_bytes())

    locked = program("plan", "trial.yaml", "--lock", "--out", "sap", cwd=study).stdout
    plan_hash = re.search(r"Hash: (\w{64})", locked)[1]
    assert plan_hash in (study / "sap/analysis-plan.md").read_text("utf-8")
    assert (study / "sap/analysis-plan.docx").read_bytes().startswith(b"PK")

    (study / "data.csv").write_text(DATA, "utf-8")
    config.write_text("# The data have arrived.\n" + PLAN)
    first = program("run", "trial.yaml", "--out", "first", "--engine", "quadrature", cwd=study)
    assert all(label in first.stdout for label in LABELS)
    assert "Fitting" in first.stderr
    made = provenance("first")
    assert (made["lock_state"], made["plan_hash"]) == ("locked", plan_hash)
    assert made["overrides"] == [
        {"key": "computation.engine", "planned": "stan", "used": "quadrature"}
    ]

    replace_in(config, "scale: 1}", "scale: 0.5}")
    refused = program("run", "trial.yaml", "--out", "second", cwd=study, status=2).stderr
    assert re.search(r"trial.yaml:12: models.primary.priors.tau.scale: .*1.0.*0.5", refused)
    assert not (study / "second").exists()

    program("plan", "trial.yaml", "--amend", "Less spread expected", cwd=study)
    program("run", "trial.yaml", "--out", "second", "--quiet", cwd=study)
    made = provenance("second")
    assert made["lock_state"] == "amended"
    assert [entry["hash"] for entry in made["lock_history"]] == [plan_hash, made["plan_hash"]]
    assert "Less spread expected" in (study / "second/report.html").read_text("utf-8")
    assert (study / "second/config.yaml").read_bytes() == config.read_bytes()

    digest = re.search(r"Digest: (\w{64})", program("verify", study / "second").stdout)[1]
    program("zip", "second", cwd=study)
    archive = tmp_path / "archive"
    archive.mkdir()
    moved = shutil.move(study / "second.zip", archive / "kept.zip")
    shutil.rmtree(study)

    nothing = {
        "PATH": "",
        "LOBOO_STAN_NO_DOWNLOAD": "1",
        "LOBOO_STAN_CACHE": str(archive / "cache"),
    }
    bare = {**os.environ, "CMDSTAN": "", **nothing}
    verified = program("verify", moved, "--digest", digest, env=bare, cwd=archive).stdout
    assert "FAILED" not in verified
    assert "partly" not in verified
    again = program("reproduce", moved, "--jobs", 1, cwd=archive).stdout
    assert again == "The results are identical.\nThe software is the same.\n"
    assert list(archive.iterdir()) == [moved]


@pytest.mark.posix("a POSIX shell")
def test_the_readmes_lines_rerun_a_fold_with_plain_cmdstan(bundle, tmp_path):
    import arviz
    import pandas as pd

    toolchain = usable_toolchain()
    section = (bundle / "README.md").read_text("utf-8").partition("## Rerun one fit")[2]
    section = section.split("###")[0]
    lines = [line.strip() for line in section.splitlines() if line.startswith("    ")]
    path = f"{toolchain.make.parent}{os.pathsep}{os.environ['PATH']}"
    settings = {"CMDSTAN": str(toolchain.home), "CXX": toolchain.compiler.name, "PATH": path}
    (tmp_path / "work").mkdir()
    environment = os.environ | settings | {"TMPDIR": str(tmp_path / "work")}
    subprocess.run(["sh", "-ec", "\n".join(lines)], cwd=bundle, env=environment, check=True)

    (first_chain,) = (tmp_path / "work").rglob("draws_1.csv")
    rerun = pd.read_csv(first_chain, comment="#")
    stored = arviz.from_netcdf(bundle / "fits/primary/01/draws.nc").posterior["tau"][0]
    assert rerun["tau"].tolist() == pytest.approx(stored.values.tolist(), rel=1e-12)
    program("verify", bundle)
