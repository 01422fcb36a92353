"""Trials fitted one at a time, by the very code that `run` uses."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from loboo_stan.conduct.judging import unanalysable
from loboo_stan.engines.choice import EngineOf, sampling
from loboo_stan.engines.quadrature.many_trials.trials import ManyTrials, Probabilities
from loboo_stan.model.course import Course
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Ints
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.records.stopping import BasketCourse
from loboo_stan.results.model import Assessed, Assessment

FIT_PATH = re.compile(r" \(fits/\S+\)")
"""No folder is kept for each of many trials' fits."""


def fit_singly(
    plan: Plan, trials: ManyTrials, engine_of: EngineOf
) -> tuple[Probabilities, dict[int, str]]:
    """Also returns, by row, why a trial has no numbers. Equal outcomes share their fits."""
    found = Probabilities.blank(trials.outcome.shape)
    failed: dict[int, str] = {}
    plan = plan.model_copy(update={"holdout": plan.holdout.model_copy(update={"method": "exact"})})
    for rows in trials.distinct(trials.ending):
        variant = _under_its_looks(trials, rows[0])
        if not (problems := unanalysable(variant)):
            assessed = Assessment(plan, engine_of(variant)).assess(with_in_sample=False)
            if not (problems := assessed.record.failures):
                _fill(found, rows, assessed, trials)
        if problems:
            failed |= dict.fromkeys(rows.tolist(), FIT_PATH.sub("", problems[0]))
    return found, failed


@contextmanager
def stan_engines(plan: Plan) -> Iterator[EngineOf]:
    from loboo_stan.toolchain import compiled

    with sampling(compiled(endpoint_of(plan).program), plan.computation, 1) as engine_of:
        yield engine_of


def _under_its_looks(trials: ManyTrials, trial: int) -> Variant:
    """Only the looks of each course are of use here: the trial's own course gives its stops."""
    variant, courses = trials.alone(trial), []
    if not trials.endings:
        return variant
    for label, ending in zip(variant.labels, trials.ending[trial].tolist(), strict=True):
        looks = None if ending < 0 else trials.endings[ending][0]
        courses.append(
            Course(BasketCourse(label, True, None, None, "design", None, []), looks, looks)
        )
    return replace(variant, courses=tuple(courses))


def _fill(found: Probabilities, rows: Ints, assessed: Assessed, trials: ManyTrials) -> None:
    record, endpoint, offset = (
        assessed.record,
        trials.endpoint,
        trials.variant.everything.known.offset,
    )
    assert record.full_fit is not None  # there was no failure
    for j, (check, theta) in enumerate(zip(record.baskets, assessed.thetas, strict=True)):
        if (
            check.checked and endpoint.log_axis
        ):  # a mean that does not exist gives way to the median
            summary = record.full_fit.theta[j]
            effect = summary.median if summary.mean is None else summary.mean
            found.estimate[rows, j] = endpoint.on_error_scale(offset[j] + effect)
        elif check.checked:
            found.estimate[rows, j] = record.full_fit.effects[j].mean
        found.below_truth[rows, j] = theta.cdf(trials.true_theta[rows, j])[0]
        found.p_lower[rows, j], found.log_score[rows, j] = check.p_lower, check.log_score
        # All that matters of these two is whether they keep the extreme outcome in the interval.
        found.p_lowest[rows, j] = not check.testable_below
        found.p_highest[rows, j] = not check.testable_above
        found.error[rows, j] = max(check.mcse["p_lower"], check.mcse["log_score"])
        if trials.threshold is not None:
            found.below_threshold[rows, j], error = theta.cdf(trials.threshold[[j]])
            found.error[rows, j] = np.maximum(found.error[rows, j], error)
