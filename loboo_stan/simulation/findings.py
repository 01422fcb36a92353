"""What one model makes of each basket of each trial, however the trial was fitted."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from loboo_stan.numerics.arrays import Floats
from loboo_stan.simulation.design import Design

Table = NDArray[np.void]
"""One row a trial and one column a basket, with the fields below."""
FIELDS = np.dtype(
    [
        ("chance", float),  # the posterior probability of beating the threshold
        ("estimate", float),  # the posterior mean of the mean outcome
        ("covered", bool),
        ("p_lower", float),
        ("side", np.int8),  # -1 below the held-out interval, 1 above it
        ("log_score", float),
        ("chance_error", float),
        ("p_lower_error", float),
        ("log_score_error", float),
        ("borderline", bool),  # numerical error could change the decision or the side
    ]
)


@dataclass(frozen=True)
class Findings:
    table: Table
    problems: dict[int, str] = field(default_factory=dict)
    """By row, why a trial has no numbers."""


@dataclass(frozen=True)
class Stored:
    """Findings as JSON holds them, with the outcomes that were fitted."""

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


@dataclass(frozen=True)
class Probabilities:
    """A shared grid's numbers, one row a trial and one column a basket."""

    below_threshold: Floats
    below_truth: Floats
    estimate: Floats
    p_lower: Floats
    log_score: Floats
    error: Floats

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> "Probabilities":
        return cls(*np.zeros((6, *shape)))

    def table(self, design: Design) -> Table:
        """By `run`'s rules: an end of an interval is the smallest value that reaches its level."""
        table, checked = np.zeros(self.error.shape, FIELDS), design.baskets.size > 0
        level, rule = (1 - design.plan.checks.interval) / 2, design.plan.decision
        p_below = self.p_lower - (np.exp(self.log_score) if design.endpoint.discrete else 0.0)
        margin = np.minimum(np.abs(self.p_lower - level), np.abs(p_below - (1 - level)))
        if rule is not None:
            below = np.clip(self.below_threshold, 0, 1)
            table["chance"] = 1 - below if design.higher_is_better else below
            margin = np.minimum(margin, np.abs(table["chance"] - rule.probability))
        table["estimate"] = np.where(checked, self.estimate, 0.0)
        table["covered"] = (self.below_truth >= level) & (self.below_truth <= 1 - level)
        table["p_lower"] = np.where(checked, np.clip(self.p_lower, 0, 1), 1.0)
        table["side"] = checked * ((p_below >= 1 - level).astype(int) - (self.p_lower < level))
        table["log_score"] = np.where(checked, self.log_score, 0.0)
        table["chance_error"] = table["p_lower_error"] = table["log_score_error"] = self.error
        table["borderline"] = margin < self.error
        return table
