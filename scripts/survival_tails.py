"""How near to uniform are the held-out tails of `time_to_event`, with censoring or Weibull times?

usage: survival_tails.py [--trials N] [--patients N]

Each trial draws six log hazards from the model's own prior, and then every patient's time. Without
censoring and with a constant hazard the tails are exactly uniform. Prints a Markdown table.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from loboo_stan.baskets import read_baskets
from loboo_stan.engines.quadrature.many_trials.fitting import fit_together
from loboo_stan.engines.quadrature.many_trials.trials import ManyTrials
from loboo_stan.model.variants import planned
from loboo_stan.plan import plan_from_mapping

BASKETS, AT_ONCE = 6, 500
PRIORS = {
    "mu": {"dist": "normal", "mean": 0, "sd": 0.3},
    "tau": {"dist": "half_normal", "scale": 0.3},
}


@dataclass(frozen=True)
class Setting:
    """Patients enter evenly, and are followed for between half of `longest` and all of it."""

    shape: float
    longest: float

    def totals(self, rng, theta, patients):
        scale = np.exp(-theta)[..., None] / special.gamma(1 + 1 / self.shape)
        times = scale * rng.weibull(self.shape, (*theta.shape, patients))
        ends = self.longest * rng.uniform(0.5, 1, times.shape)
        return np.minimum(times, ends).sum(axis=2), 1.0 * (times <= ends).sum(axis=2)


SETTINGS = {
    "Constant hazard, no censoring": Setting(1, np.inf),
    "Light censoring": Setting(1, 2.4),
    "Heavy censoring": Setting(1, 0.55),
    "Weibull, shape 0.7": Setting(0.7, 2.4),
    "Weibull, shape 1.5": Setting(1.5, 2.4),
}


def lower_tails(setting, trials, patients, seed=1):
    """Of every basket with an event, and the share of patients who were censored."""
    rows = [["basket", "time", "events"], *([f"B{j}", "1", "1"] for j in range(BASKETS))]
    model = {"structure": "exchangeable", "priors": PRIORS}
    source = plan_from_mapping(
        {"endpoint": {"type": "time_to_event"}, "data": {"rows": rows}, "models": {"m": model}}
    )
    (variant,), rng = planned(source.plan, read_baskets(source)), np.random.default_rng(seed)
    theta = variant.model.structure.draw(rng, variant.everything.known, trials)
    time, events = setting.totals(rng, theta, patients)
    every = ManyTrials(variant, time, events, None, theta, np.full(time.shape, -1), [])
    tails = []
    for first in range(0, trials, AT_ONCE):
        some = every.take(slice(first, first + AT_ONCE))
        found, unfitted = fit_together(some)
        kept = some.size > 0
        kept[unfitted] = False
        tails.append(found.p_lower[kept])
    return np.concatenate(tails), 1 - events.mean() / patients


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--patients", type=int, default=20)
    options = parser.parse_args()
    print("| Times | Censored | Below the 95% interval | Above it | Largest gap from uniform |")
    print("|---|---|---|---|---|")
    for name, setting in SETTINGS.items():
        tails, censored = lower_tails(setting, options.trials, options.patients)
        below, above = np.mean(tails < 0.025), np.mean(tails > 0.975)
        gap = stats.kstest(tails, "uniform").statistic
        print(f"| {name} | {censored:.0%} | {below:.1%} | {above:.1%} | {gap:.3f} |")


if __name__ == "__main__":
    main()
