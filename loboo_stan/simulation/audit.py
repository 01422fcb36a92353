"""Stan's refits of a scenario's first trials, beside what quadrature found in them."""

import numpy as np

from loboo_stan.checks.cross_check import MOST_ERRORS, SCORE_FLOOR
from loboo_stan.numerics.arrays import Floats
from loboo_stan.records.simulation import Audit
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import Stored, Table
from loboo_stan.simulation.tally import fitted

FLOORS = {"chance": 0.005, "p_lower": 0.005, "log_score": SCORE_FLOOR}
"""Differences that are allowed however small Stan takes its own error to be."""
_TIPS = ("look", "bound")


def audit(
    design: Design, scenario: str, model: str, quadrature: list[Stored], stan: list[Stored]
) -> Audit:
    """Each list holds the same trials, in order."""
    sides = [[part.findings() for part in side] for side in (quadrature, stan)]
    both = np.all([np.concatenate([fitted(part) for part in side]) for side in sides], axis=0)
    ours, theirs = (np.vstack([part.table for part in side])[both] for side in sides)
    # Each engine ran its own trial. Where error could tip a look, the two may rightly part ways.
    tipped = np.any(
        [t[f"uncertain_{what}"][:, 0] for t in (ours, theirs) for what in _TIPS], axis=0
    )
    apart = (ours["size"] != theirs["size"]) | (ours["efficacious"] != theirs["efficacious"])
    for name in FLOORS:
        apart |= _in_errors(ours, theirs, name) > MOST_ERRORS
    compared = ~(tipped & apart.any(axis=1))
    ours, theirs = ours[compared], theirs[compared]
    largest, ratio = {}, 0.0
    disagreements = int((ours["stopped_at"] != theirs["stopped_at"]).sum())
    for name in FLOORS:
        errors = _in_errors(ours, theirs, name)
        largest[name] = float(np.abs(ours[name] - theirs[name]).max(initial=0.0))
        ratio = max(ratio, float(errors.max(initial=0.0)))
        disagreements += int((errors > MOST_ERRORS).sum())
    return Audit(
        scenario=scenario,
        model=model,
        trials=len(ours),
        failed=int((~both).sum()),
        decision_probability=None if design.threshold is None else largest["chance"],
        p_lower=largest["p_lower"],
        log_score=largest["log_score"],
        standard_errors=ratio,
        disagreements=disagreements,
    )


def _in_errors(ours: Table, theirs: Table, name: str) -> Floats:
    error = np.hypot(ours[f"{name}_error"], theirs[f"{name}_error"])
    return np.abs(ours[name] - theirs[name]) / np.maximum(error, FLOORS[name] / MOST_ERRORS)
