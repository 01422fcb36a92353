"""The sums that are kept of a chunk of trials, so that memory does not grow with their number."""

from dataclasses import dataclass, field

import numpy as np

from loboo_stan.checks import rules
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import Findings
from loboo_stan.simulation.trials import Trials

PROBLEMS_KEPT = 5
OUTCOMES_SHOWN = 20
TIED = 1e-6
"""Totals of log scores that differ by less than this are equal."""

Sums = dict[str, Floats | Ints | int]


@dataclass(frozen=True)
class Tally:
    """Of one model. A sum has one entry, or one for each basket."""

    sums: dict[str, list[float]] = field(default_factory=dict)
    largest_error: float = 0.0
    problems: list[str] = field(default_factory=list)

    def __add__(self, other: "Tally") -> "Tally":
        sums = {k: np.add(self.sums.get(k, 0.0), v).tolist() for k, v in other.sums.items()}
        problems = (self.problems + other.problems)[:PROBLEMS_KEPT]
        return Tally(sums, max(self.largest_error, other.largest_error), problems)

    def count(self, name: str) -> int:
        return round(self.sums[name][0])


def fitted(found: Findings) -> Bools:
    return ~np.isin(np.arange(len(found.table)), list(found.problems))


def tally(found: Findings, trials: Trials, first: int, sums: Sums) -> Tally:
    """`first` is the number of trials before these, and `sums` are added to those made here."""
    table, truth = found.table[fitted(found)], trials.truth[fitted(found)]
    miss, elpd = table["estimate"] - truth, table["log_score"].sum(axis=1)
    with np.errstate(over="ignore"):
        each = {
            "miss": miss,
            "miss_squared": miss**2,
            "miss_fourth": (miss**2) ** 2,
            "covered": table["covered"],
            "below": table["side"] < 0,
            "above": table["side"] > 0,
            "any_outside": table["side"].any(axis=1),
            "elpd": elpd,
            "elpd_squared": elpd**2,
            "borderline": table["borderline"].any(axis=1),
        }
        sums = sums | {name: values.sum(axis=0) for name, values in each.items()}
    sums |= {"fitted": len(table), "failed": len(found.problems)}
    problems = [
        f"trial {first + row + 1} (outcomes {_shown(trials.outcome[row])}): {problem}"
        for row, problem in sorted(found.problems.items())[:PROBLEMS_KEPT]
    ]
    error = max(table[name].max(initial=0.0) for name in ("chance_error", "p_lower_error"))
    return Tally({k: np.ravel(v).astype(float).tolist() for k, v in sums.items()}, error, problems)


def decisions(
    design: Design, found: Findings, trials: Trials, probability: float, prefix: str = ""
) -> Sums:
    null = design.is_null(trials.truth[fitted(found)])
    met = rules.is_met(found.table["chance"][fitted(found)], probability)
    return {
        "null": null.sum(axis=0),
        f"{prefix}met": met.sum(axis=0),
        f"{prefix}wrong": (met & null).sum(axis=0),
        f"{prefix}any_wrong": (met & null).any(axis=1).sum(),
    }


def best_models(found: dict[str, Findings]) -> dict[str, Sums]:
    """Over the trials that every model fitted."""
    compared = np.all([fitted(each) for each in found.values()], axis=0)
    elpd = np.array([each.table["log_score"][compared].sum(axis=1) for each in found.values()])
    best = elpd > elpd.max(axis=0) - TIED
    return {
        name: {"compared": compared.sum(), "best": share.sum(), "best_squared": share @ share}
        for name, share in zip(found, best / best.sum(axis=0), strict=True)
    }


def _shown(outcome: Floats) -> str:
    more = ", ..." if len(outcome) > OUTCOMES_SHOWN else ""
    return ", ".join(f"{y:.8g}" for y in outcome[:OUTCOMES_SHOWN]) + more
