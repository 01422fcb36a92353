"""Do the engines agree, and do Stan's reported errors match its real ones?

usage: agreement.py [--plans N] [--first SEED] [--plan FILE] [--jobs N]

Runs seeded random plans, or one plan under many seeds, and reads each run's own cross-check.
Exits 1 if any run fails, or if a decision probability is off by more than 0.001, a log score by
more than 0.04 or a tail by more than 10%. The tails of EXNEX's exchangeable part are also allowed
their stated bound. Nothing is wrong on purpose, so a failed cross-check is a false alarm.
"""

import argparse
import re
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from random_plans import random_plan

from loboo_stan.baskets import read_baskets
from loboo_stan.checks.exchangeable_part import BEYOND_THE_POINTS
from loboo_stan.plan import load_plan, plan_from_mapping
from loboo_stan.results import analyse

TAILS = ("p_lower", "p_upper")


def is_decision(difference):
    return difference.subject.startswith("decision of ")


def faults_of(differences):
    for each in differences:
        if is_decision(each) and abs(each.stan - each.quadrature) > 0.001:
            yield f"{each.subject} {each.stan:.4f} against {each.quadrature:.4f}"
        if each.quantity == "log_score" and abs(each.stan - each.quadrature) > 0.04:
            yield f"{each.subject} log score {each.stan:.3f} against {each.quadrature:.3f}"
        unreached = BEYOND_THE_POINTS.bound * each.subject.endswith(" as exchangeable")
        if (
            each.quantity in TAILS
            and abs(each.stan - each.quadrature) > 0.1 * each.stan + unreached
        ):
            yield f"{each.subject} {each.quantity} {each.stan:.3g} against {each.quadrature:.3g}"


def kind_of(fit):
    """What stood in and why, without the diagnostics of the one fit."""
    reason = re.sub(r"^(after \d+ tr\w+), .*", r"sampling was still bad \1", fit.stand_in_reason)
    return f"{fit.fitted_by}, as {reason}"


def print_errors(differences):
    by_quantity = {}
    for each in differences:
        if each.mcse > 1e-5 * abs(each.stan):
            by_quantity.setdefault(each.quantity, []).append((each.z, each.stan - each.quadrature))
    for quantity, pairs in sorted(by_quantity.items()):
        z, gaps = np.array(pairs).T
        line = f"{quantity}: {len(z)} values, z sd {z.std():.2f}, largest |z| {np.abs(z).max():.1f}"
        if quantity == "log_score":
            line += f", rms error {np.sqrt(np.mean(gaps**2)):.4f}, largest {np.abs(gaps).max():.3f}"
        print(line)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plans", type=int, default=300)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--plan", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    differences, runs, fits, stand_ins = [], Counter(), Counter(), Counter()
    for seed in range(options.first, options.first + options.plans):
        source = load_plan(options.plan) if options.plan else plan_from_mapping(random_plan(seed))
        settings = source.plan.computation.model_copy(update={"seed": seed, "engine": "stan"})
        plan = source.plan.model_copy(update={"computation": settings})
        started = time.perf_counter()
        results = analyse(plan, read_baskets(source), jobs=options.jobs).results
        model = next(iter(results.models.values()))
        found = model.cross_check.differences if model.cross_check else []
        faults = [*results.failures, *faults_of(found)]
        alarm = any("cross-check failed" in each for each in results.failures)
        reasons = [kind_of(fit) for fit in model.diagnostics if fit.stand_in_reason]
        differences += found
        stand_ins.update(reasons)
        fits.update(all=len(model.diagnostics))
        fits.update(retried=sum(len(fit.tries) > 1 for fit in model.diagnostics))
        runs.update(bad=bool(faults), alarm=alarm, failed=bool(results.failures) and not alarm)
        runs.update(unchecked=not found, stand_in=bool(reasons))
        if (seconds := time.perf_counter() - started) > 10 or faults:
            print(f"seed {seed}, {seconds:.0f} s:", *faults[:2], flush=True)
    print(
        f"{options.plans} runs: {runs['bad']:d} at fault, {runs['alarm']:d} false alarms, "
        f"{runs['failed']:d} without a result, {runs['unchecked']:d} not compared with quadrature"
    )
    print(f"{fits['all']} fits, of which {fits['retried']} were retried")
    print(f"Another method stood in for {stand_ins.total()} fits, in {runs['stand_in']:d} runs")
    for reason, count in stand_ins.most_common():
        print(f"  {count}: {reason}")
    if gaps := [abs(each.stan - each.quadrature) for each in differences if is_decision(each)]:
        print(f"{len(gaps)} decision probabilities, largest gap {max(gaps):.5f}")
    print_errors(differences)
    return int(runs["bad"] > 0)


if __name__ == "__main__":
    sys.exit(main())
