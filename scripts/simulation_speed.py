"""Whole `simulate` commands on one CPU, each beside the plain refit loop on ten baskets.

usage: simulation_speed.py [--trials N] [DESIGN ...]

The designs of six baskets have 100,000 trials. Those of twelve have 10,000, and names such as
binomial-exnex, binomial-exnex-covariate or binomial-exnex-covariate-uneven_accrual.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from benchmark import BASELINE, compile_baseline
from timing import model, product, timed, write_trial

FUTILITY = {"futility": {"probability": 0.2}}
BOTH_WAYS = FUTILITY | {"efficacy": {"probability": 0.995}}
TWO_STAGES = {
    "endpoint": {"type": "binomial"},
    "baskets": list("ABCDEF"),
    "models": {"m": model("exchangeable")},
    "design": {"size": 20, "looks": [{"size": 10} | FUTILITY]},
    "decision": {"threshold": 0.15, "probability": 0.9},
}
UNEQUAL = zip("ABCDEF", (14, 16, 18, 22, 24, 26), strict=True)
DESIGNS = {
    "two_stages": {},
    "by_count": {"design": {"size": 20, "looks": [{"size": 10, "futility": {"responders": 1}}]}},
    "exnex": {"models": {"m": model("exnex")}},
    "three_looks": {
        "design": {"size": 20, "looks": [{"size": n} | BOTH_WAYS for n in (5, 10, 15)]}
    },
    "unequal_sizes": {
        "baskets": {label: {"half": n // 2, "whole": n} for label, n in UNEQUAL},
        "design": {"size": "whole", "looks": [{"size": "half"} | FUTILITY]},
    },
    "uneven_accrual": {
        "simulation": {"accrual": {"rate": [2, 2, 1, 1, 0.5, 1.5], "delay": 2, "close": 36}}
    },
    "poisson": {"endpoint": {"type": "poisson"}},
    "normal": {
        "endpoint": {"type": "normal"},
        "design": {"size": 0.1, "looks": [{"size": 0.14} | FUTILITY]},
    },
    "no_looks": {"design": None, "simulation": {"sizes": [20] * 6}},
}
TRUTHS = {
    "binomial": (0.15, 0.45),
    "poisson": (0.15, 0.45),
    "normal": (-1.7, -0.2),
    "time_to_event": (3, 6),
    "two_arms": (1, 3),
}


def twelve_baskets(endpoint, structure, covariate):
    """Of 10 to 30 patients each, with no looks. Four are active."""
    rng, stated, (null, active) = np.random.default_rng(12), model(structure), TRUTHS[endpoint]
    sizes, x = rng.integers(10, 31, 12), rng.normal(size=12).round(2).tolist()
    sizes = (2 / np.sqrt(sizes)).round(3) if endpoint == "normal" else sizes
    simulation = {"sizes": sizes.tolist(), "scenarios": {"s": [null] * 8 + [active] * 4}}
    if covariate:
        stated["covariates"] = {"x": {"center": 0, "prior": {"dist": "normal", "mean": 0, "sd": 1}}}
    if endpoint == "two_arms":
        endpoint, stated["priors"]["control"] = "binomial", dict(stated["priors"]["mu"])
        scenario = {"control_rate": 0.2, "ratio": simulation["scenarios"]["s"]}
        simulation |= {"control_sizes": 20, "scenarios": {"s": scenario}}
    return {
        "endpoint": {"type": endpoint},
        "baskets": {f"B{j + 1:02}": {"x": each} for j, each in enumerate(x)},
        "models": {"m": stated},
        "design": None,
        "decision": {"threshold": null, "probability": 0.9},
        "simulation": simulation | {"trials": 10_000},
    }


def with_a_look(structure, kind):
    """Twelve binomial baskets with a covariate, and futility by probability half-way."""
    stated = twelve_baskets("binomial", structure, "covariate")
    sizes = stated["simulation"].pop("sizes")
    if kind == "unequal_sizes":
        for constants, n in zip(stated["baskets"].values(), sizes, strict=True):
            constants |= {"half": n // 2, "whole": n}
    if kind == "uneven_accrual":
        accrual = DESIGNS[kind]["simulation"]["accrual"]
        stated["simulation"]["accrual"] = accrual | {"rate": accrual["rate"] * 2}
    return stated | {"design": (TWO_STAGES | DESIGNS[kind])["design"]}


DESIGNS |= {
    "-".join(filter(None, case)): twelve_baskets(*case)
    for case in itertools.product(TRUTHS, ("exchangeable", "exnex"), ("", "covariate"))
}
DESIGNS |= {
    f"binomial-{structure}-covariate-{kind}": with_a_look(structure, kind)
    for structure in ("exchangeable", "exnex")
    for kind in ("two_stages", "unequal_sizes", "uneven_accrual")
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS), metavar="DESIGN")
    parser.add_argument("--trials", type=int)
    options, executable = parser.parse_args(), compile_baseline()
    with tempfile.TemporaryDirectory() as folder:
        table = write_trial(Path(folder, "loop"), 10).with_name("data.csv")

        def loop():
            return timed(sys.executable, BASELINE / "plain_loop.py", executable, table, 1).cpu

        loops = [loop()]
        for number, name in enumerate(options.designs):
            content, plan = TWO_STAGES | DESIGNS[name], Path(folder, "plan.yaml")
            scenario = {"trials": 100_000, "scenarios": {"s": [0.15] * 4 + [0.45] * 2}}
            content["simulation"] = scenario | content.get("simulation", {})
            content["simulation"] |= {"trials": options.trials} if options.trials else {}
            plan.write_text(yaml.safe_dump(content))
            run = product(
                "simulate", plan, "--jobs", 1, "--quiet", "--out", Path(folder, str(number))
            )
            loops.append(loop())
            beside = statistics.fmean(loops[-2:])
            print(
                f"{name:<36} CPU {run.cpu:.1f} s, {run.cpu / beside:.1f} loops of {beside:.1f} s, "
                f"{run.megabytes:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
