"""The CPU time of each command, and of its Python counterpart, as the trial grows.

usage: scaling.py [--engine E ...] [--endpoint E ...] [--structure S ...] [--baskets N ...]
                  [--patients N ...] [--models N ...] [--steps STEP ...]

Every combination given is run once. `--steps all` takes every step.
"""

import argparse
import itertools
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import yaml
from timing import COLUMNS, product, write_trial

import loboo_stan

DEFAULTS = {
    "engine": ["quadrature"],
    "endpoint": ["binomial"],
    "structure": ["exchangeable"],
    "patients": [20],
    "models": [1],
    "baskets": [4, 10, 100, 500],
}
THRESHOLDS = {"binomial": 0.2, "poisson": 0.25, "normal": -1.3, "time_to_event": 2}
OTHER_PRIORS = {f"scale {s}": {"tau": {"dist": "half_normal", "scale": s}} for s in (0.25, 0.5, 2)}


class Steps:
    """Each gives a command's arguments, and the same call in Python. They write to `out`."""

    def __init__(self, folder, engine, **trial):
        self.folder, self.trial, self.out = folder, trial, folder / "out"
        self.bundle, self.common = folder / "bundle", {"computation": {"engine": engine}}
        threshold = THRESHOLDS.get(trial["endpoint"], 1)
        self.common["decision"] = {"threshold": threshold, "probability": 0.9}
        self.path = self._plan("trial")

    def _plan(self, name, equal=False, **sections):
        path = write_trial(Path(tempfile.mkdtemp(dir=self.folder), name), **self.trial, equal=equal)
        labels = {"baskets": [f"B{j + 1}" for j in range(self.trial["baskets"])]}
        content = yaml.safe_load(path.read_text()) | labels | self.common | sections
        path.write_text(yaml.safe_dump(content, sort_keys=False))
        return path

    def _run(self, path, look=None):
        more = ["--look", look] if look else []
        command = ["run", path, "--out", self.out, "--quiet", *more]
        return command, lambda: loboo_stan.run(path, look=look)

    def _report(self, name):
        out = self.out / name
        return ["report", self.bundle, "--out", out], lambda: loboo_stan.write_report(
            self.bundle, out
        )

    def run(self):
        return self._run(self.path)

    def check(self):
        return ["check", self.path], lambda: loboo_stan.check(self.path)

    def plan(self):
        path = self.path
        return ["plan", path, "--out", self.out], lambda: loboo_stan.write_plan(path, self.out)

    def lock(self):
        path = self._plan("locked")
        command = ["plan", path, "--lock", "--out", self.out]
        return command, lambda: loboo_stan.write_plan(path, self.out, lock=True)

    def look(self):
        """Half-way, where the sizes are numbers of patients."""
        size = self.trial["patients"]
        design = {"size": 2 * size, "looks": [{"size": size, "futility": {"probability": 0.2}}]}
        if self.trial["endpoint"] in ("normal", "ratio", "cox"):
            return None, None
        return self._run(self._plan("interim", equal=True, design=design), 1)

    def sensitivity(self):
        return self._run(self._plan("priors", sensitivity={"priors": OTHER_PRIORS}))

    def influence(self):
        return self._run(self._plan("influence", sensitivity={"influence": True}))

    def predict(self):
        return None, lambda: loboo_stan.load(self.bundle).predict()

    def verify(self):
        return ["verify", self.bundle], lambda: loboo_stan.verify(self.bundle)

    def reproduce(self):
        return ["reproduce", self.bundle, "--quiet"], lambda: loboo_stan.reproduce(self.bundle)

    def html(self):
        return self._report("report.html")

    def word(self):
        return self._report("report.docx")

    def figures(self):
        command = ["figures", self.bundle, "--out", self.out]
        return command, lambda: loboo_stan.write_figures(self.bundle, self.out)

    def zip(self):
        out = self.out / "bundle.zip"
        return ["zip", self.bundle, "--out", out], lambda: loboo_stan.write_zip(self.bundle, out)


STEPS = [name for name in vars(Steps) if not name.startswith("_")]


def in_python(steps, name):
    """Without the time of any children. A library's import counts against its first use."""
    call, started = getattr(steps, name)()[1], time.process_time()
    call()
    return time.process_time() - started


def measure(steps, name, python):
    """`python` is another process, since a command's peak memory is at least its parent's."""
    (command, call), parts = getattr(steps, name)(), []
    steps.out.mkdir(exist_ok=True)
    if command is not None:
        run = product(*command)
        parts.append(f"{run.cpu:.1f} s, {run.megabytes:.0f} MB")
    if name == "run":
        files = steps.out.rename(steps.bundle).rglob("*")
        parts.append(f"bundle {sum(f.stat().st_size for f in files if f.is_file()) / 1e6:.1f} MB")
    shutil.rmtree(steps.out, ignore_errors=True)
    steps.out.mkdir()
    if call is not None:
        parts.append(f"Python {python.submit(in_python, steps, name).result():.2f} s")
    shutil.rmtree(steps.out)
    return ", ".join(parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in DEFAULTS.items():
        choices = COLUMNS if name == "endpoint" else None
        parser.add_argument(
            f"--{name}", nargs="+", type=type(default[0]), default=default, choices=choices
        )
    parser.add_argument("--steps", nargs="+", default=[], choices=[*STEPS, "all"])
    options = vars(parser.parse_args())
    names = STEPS if "all" in options["steps"] else dict.fromkeys(["run", *options["steps"]])
    python = ProcessPoolExecutor(1)
    for values in itertools.product(*(options[name] for name in DEFAULTS)):
        print(*values, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            steps = Steps(Path(folder), **dict(zip(DEFAULTS, values, strict=True)))
            for name in names:
                print(f"  {name:<12} {measure(steps, name, python)}", flush=True)


if __name__ == "__main__":
    main()
