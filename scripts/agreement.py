"""Do the engines agree, and do Stan's reported errors match its real ones?

usage: agreement.py [--plans N] [--first SEED] [--plan FILE] [--jobs N]

Runs seeded random plans, or one plan under many seeds, and reads each run's own cross-check.
Exits 1 if any run fails, or if a log score is off by more than 0.04 or a tail by more than 10%.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from random_plans import random_plan

from loboo_stan.baskets import read_baskets
from loboo_stan.plan import load_plan, plan_from_mapping
from loboo_stan.results import analyse


def faults_of(differences):
    for each in differences:
        if each.quantity == "log_score" and abs(each.stan - each.quadrature) > 0.04:
            yield f"{each.subject} log score {each.stan:.3f} against {each.quadrature:.3f}"
        if each.quantity.startswith("p_") and abs(each.stan - each.quadrature) > 0.1 * each.stan:
            yield f"{each.subject} {each.quantity} {each.stan:.3g} against {each.quadrature:.3g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plans", type=int, default=300)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--plan", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    differences, bad, unchecked, fits, retried = [], 0, 0, 0, 0
    for seed in range(options.first, options.first + options.plans):
        source = load_plan(options.plan) if options.plan else plan_from_mapping(random_plan(seed))
        settings = source.plan.computation.model_copy(update={"seed": seed, "engine": "stan"})
        plan = source.plan.model_copy(update={"computation": settings})
        started = time.perf_counter()
        results = analyse(plan, read_baskets(source), jobs=options.jobs).results
        model = next(iter(results.models.values()))
        found = model.cross_check.differences if model.cross_check else []
        faults = [*results.failures, *faults_of(found)]
        differences += found
        bad, unchecked = bad + bool(faults), unchecked + (not found)
        fits += len(model.diagnostics)
        retried += sum(len(fit.tries) > 1 for fit in model.diagnostics)
        if (seconds := time.perf_counter() - started) > 10 or faults:
            print(f"seed {seed}, {seconds:.0f} s:", *faults[:2], flush=True)
    print(f"{options.plans} runs: {bad} at fault, {unchecked} with no cross-check")
    print(f"{fits} fits, of which {retried} were retried")
    for quantity in sorted({each.quantity for each in differences}):
        chosen = [e for e in differences if e.quantity == quantity and e.mcse > 1e-5 * abs(e.stan)]
        z, gaps = np.array([(each.z, each.stan - each.quadrature) for each in chosen]).T
        line = f"{quantity}: {len(z)} values, z sd {z.std():.2f}, largest |z| {np.abs(z).max():.1f}"
        if quantity == "log_score":
            line += f", rms error {np.sqrt(np.mean(gaps**2)):.4f}, largest {np.abs(gaps).max():.3f}"
        print(line)
    return int(bad > 0)


if __name__ == "__main__":
    sys.exit(main())
