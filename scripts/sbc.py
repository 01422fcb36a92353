"""Simulation-based calibration of the Stan programs (Talts et al. 2018).

Parameters are drawn from the priors with SciPy, outcomes from them, and a posterior by Stan. If a
program is right, each true value's rank among its posterior draws is uniform. Exits 1 if not.
"""

import argparse
import hashlib
import logging
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel
from scipy import special, stats

from loboo_stan.baskets import read_baskets
from loboo_stan.baskets.table import ControlArms
from loboo_stan.engines.fit_input import fit_input
from loboo_stan.engines.stan.ladder import rungs
from loboo_stan.folds.seeds import derive_seed
from loboo_stan.model.variants import FULL, planned
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import plan_from_mapping
from loboo_stan.toolchain import compiled

DRAWS, THIN = 99, 4
FALSE_ALARM = 0.001
"""The chance that a whole run of correct programs fails, by Bonferroni's bound."""
MOST_DIVERGENT = 0.002
"""As a share of a scenario's draws. Here no fit is retried, as it would be in an analysis."""
DOSE = np.array([-1.0, 0.5, 0.0, 1.5])
TRIALS: dict[str, tuple[list[str], list[float]]] = {
    "normal": (["estimate", "se"], [0.2, 1.0, 0.5, 2.0]),
    "binomial": (["events", "n"], [3, 25, 10, 200]),
    "poisson": (["events", "exposure"], [0.7, 10.0, 3.0, 60.0]),
    "time_to_event": (["time", "events"], [1, 12, 4, 80]),
    "binomial_arms": (["events", "n", "control_events", "control_n"], [3, 25, 10, 200]),
    "poisson_arms": (["events", "exposure", "control_events", "control_exposure"], [1, 9, 3, 60]),
}
CONTROL_SIZES = np.array([6, 12, 2, 300])


@dataclass(frozen=True)
class Prior:
    """The same prior twice: in a plan's words, and as SciPy's distribution."""

    stated: dict[str, Any]
    distribution: Any


def normal(mean: float, sd: float) -> Prior:
    return Prior({"dist": "normal", "mean": mean, "sd": sd}, stats.norm(mean, sd))


def half_normal(scale: float) -> Prior:
    return Prior({"dist": "half_normal", "scale": scale}, stats.halfnorm(scale=scale))


@dataclass(frozen=True)
class Scenario:
    mu: Prior
    spread: Prior
    spread_key: str = "tau"
    weight: float = 1.0
    df: float | None = None
    slope: Prior | None = None

    def model(self) -> dict[str, Any]:
        priors = {"mu": self.mu.stated, self.spread_key: self.spread.stated}
        model: dict[str, Any] = {"structure": "exchangeable", "priors": priors}
        if self.weight < 1:
            priors["nonexchangeable"] = APART.stated
            model |= {"structure": "exnex", "exchangeable_weight": self.weight}
        if self.df:
            model["effects"] = {"dist": "student_t", "df": self.df}
        if self.slope:
            model["covariates"] = {"dose": {"prior": self.slope.stated}}
        return model

    def draw(self, rng: np.random.Generator) -> dict[str, Any]:
        mu, spread, beta = (
            prior.distribution.rvs(random_state=rng) if prior else 0.0
            for prior in (self.mu, self.spread, self.slope)
        )
        dose = np.append(DOSE, 0.0)  # the last is a new basket, which gives no data
        tau, count = spread if self.spread_key == "tau" else spread**0.5, len(dose)
        effect = rng.standard_t(self.df, count) if self.df else rng.normal(size=count)
        apart = APART.distribution.rvs(count, random_state=rng)
        theta = np.where(rng.random(count) < self.weight, mu + beta * dose + tau * effect, apart)
        return {"mu": mu, "beta": beta, "tau": tau, "theta": theta[:-1], "new_theta": theta[-1]}


APART, CONTROL = normal(0.5, 1.5), normal(-0.5, 1.2)
SCENARIOS = {
    "exchangeable": Scenario(normal(-0.5, 1.5), half_normal(1)),
    "exnex": Scenario(
        normal(-0.5, 1),
        Prior({"dist": "gamma", "shape": 2, "rate": 6}, stats.gamma(2, scale=1 / 6)),
        weight=0.6,
    ),
    "student_t": Scenario(
        normal(0, 1),
        Prior(
            {"dist": "lognormal", "meanlog": -1, "sdlog": 0.5}, stats.lognorm(0.5, 0, np.exp(-1))
        ),
        df=4,
    ),
    "covariate": Scenario(
        Prior({"dist": "student_t", "df": 5, "location": 0, "scale": 0.7}, stats.t(5, 0, 0.7)),
        Prior({"dist": "inverse_gamma", "shape": 3, "scale": 1}, stats.invgamma(3)),
        spread_key="tau_squared",
        slope=normal(0.2, 0.6),
    ),
    # Most counts are none or all.
    "wide": Scenario(
        normal(-3, 1.5),
        Prior({"dist": "uniform", "lower": 0.5, "upper": 5}, stats.uniform(0.5, 4.5)),
    ),
}


def likelihood(endpoint: str, theta: Floats, size: Floats | None = None) -> Any:
    size = np.array(TRIALS[endpoint][1]) if size is None else size
    return {
        "time_to_event": lambda: stats.gamma(size, scale=np.exp(-theta)),
        "normal": lambda: stats.norm(theta, size),
        "binomial": lambda: stats.binom(size, special.expit(theta)),
        "poisson": lambda: stats.poisson(size * np.exp(theta)),
    }[endpoint.removesuffix("_arms")]()


