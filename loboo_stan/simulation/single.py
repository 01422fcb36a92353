"""Trials fitted one at a time, by the very code that `run` uses."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from loboo_stan.engines.choice import EngineOf, sampling
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.engines.quadrature.many_trials.trials import ManyTrials, Probabilities
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Ints
from loboo_stan.plan import Plan
from loboo_stan.results.model import Assessed, Assessment

_FIT_PATH = re.compile(r" \(fits/\S+\)")
"""A simulation keeps no folder for each fit."""


def fit_singly(plan: Plan, trials: ManyTrials, engine: str) -> tuple[Probabilities, dict[int, str]]:
    """Also returns, by row, why a trial has no numbers. Equal outcomes share their fits."""
    found = Probabilities.blank(trials.outcome.shape)
    failed: dict[int, str] = {}
    plan = plan.model_copy(update={"holdout": plan.holdout.model_copy(update={"method": "exact"})})
    known, endpoint = trials.variant.everything.known, trials.variant.model.endpoint
    distinct, twin = np.unique(trials.outcome, axis=0, return_inverse=True)
    with _engines(plan, engine) as engine_of:
        for number, outcome in enumerate(distinct):
            rows = np.flatnonzero(twin.ravel() == number)
            problems = [
                f"its outcomes cannot be analysed ({problem.rstrip('.')})"
                for y, size in zip(outcome, known.size, strict=True)
                for _, problem, _ in endpoint.row_faults(y, size)
            ]
            if not problems:
                variant = replace(trials.variant, everything=Observed(known, outcome))
                assessed = Assessment(plan, engine_of(variant)).assess(with_in_sample=False)
                if not (problems := assessed.record.failures):
                    _fill(found, rows, assessed, trials)
            if problems:
                failed |= dict.fromkeys(rows.tolist(), _FIT_PATH.sub("", problems[0]))
    return found, failed


@contextmanager
def _engines(plan: Plan, engine: str) -> Iterator[EngineOf]:
    if engine == "quadrature":
        yield QuadratureEngine
        return
    from loboo_stan.toolchain import compiled

    with sampling(compiled(plan.endpoint.type), plan.computation, 1) as engine_of:
        yield engine_of


def _fill(found: Probabilities, rows: Ints, assessed: Assessed, trials: ManyTrials) -> None:
    record = assessed.record
    assert record.full_fit is not None  # there was no failure
    for j, (check, theta) in enumerate(zip(record.baskets, assessed.thetas, strict=True)):
        found.estimate[rows, j] = record.full_fit.effects[j].mean if check.checked else 0.0
        found.below_truth[rows, j] = theta.cdf(trials.true_theta[rows, j])[0]
        found.p_lower[rows, j], found.log_score[rows, j] = check.p_lower, check.log_score
        found.error[rows, j] = max(check.mcse["p_lower"], check.mcse["log_score"])
        if trials.threshold is not None:
            found.below_threshold[rows, j], error = theta.cdf(trials.threshold[[j]])
            found.error[rows, j] = np.maximum(found.error[rows, j], error)
