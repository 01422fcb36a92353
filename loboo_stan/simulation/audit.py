"""Stan's refits of a scenario's first trials, beside what quadrature found in them."""

import numpy as np

from loboo_stan.checks.cross_check import MOST_ERRORS, SCORE_FLOOR
from loboo_stan.records.simulation import Audit
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import Stored
from loboo_stan.simulation.tally import fitted

FLOORS = {"chance": 0.005, "p_lower": 0.005, "log_score": SCORE_FLOOR}
"""Differences that are allowed however small Stan takes its own error to be."""


def audit(
    design: Design, scenario: str, model: str, quadrature: list[Stored], stan: list[Stored]
) -> Audit:
    """Each list holds the same trials, in order."""
    sides = [[part.findings() for part in side] for side in (quadrature, stan)]
    both = np.all([np.concatenate([fitted(part) for part in side]) for side in sides], axis=0)
    ours, theirs = (np.vstack([part.table for part in side])[both] for side in sides)
    largest, ratio, disagreements = {}, 0.0, 0
    for name, floor in FLOORS.items():
        gap = np.abs(ours[name] - theirs[name])
        error = np.hypot(ours[f"{name}_error"], theirs[f"{name}_error"])
        errors = gap / np.maximum(error, floor / MOST_ERRORS)
        largest[name] = float(gap.max(initial=0.0))
        ratio = max(ratio, float(errors.max(initial=0.0)))
        disagreements += int((errors > MOST_ERRORS).sum())
    return Audit(
        scenario=scenario,
        model=model,
        trials=int(both.sum()),
        failed=int((~both).sum()),
        decision_probability=None if design.plan.decision is None else largest["chance"],
        p_lower=largest["p_lower"],
        log_score=largest["log_score"],
        standard_errors=ratio,
        disagreements=disagreements,
    )
