"""Small designs, and what `run` makes of one trial."""

from dataclasses import replace
from functools import partial

import numpy as np

from loboo_stan.baskets import design_baskets
from loboo_stan.plan import plan_from_mapping, with_engine
from loboo_stan.results import analyse
from loboo_stan.simulation import simulate
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.running.local import on_this_machine


def normal(mean, sd):
    return {"dist": "normal", "mean": mean, "sd": sd}


def half_normal(scale):
    return {"dist": "half_normal", "scale": scale}


EXCHANGEABLE = {
    "structure": "exchangeable",
    "priors": {"mu": normal(-1, 1), "tau": half_normal(0.5)},
}
EXNEX = {
    "structure": "exnex",
    "exchangeable_weight": 0.6,
    "priors": EXCHANGEABLE["priors"] | {"nonexchangeable": normal(-1, 1.2)},
}
POOLED = {"structure": "pooled", "priors": {"mu": normal(-1, 1)}}
INDEPENDENT = {"structure": "independent", "priors": {"nonexchangeable": normal(-1, 1.2)}}


def plan(sizes, scenario, model=EXCHANGEABLE, endpoint="binomial", simulation=None, **sections):
    """The model is called `m`, and the scenario `s`."""
    content = {
        "endpoint": {"type": endpoint},
        "models": {"m": model},
        "decision": {"threshold": 0.2, "probability": 0.8},
        "simulation": {"sizes": sizes, "scenarios": {"s": scenario}} | (simulation or {}),
    }
    return {key: value for key, value in (content | sections).items() if value is not None}


def design(*arguments, **options):
    plan_file = plan_from_mapping(plan(*arguments, **options))
    return Design.of(plan_file.plan, design_baskets(plan_file))


def simulated(design, jobs=1, **options):
    return simulate(design, partial(on_this_machine, jobs=jobs), **options).results


def by_run(design, outcome, engine="quadrature"):
    baskets = replace(design.baskets, outcome=np.array(outcome, dtype=float))
    results = analyse(with_engine(design.plan, engine), baskets).results
    assert not results.failures
    return results.models


def within_error(record, name, expected, errors=4):
    return abs(getattr(record, name) - expected) <= errors * record.mcse[name]
