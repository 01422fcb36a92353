"""Seeded trials written as plans, and the clock, for the benchmark scripts."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import yaml

COLUMNS = {"binomial": "events,n", "normal": "estimate,se", "poisson": "events,exposure"}


@dataclass(frozen=True)
class Timed:
    wall: float
    cpu: float
    megabytes: float
    output: str


def timed(*command):
    """CPU time includes the children's; memory is the largest process's. Needs Unix."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return Timed(time.perf_counter() - started, cpu, usage.ru_maxrss / 1024, output)


def product(*arguments):
    return timed(sys.executable, "-m", "loboo_stan", *arguments)


def model(structure, scale=1.0):
    priors = {}
    if structure != "independent":
        priors["mu"] = {"dist": "normal", "mean": -1, "sd": 2}
    if structure in ("exchangeable", "exnex"):
        priors["tau"] = {"dist": "half_normal", "scale": scale}
    if structure in ("exnex", "independent"):
        priors["nonexchangeable"] = {"dist": "normal", "mean": -1, "sd": 2.5}
    weight = {"exchangeable_weight": 0.5} if structure == "exnex" else {}
    return {"structure": structure, "priors": priors} | weight


def write_trial(
    folder, baskets, patients=20, endpoint="binomial", structure="exchangeable", models=1
):
    """Sizes vary from half to one and a half times `patients`. Returns the plan's path."""
    rng = np.random.default_rng([baskets, patients])
    size = rng.integers(patients // 2, patients * 3 // 2 + 1, baskets)
    eta = rng.normal(-1.2, 0.7, baskets)
    if endpoint == "normal":
        size = (2 / np.sqrt(size)).round(6)
        outcome = rng.normal(eta, size).round(6)
    elif endpoint == "binomial":
        outcome = rng.binomial(size, 1 / (1 + np.exp(-eta)))
    else:
        outcome = rng.poisson(size * np.exp(eta))
    rows = (f"B{j + 1},{y},{n}\n" for j, (y, n) in enumerate(zip(outcome, size, strict=True)))
    folder.mkdir(parents=True)
    (folder / "data.csv").write_text(f"basket,{COLUMNS[endpoint]}\n" + "".join(rows))
    plan = {
        "endpoint": {"type": endpoint},
        "data": {"path": "data.csv"},
        "models": {f"m{k}": model(structure, 1 - k / 20) for k in range(models)},
    }
    (folder / "plan.yaml").write_text(yaml.safe_dump(plan, sort_keys=False))
    return folder / "plan.yaml"
