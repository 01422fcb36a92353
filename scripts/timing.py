"""Seeded trials written as plans, and the clock, for the benchmark scripts."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import yaml

COLUMNS = {
    "binomial": "events,n",
    "normal": "estimate,se",
    "poisson": "events,exposure",
    "time_to_event": "time,events",
    "two_arms": "events,n,control_events,control_n",
    "ratio": "estimate,se",
    "cox": "patient,arm,time,event",
}
RATIO = {"type": "normal", "scale": "ratio"}
ENDPOINTS = {"two_arms": {"type": "binomial"}, "ratio": RATIO, "cox": RATIO}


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
    folder,
    baskets,
    patients=20,
    endpoint="binomial",
    structure="exchangeable",
    models=1,
    equal=False,
):
    """Sizes vary from half to one and a half times `patients`, unless they are `equal`. Returns
    the plan's path."""
    rng = np.random.default_rng([baskets, patients])
    size = rng.integers(patients // 2, patients * 3 // 2 + 1, baskets)
    size, eta = np.full(baskets, patients) if equal else size, rng.normal(-1.2, 0.7, baskets)
    basket, *columns = _columns(rng, endpoint, size, eta)
    rows = (
        f"B{j + 1},{','.join(map(str, row))}\n" for j, *row in zip(basket, *columns, strict=True)
    )
    folder.mkdir(parents=True)
    (folder / "data.csv").write_text(f"basket,{COLUMNS[endpoint]}\n" + "".join(rows))
    plan = {
        "endpoint": ENDPOINTS.get(endpoint, {"type": endpoint}),
        "data": {"path": "data.csv"},
        "models": {f"m{k}": model(structure, 1 - k / 20) for k in range(models)},
    }
    if endpoint == "cox":
        plan["data"]["columns"] = {role: role for role in ("arm", "time", "event")}
        plan["data"]["patients"] = {"treated": "test", "control": "standard"}
    for stated in plan["models"].values() if endpoint == "two_arms" else ():
        stated["priors"]["control"] = {"dist": "normal", "mean": 0, "sd": 2}
    (folder / "plan.yaml").write_text(yaml.safe_dump(plan, sort_keys=False))
    return folder / "plan.yaml"


def _columns(rng, endpoint, size, eta):
    """Each row's basket, and then its `COLUMNS`."""
    basket, se = np.arange(len(size)), (2 / np.sqrt(size)).round(6)
    match endpoint:
        case "normal":
            return basket, rng.normal(eta, se).round(6), se
        case "ratio":
            return basket, rng.lognormal(eta, se).round(6), se
        case "poisson":
            return basket, rng.poisson(size * np.exp(eta)), size
        case "time_to_event":
            return basket, rng.gamma(size, np.exp(-eta)).round(3), size
        case "cox":
            basket = basket.repeat(2 * size)
            treated = (patient := np.arange(len(basket))) % 2
            time = rng.exponential(np.exp(-eta[basket] * treated)).round(6) + 1
            arm = np.where(treated, "test", "standard")
            return basket, patient, arm, time.round(6), rng.binomial(1, 0.8, len(basket))
    counts = basket, rng.binomial(size, 1 / (1 + np.exp(-eta))), size
    return (*counts, rng.binomial(size, 0.5), size) if endpoint == "two_arms" else counts
