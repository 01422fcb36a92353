"""Whole commands beside a plain cmdstanpy refit loop, in turns, on seeded binomial trials.

usage: benchmark.py [--baskets 6 10 30] [--seeds N]

Cost is CPU time times the mean squared error of the log scores, against quadrature's.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from timing import product, timed, write_trial

import loboo_stan
from loboo_stan.toolchain.programs import compile_sources

BASELINE = Path(__file__).with_name("baseline")


def compile_baseline():
    """With the product's own toolchain and compiler flags."""
    files = {"plain.stan": (BASELINE / "plain.stan").read_bytes()}
    return compile_sources({"plain": files})[0].executable


def scores(bundle):
    models = json.loads((bundle / "results.json").read_text())["models"]
    return np.array([basket["log_score"] for basket in models["m0"]["baskets"]])


def api_seconds(plan):
    started = time.perf_counter()
    loboo_stan.run(plan, engine="quadrature")
    return time.perf_counter() - started


def one_round(executable, plan, seed):
    """Each contender's timing, and the squared errors of the two that sample."""
    content = yaml.safe_load(plan.read_text()) | {"computation": {"seed": seed}}
    plan.write_text(yaml.safe_dump(content))
    folder, table = plan.parent / str(seed), plan.with_name("data.csv")
    runs = {"loop": timed(sys.executable, BASELINE / "plain_loop.py", executable, table, seed)}
    for engine in ("stan", "quadrature"):
        runs[engine] = product("run", plan, "--engine", engine, "--out", folder / engine, "--quiet")
    runs |= {"check": product("check", plan), "help": product("--help")}
    found = {"loop": np.array(json.loads(runs["loop"].output)), "stan": scores(folder / "stan")}
    exact = scores(folder / "quadrature")
    return runs, {name: np.mean((each - exact) ** 2) for name, each in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baskets", type=int, nargs="+", default=[6, 10, 30])
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    executable = compile_baseline()
    for baskets in options.baskets:
        with tempfile.TemporaryDirectory() as folder:
            plan = write_trial(Path(folder, "trial"), baskets)
            rounds = [one_round(executable, plan, seed) for seed in range(options.seeds + 1)][1:]
            api = statistics.median(api_seconds(plan) for _ in range(11))
        wall = {name: statistics.median(r[name].wall for r, _ in rounds) for name in rounds[0][0]}
        cpu = {name: statistics.median(r[name].cpu for r, _ in rounds) for name in rounds[0][0]}
        mse = {name: statistics.fmean(e[name] for _, e in rounds) for name in rounds[0][1]}
        print(f"{baskets} baskets")
        for name, seconds in wall.items():
            error = f", rms error {mse[name] ** 0.5:.4f}" if name in mse else ""
            ratio = seconds / wall["loop"]
            print(f"  {name:<11}{seconds:.2f} s, {ratio:.2f} loops, CPU {cpu[name]:.2f} s{error}")
        print(
            f"  Python API, quadrature: {api * 1e3:.0f} ms, {wall['loop'] / api:.0f} times faster"
        )
        cheaper = cpu["loop"] * mse["loop"] / (cpu["stan"] * mse["stan"])
        print(f"  Stan at equal precision: {cheaper:.0f} times cheaper", flush=True)


if __name__ == "__main__":
    main()
