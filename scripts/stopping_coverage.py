"""How often data from a model's own prior fall outside their held-out intervals under stopping
rules, beside how often the intervals claim that they will.

usage: stopping_coverage.py [--trials N]
"""

import argparse

import numpy as np
from timing import model

from loboo_stan.baskets import design_baskets
from loboo_stan.checks.rules import side
from loboo_stan.engines.quadrature.many_trials.fitting import TOLERANCE
from loboo_stan.engines.quadrature.many_trials.folds import FoldTable
from loboo_stan.engines.quadrature.many_trials.grid import SharedGrid
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.plan import plan_from_mapping
from loboo_stan.simulation import Design
from loboo_stan.simulation.fitting import course_of, in_model_terms
from loboo_stan.simulation.trials import Case, draw

AT_ONCE = 25_000
RULES = {
    "futility by count": {"futility": {"responders": 1}},
    "futility by probability": {"futility": {"probability": 0.2}},
    "futility and efficacy": {"futility": {"probability": 0.2}, "efficacy": {"probability": 0.99}},
}


def design_with(rules):
    plan_file = plan_from_mapping(
        {
            "endpoint": {"type": "binomial"},
            "baskets": list("ABCDEF"),
            "models": {"m": model("exchangeable")},
            "design": {"size": 20, "looks": [{"size": 10} | rules]},
            "decision": {"threshold": 0.15, "probability": 0.9},
            "simulation": {"scenarios": {"s": {"prior_of": "m"}}},
        }
    )
    return Design.of(plan_file.plan, design_baskets(plan_file))


def outside_and_claimed(design, start, stop):
    """By trial, as shares of its baskets."""
    trials = draw(design, Case("scenario", "s"), start, stop)
    data = in_model_terms(design, "m", trials, course_of(design, "m", trials, None))
    grid, found = SharedGrid(data, 1), np.zeros((2, *data.outcome.shape))
    wanted = [((j,), j) for j in range(data.outcome.shape[1])]
    for (_, j), fits in FoldTable(grid, data).predictions(wanted, data.size > 0).items():
        assert fits.error.max() < TOLERANCE
        for number in np.unique(data.ending[:, j]):
            (looks, rank), rows = data.endings[number], data.ending[:, j] == number
            given_effect = np.exp(WithLooks.of(looks).log_probabilities(grid.effects.theta))
            each = fits.masses[fits.which[rows]] @ given_effect
            outside = side(each.cumsum(axis=1) - each, each.cumsum(axis=1), 0.95, 0.0)[0] != 0
            found[:, rows, j] = outside[:, rank], (each * outside).sum(axis=1)
    return found.mean(axis=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000)
    count = parser.parse_args().trials
    for name, rules in RULES.items():
        design, starts = design_with(rules), range(0, count, AT_ONCE)
        parts = [outside_and_claimed(design, k, min(k + AT_ONCE, count)) for k in starts]
        outside, claimed = np.hstack(parts)
        error = (outside - claimed).std() / count**0.5
        print(f"{name}: outside {outside.mean():.4f} ± {error:.4f}, claimed {claimed.mean():.4f}")


if __name__ == "__main__":
    main()
