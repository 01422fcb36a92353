"""The sums that are kept of a chunk of trials, so that memory does not grow with their number."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from loboo_stan.checks.rules import could_cross
from loboo_stan.conduct.arrivals import Arrivals
from loboo_stan.model.design import FinalRule
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import Findings, Table
from loboo_stan.simulation.trials import Trials

PROBLEMS_KEPT = 5
OUTCOMES_SHOWN = 20
TIED = 1e-6
"""Totals of log scores that differ by less than this are equal."""

Sums = dict[str, Floats | Ints | float]
Terms = Iterator[tuple[str, ArrayLike]]
"""What is summed, by name: one row a trial."""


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


def tally(design: Design, found: Findings, trials: Trials, first: int, sums: Sums) -> Tally:
    """`first` is the number of trials before these, and `sums` are added to those made here."""
    kept = fitted(found)
    table, truth = found.table[kept], trials.truth[kept]
    if design.endpoint.log_axis:
        truth = design.endpoint.on_error_scale(trials.eta[kept])
    with np.errstate(over="ignore", invalid="ignore"):
        sums = sums | _summed(trials, kept, _estimates(table, truth))
        if trials.patients is not None:
            sums |= _summed(trials, kept, _stops(design, table, truth))
    if isinstance(trials.patients, Arrivals):
        duration = trials.patients.duration(found.table["size"], found.table["stopped_at"] >= 0)
        sums |= _summed(trials, kept, _with_square("duration", duration[kept]))
    borderline = table["borderline"].any(axis=1).sum()
    sums |= {"fitted": len(table), "failed": len(found.problems), "borderline": borderline}
    problems = [
        f"trial {first + row + 1} (outcomes {_shown(found.table['outcome'][row])}): {problem}"
        for row, problem in sorted(found.problems.items())[:PROBLEMS_KEPT]
    ]
    error = max(table[name].max(initial=0.0) for name in ("chance_error", "p_lower_error"))
    return Tally({k: np.ravel(v).astype(float).tolist() for k, v in sums.items()}, error, problems)


def _summed(trials: Trials, kept: Bools, terms: Terms, prefix: str = "") -> Sums:
    weight = trials.weights[kept]
    return {
        prefix + name: np.einsum("t,t...->...", weight, np.asarray(each)) for name, each in terms
    }


def _with_square(name: str, values: Floats) -> Terms:
    yield name, values
    yield f"{name}_squared", values**2


def _estimates(table: Table, truth: Floats) -> Terms:
    seen = table["size"] > 0
    miss = (table["estimate"] - truth) * seen
    yield from {"weight": np.ones(len(table)), "with_patients": seen}.items()
    yield from _with_square("miss", miss)
    yield from _with_square("square", miss**2)
    yield "covered", table["covered"]
    yield from {"below": table["side"] < 0, "above": table["side"] > 0}.items()
    yield from {"outside": table["side"] != 0, "any_outside": table["side"].any(axis=1)}.items()
    yield from ((name, table[name]) for name in ("testable_below", "testable_above"))
    yield from _with_square("elpd", table["log_score"].sum(axis=1))
    uncertain_look = table["uncertain_look"]
    yield "uncertain_look", uncertain_look[:, 0]
    uncertain_check = table["uncertain_bound"] | uncertain_look
    yield "uncertain_score", uncertain_check[:, 0]
    yield "uncertain_side", (table["uncertain_side"] | uncertain_check).any(axis=1)
    yield "uncertain_testable", table["uncertain_testable"] | uncertain_check
    yield "uncertain_coverage", (table["uncertain_coverage"] | uncertain_look).any(axis=1)


def _stops(design: Design, table: Table, truth: Floats) -> Terms:
    size, look, efficacious = table["size"], table["stopped_at"], table["efficacious"]
    yield from _with_square("size", size)
    yield from _with_square("total_size", size.sum(axis=1))
    yield "closed", (look < 0) & (size != design.baskets.size)
    if design.rules is None:
        return
    for cause, so in (("futility", (look >= 0) & ~efficacious), ("efficacy", efficacious)):
        yield cause, so
        yield from ((f"{cause}_{k}", so & (look == k)) for k in range(len(design.rules.looks)))
    for name, so in (("stopped", look >= 0), ("not_stopped", look < 0)):
        yield from {name: so, f"covered_{name}": table["covered"] & so}.items()
        yield f"with_patients_{name}", (seen := so & (size > 0))
        yield from _with_square(f"miss_{name}", (table["estimate"] - truth) * seen)


def decisions(
    design: Design, found: Findings, trials: Trials, rule: FinalRule, prefix: str = ""
) -> Sums:
    kept = fitted(found)
    table, null = found.table[kept], design.is_null(trials.truth[kept])
    stopped = table["stopped_at"] >= 0
    met = np.where(stopped, table["efficacious"], rule.is_met(table["outcome"], table["chance"]))
    uncertain = table["uncertain_look"]
    if rule.cut_off is not None:
        near = could_cross(table["chance"], rule.cut_off, table["chance_error"])
        uncertain = uncertain | (near & ~stopped)

    def terms() -> Terms:
        yield from {"met": met, "uncertain_met": uncertain.any(axis=1)}.items()
        if rule.threshold is None:  # then no basket is null, and none is active
            return
        wrong, right = met & null, met & ~null
        yield from {"null": null, "wrong": wrong, "any_wrong": wrong.any(axis=1)}.items()
        yield from {"active": ~null, "right": right, "any_right": right.any(axis=1)}.items()
        yield from _with_square("correct", (met != null).sum(axis=1, dtype=float))
        yield from _with_square("false_share", wrong.sum(axis=1) / np.maximum(met.sum(axis=1), 1))

    return _summed(trials, kept, terms(), prefix)


def best_models(found: dict[str, Findings], trials: Trials) -> dict[str, Sums]:
    """Over the trials that every model fitted."""
    compared = np.all([fitted(each) for each in found.values()], axis=0)
    elpd = np.array([each.table["log_score"][compared].sum(axis=1) for each in found.values()])
    error = np.array([e.table["log_score_error"][compared].sum(axis=1) for e in found.values()])
    best = elpd > elpd.max(axis=0) - TIED
    rivals = could_cross(elpd, elpd.max(axis=0), error + error.max(axis=0))
    common = {"compared": np.ones(compared.sum()), "uncertain_best": (rivals & ~best).any(axis=0)}
    return {
        name: _summed(trials, compared, iter([*common.items(), *_with_square("best", share)]))
        for name, share in zip(found, best / best.sum(axis=0), strict=True)
    }


def _shown(outcome: Floats) -> str:
    more = ", ..." if len(outcome) > OUTCOMES_SHOWN else ""
    return ", ".join(f"{y:.8g}" for y in outcome[:OUTCOMES_SHOWN]) + more
