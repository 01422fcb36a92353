"""A small trial, and ways to run the program and to edit its bundles."""

import json
import subprocess
import sys

from loboo_stan.bundle import checksums
from loboo_stan.bundle.stores import FolderFiles

PLAN = """\
title: A small trial
endpoint: {type: binomial}
data:
  path: data.csv
  columns: {basket: cohort, events: responders, n: patients}
models:
  primary:
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: -1, sd: 2}
      tau: {dist: half_normal, scale: 1}
decision: {threshold: 0.15, probability: 0.9}
computation: {chains: 2, draws: 1000}
"""
DATA = "cohort,responders,patients\nLung,8,19\n=1+1,0,10\n<b>肺</b>,1,26\n../x,6,14\n"
LABELS = ["Lung", "=1+1", "<b>肺</b>", "../x"]


def write_trial(folder, extra="", computation="chains: 2, draws: 1000"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "data.csv").write_text(DATA, "utf-8")
    (folder / "trial.yaml").write_text(
        PLAN.replace("chains: 2, draws: 1000", computation) + extra, "utf-8"
    )
    return folder / "trial.yaml"


def command(*arguments):
    return [sys.executable, "-m", "loboo_stan", *map(str, arguments)]


def program(*arguments, status=0, **options):
    """Run the real command line in a new process."""
    done = subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def replace_in(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode(), 1))


def edit_json(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


def redo_checksums(bundle):
    files = [file for file in FolderFiles(bundle).items() if file[0] != "SHA256SUMS"]
    (bundle / "SHA256SUMS").write_bytes(dict(checksums.with_checksums(files))["SHA256SUMS"])
