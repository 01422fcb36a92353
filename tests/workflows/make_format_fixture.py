"""Make the files that are kept of a new format: `python -m tests.workflows.make_format_fixture`.

It refuses to replace those of a format that has them already.
"""

import json
import tempfile
from pathlib import Path

import loboo_stan
from loboo_stan.bundle.writing import Destination
from loboo_stan.version import FORMAT
from tests.workflows.helpers import replace_in, write_trial

TWO_STAGES = """\
title: Two stages
endpoint: {type: binomial}
baskets:
  A: {null_rate: 0.1}
  B: {null_rate: 0.1}
  C: {null_rate: 0.2}
data:
  rows: [{basket: A, events: 3, n: 6}, {basket: B, events: 0, n: 6}, {basket: C, events: 2, n: 6}]
models:
  primary:
    structure: exchangeable
    priors: {mu: {dist: normal, mean: -1, sd: 2}, tau: {dist: half_normal, scale: 0.5}}
design:
  size: 12
  looks: [{size: 6, futility: {responders: 0}}]
decision: {threshold: null_rate, probability: 0.9}
computation: {engine: quadrature}
simulation:
  trials: 300
  scenarios: {sweep: {inactive: null_rate, active: 0.45, counts: [0, 2]}}
  calibrate: {scenario: sweep_0, error_rate: 0.1}
"""


def analysis(folder):
    config = write_trial(folder, computation="chains: 2, draws: 600")
    loboo_stan.write_plan(config, folder / "locked", lock=True)
    replace_in(config, "probability: 0.9", "probability: 0.8")
    loboo_stan.write_plan(config, folder / "amended", amend="A lower bar for the decision")
    yield loboo_stan.run(config, out=folder / "bundle.zip").path


def design(folder):
    (config := folder / "stages.yaml").write_text(TWO_STAGES)
    loboo_stan.write_plan(config, folder / "stages", lock=True)
    yield from (config, folder / "stages.lock.json")
    yield loboo_stan.run(config, look=1, out=folder / "interim.zip").path
    yield loboo_stan.simulate(config, out=folder / "simulation.zip").path


if __name__ == "__main__":
    kept = Destination.named(Path(__file__).parent / f"format_{FORMAT}")
    with tempfile.TemporaryDirectory() as scratch:
        paths = [*analysis(Path(scratch)), *design(Path(scratch))]
        digests = {p.name: loboo_stan.verify(p).digest for p in paths if p.suffix == ".zip"}
        files = [(path.name, path.read_bytes()) for path in paths]
        print(kept.write([*files, ("digests.json", json.dumps(digests, indent=2).encode())]))