def quantities(endpoint: str, outcome: Floats, values: dict[str, Any]) -> dict[str, Floats]:
    """The log likelihood catches a program that ignores its data (Modrák et al. 2023)."""
    theta = values["theta"]
    given = likelihood(endpoint, theta + values.get("control", 0.0))
    fit = given.logpmf(outcome) if hasattr(given.dist, "pmf") else given.logpdf(outcome)
    found = {"mu": values["mu"], "tau": values["tau"], "log likelihood": fit.sum(axis=-1)}
    found |= {"smallest basket": theta[..., 0], "largest basket": theta[..., -1]}
    found["new basket"] = values["new_theta"]
    if "control" in values:
        found["smallest control arm"] = values["control"][..., 2]
    return found | ({"beta": values["beta"]} if np.any(values["beta"]) else {})


@dataclass(frozen=True)
class Calibration:
    p_values: dict[str, float]
    divergences: int
    draws: int

    def passes(self, level: float) -> bool:
        uniform = min(self.p_values.values()) * len(self.p_values) > level
        return uniform and self.divergences <= MOST_DIVERGENT * self.draws


def calibrate(endpoint: str, name: str, replications: int, seed: int = 1) -> Calibration:
    scenario, (headers, sizes) = SCENARIOS[name], TRIALS[endpoint]
    model, arms = scenario.model(), endpoint.endswith("_arms")
    rows = [
        [f"B{j}", *map(str, (1, size, *(1, CONTROL_SIZES[j]) * arms, DOSE[j]))]
        for j, size in enumerate(sizes)
    ]
    if arms:
        model["priors"]["control"] = CONTROL.stated
    plan_file = plan_from_mapping(
        {
            "endpoint": {"type": endpoint.removesuffix("_arms")},
            "data": {"rows": [["basket", *headers, "dose"], *rows]},
            "models": {"primary": model},
            "holdout": {"keep": ["dose"]},
        }
    )
    plan, design = plan_file.plan, read_baskets(plan_file)
    program, rung = CmdStanModel(exe_file=compiled(endpoint).executable), rungs(plan.computation)[0]
    rng = np.random.default_rng(derive_seed(seed, endpoint, name))
    ranks: dict[str, list[float]] = {}
    divergences = 0
    for _ in range(replications):
        truth = scenario.draw(rng)
        if arms:
            truth["control"] = CONTROL.distribution.rvs(len(sizes), random_state=rng)
            counts = likelihood(endpoint, truth["control"], CONTROL_SIZES).rvs(random_state=rng)
            design = replace(design, control=ControlArms(1.0 * counts, 1.0 * CONTROL_SIZES))
        eta = truth["theta"] + truth.get("control", 0.0)
        outcome = likelihood(endpoint, eta).rvs(random_state=rng).astype(float)
        (variant,) = planned(plan, replace(design, outcome=outcome))
        data = {k: v for k, v in fit_input(variant, FULL).items() if not k.startswith("_")}
        with tempfile.TemporaryDirectory() as folder:
            fit = program.sample(
                data,
                chains=1,
                seed=int(rng.integers(2**31)),
                iter_warmup=rung.warmup,
                iter_sampling=DRAWS * THIN,
                adapt_delta=rung.adapt_delta,
                metric="unit_e",
                max_treedepth=rung.max_tree_depth,
                sig_figs=17,
                output_dir=folder,
                show_progress=False,
            )
            drawn = {key: values[::THIN] for key, values in fit.stan_variables().items()}
            divergences += int(fit.method_variables()["divergent__"].sum())
        drawn |= {"theta": drawn["effect"], "beta": np.ravel(drawn.get("beta", []))}
        drawn["new_theta"] = drawn["effect_new"][:, -1]
        sampled = quantities(endpoint, outcome, drawn)
        for key, value in quantities(endpoint, outcome, truth).items():
            below, tied = (sampled[key] < value).sum(), (sampled[key] == value).sum()
            ranks.setdefault(key, []).append((below + (tied + 1) * rng.random()) / (DRAWS + 1))
    # Folding the ranks about their middle tests the posterior's width, as they test its place.
    p_values = {
        f"{key}, {aspect}": float(stats.kstest(values, "uniform").pvalue)
        for key, each in ranks.items()
        for aspect, values in (("place", each), ("width", np.abs(2 * np.array(each) - 1)))
    }
    return Calibration(p_values, divergences, replications * DRAWS * THIN)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=200, help="trials a scenario")
    parser.add_argument("--programs", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args(arguments)
    if min(options.replications, options.jobs) < 1:
        parser.error("--replications and --jobs must be at least 1")
    logging.getLogger("cmdstanpy").addHandler(logging.NullHandler())  # divergences are counted
    for endpoint in options.programs:
        sources = b"".join(compiled(endpoint).sources.values())
        print(f"{endpoint}.stan and its includes: SHA-256 {hashlib.sha256(sources).hexdigest()}")
    cases = [(endpoint, name) for endpoint in options.programs for name in options.scenarios]
    failed = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        run = partial(calibrate, replications=options.replications, seed=options.seed)
        runs = pool.map(run, *zip(*cases, strict=True))
        for (endpoint, name), found in zip(cases, runs, strict=True):
            worst, p_value = min(found.p_values.items(), key=lambda pair: pair[1])
            passed = found.passes(FALSE_ALARM / len(cases))
            failed += not passed
            print(
                f"{'pass' if passed else 'FAIL'}  {endpoint:13} {name:12} {found.divergences} of "
                f"{found.draws:,} draws diverged; least of {len(found.p_values)} p-values "
                f"{p_value:.2g} ({worst})",
                flush=True,
            )
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
