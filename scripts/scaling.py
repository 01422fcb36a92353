"""How time, memory and bundle size grow with the trial. Every combination given is run once.

usage: scaling.py [--engine E ...] [--endpoint E ...] [--structure S ...] [--baskets N ...]
                  [--patients N ...] [--models N ...] [--review]
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

from timing import product, write_trial

import loboo_stan

DEFAULTS = {
    "engine": ["quadrature"],
    "endpoint": ["binomial"],
    "structure": ["exchangeable"],
    "patients": [20],
    "models": [1],
    "baskets": [4, 10, 100, 500],
}


def measure(folder, engine, review, **trial):
    plan, bundle = write_trial(folder / "trial", **trial), folder / "bundle"
    run = product("run", plan, "--engine", engine, "--out", bundle, "--quiet")
    size = sum(path.stat().st_size for path in bundle.rglob("*") if path.is_file()) / 1e6
    line = (
        f"run {run.wall:.1f} s, CPU {run.cpu:.1f} s, {run.megabytes:.0f} MB, bundle {size:.1f} MB"
    )
    if engine == "quadrature":
        started = time.process_time()
        loboo_stan.run(plan, engine=engine)
        line += f", API {time.process_time() - started:.3f} s"
    if review:
        line += f", verify {product('verify', bundle).wall:.1f} s"
        line += f", Word {product('report', bundle, '--out', folder / 'report.docx').wall:.1f} s"
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in DEFAULTS.items():
        parser.add_argument(f"--{name}", nargs="+", type=type(default[0]), default=default)
    parser.add_argument("--review", action="store_true", help="also time verify and report")
    options = vars(parser.parse_args())
    for values in itertools.product(*(options[name] for name in DEFAULTS)):
        with tempfile.TemporaryDirectory() as folder:
            chosen = dict(zip(DEFAULTS, values, strict=True))
            print(
                *values, "|", measure(Path(folder), review=options["review"], **chosen), flush=True
            )


if __name__ == "__main__":
    main()
