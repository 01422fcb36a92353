"""What one model makes of each basket of each trial, however the trial was fitted."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from loboo_stan.checks import rules
from loboo_stan.conduct.course import TrialCourses
from loboo_stan.engines.quadrature.many_trials.trials import Probabilities
from loboo_stan.numerics.arrays import Floats
from loboo_stan.simulation.design import Design

Table = NDArray[np.void]
"""One row a trial and one column a basket, with the fields below."""
FIELDS = np.dtype(
    [
        ("outcome", float),  # at the basket's end, like its size
        ("size", float),
        ("stopped_at", np.int8),  # the look, from 0, or -1
        ("efficacious", bool),
        ("chance", float),  # the posterior probability of beating the threshold
        ("estimate", float),  # the posterior mean of the mean outcome, or of a ratio's log
        ("covered", bool),
        ("p_lower", float),
        ("side", np.int8),  # -1 below the held-out interval, 1 above it
        ("testable_below", bool),  # some possible outcome lay below it
        ("testable_above", bool),
        ("log_score", float),
        ("chance_error", float),
        ("p_lower_error", float),
        ("log_score_error", float),
        ("borderline", bool),  # numerical error could change a stop, the decision or the side
        ("uncertain_look", bool),  # it could change whether any of the trial's baskets stopped
        ("uncertain_bound", bool),  # or a count at which one would have
        ("uncertain_side", bool),
        ("uncertain_testable", bool),
        ("uncertain_coverage", bool),
    ]
)


@dataclass(frozen=True)
class Findings:
    table: Table
    problems: dict[int, str] = field(default_factory=dict)
    """By row, why a trial has no numbers."""


@dataclass(frozen=True)
class Stored:
    """Findings as JSON holds them, with the outcomes of the baskets had none been stopped."""

    outcomes: list[list[float]]
    values: dict[str, list[list[float]]]
    problems: dict[int, str]

    @classmethod
    def of(cls, outcomes: Floats, found: Findings) -> "Stored":
        count = len(outcomes)
        values = {n: found.table[n][:count].astype(float).tolist() for n in FIELDS.names or ()}
        return cls(
            outcomes.tolist(), values, {k: p for k, p in found.problems.items() if k < count}
        )

    def findings(self) -> Findings:
        table = np.zeros(np.shape(self.outcomes), FIELDS)
        for name in FIELDS.names or ():
            table[name] = self.values[name]
        return Findings(table, self.problems)


def findings(
    design: Design, model: str, found: Probabilities, course: TrialCourses, problems: dict[int, str]
) -> Findings:
    """By the same rules as in `run`."""
    table, checked = np.zeros(found.error.shape, FIELDS), course.size > 0
    interval, rule = design.plan.checks.interval, design.variants[model].final_rule
    p_below = found.p_lower - (np.exp(found.log_score) if design.endpoint.discrete else 0.0)
    side, table["uncertain_side"] = rules.side(p_below, found.p_lower, interval, found.error)
    if rule is not None and rule.threshold is not None:
        table["chance"] = rules.chance_of_beating(found.below_threshold, rule.better)
    if rule is not None and rule.cut_off is not None:
        near = rules.could_cross(table["chance"], rule.cut_off, found.error)
        table["borderline"] |= near & ~course.stopped
    table["uncertain_look"] = course.uncertain[:, None]
    table["uncertain_bound"] = course.uncertain_bound[:, None]
    table["borderline"] |= (
        table["uncertain_look"] | table["uncertain_bound"] | table["uncertain_side"]
    )
    table["estimate"] = np.where(checked, found.estimate, 0.0)
    missed, table["uncertain_coverage"] = rules.side(
        found.below_truth, found.below_truth, interval, found.error
    )
    table["covered"] = missed == 0
    table["p_lower"] = np.where(checked, np.clip(found.p_lower, 0, 1), 1.0)
    table["side"] = checked * side
    lowest, near_low = rules.side(0 * found.error, found.p_lowest, interval, found.error)
    highest, near_high = rules.side(1 - found.p_highest, 1 + 0 * found.error, interval, found.error)
    table["testable_below"], table["testable_above"] = (
        checked & (lowest < 0),
        checked & (highest > 0),
    )
    table["uncertain_testable"] = near_low | near_high
    table["log_score"] = np.where(checked, found.log_score, 0.0)
    table["p_lower_error"] = table["log_score_error"] = found.error
    table["chance_error"] = np.maximum(found.error, course.error[:, None])
    problems = problems | course.problems
    table[list(problems)] = np.zeros((), FIELDS)
    for name in ("outcome", "size", "stopped_at", "efficacious"):
        table[name] = getattr(course, name)
    return Findings(table, problems)
