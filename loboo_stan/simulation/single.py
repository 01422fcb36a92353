"""Trials fitted one at a time, by the very code that `run` uses."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats
from loboo_stan.records.analysis import ModelResults
from loboo_stan.results.fitting import Fitter, sampling
from loboo_stan.results.model import Assessment, first_groups
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import FIELDS, Findings, Table
from loboo_stan.simulation.trials import Trials

_SIDES = {"below": -1, "inside": 0, "above": 1}
_FIT_PATH = re.compile(r" \(fits/\S+\)")
"""A simulation keeps no folder for each fit."""


def fit_singly(design: Design, model: str, trials: Trials, engine: str) -> Findings:
    """Trials with the same outcomes share their fits."""
    found = Findings(np.zeros(trials.outcome.shape, FIELDS))
    distinct, twin = np.unique(trials.outcome, axis=0, return_inverse=True)
    with _fitters(design, engine) as new_fitter:
        for number, outcome in enumerate(distinct):
            rows = np.flatnonzero(twin.ravel() == number)
            problems = [
                f"its outcomes cannot be analysed ({problem.rstrip('.')})"
                for y, size in zip(outcome, design.baskets.size, strict=True)
                for _, problem, _ in design.endpoint.row_faults(y, size)
            ]
            if not problems:
                record = _assess(design, model, outcome, new_fitter())
                if not (problems := record.failures):
                    found.table[rows] = _table(record, trials.truth[rows])
            if problems:
                found.problems.update(dict.fromkeys(rows.tolist(), _FIT_PATH.sub("", problems[0])))
    return found


@contextmanager
def _fitters(design: Design, engine: str) -> Iterator[Callable[[], Fitter]]:
    if engine == "quadrature":
        yield partial(Fitter, design.plan.computation)
        return
    from loboo_stan.toolchain import compiled

    with sampling(compiled(design.plan.endpoint.type), 1) as stan:
        yield partial(Fitter, design.plan.computation, stan)


def _assess(design: Design, model: str, outcome: Floats, fitter: Fitter) -> ModelResults:
    holdout = design.plan.holdout.model_copy(update={"method": "exact"})
    plan, variant = design.plan.model_copy(update={"holdout": holdout}), design.variants[model]
    variant = replace(variant, everything=Observed(variant.everything.known, outcome))
    pending = fitter.start(variant, first_groups(plan, variant))
    baskets = replace(design.baskets, outcome=outcome)
    return Assessment(plan, baskets, variant, fitter, pending, in_sample=False).assess().record


def _table(record: ModelResults, truth: Floats) -> Table:
    table, fit = np.zeros(truth.shape, FIELDS), record.full_fit
    assert fit is not None  # there was no failure
    for j, (check, effect) in enumerate(zip(record.baskets, fit.effects, strict=True)):
        column = table[:, j]
        column["estimate"] = effect.mean if check.checked else 0.0
        column["covered"] = (effect.lower <= truth[:, j]) & (truth[:, j] <= effect.upper)
        column["side"] = _SIDES[check.position]
        for name in ("p_lower", "log_score"):
            column[name], column[f"{name}_error"] = getattr(check, name), check.mcse[name]
        ends = (check.lower_uncertain, check.lower), (check.upper_uncertain, check.upper)
        counted = check.distribution is not None
        column["borderline"] = any(
            uncertain and (not counted or abs(check.observed - end) <= 1) for uncertain, end in ends
        )
    for j, decision in enumerate(fit.decisions):
        column = table[:, j]
        column["chance"] = decision.probability
        column["chance_error"] = decision.mcse["probability"]
        column["borderline"] |= decision.uncertain
    return table
