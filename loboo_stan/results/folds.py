"""The held-out checks of a model's folds: predict first, and only then look at the outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from loboo_stan.checks.basket import Checked, check_basket
from loboo_stan.checks.evaluation import evaluate, joint_score
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.partitions import Group, Partition
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.model.terms import unseen_levels
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.estimates import Estimate, total
from loboo_stan.plan.schema import Checks
from loboo_stan.predictions.prediction import predict, predict_at
from loboo_stan.predictions.predictive import place

Rows = tuple[int, ...]


@dataclass(frozen=True)
class CheckedFold:
    path: str
    joint: Estimate
    baskets: dict[int, Checked]
    """By row of the data."""


def score_fold(variant: Variant, group: Group, fold: Posterior, full: Posterior) -> CheckedFold:
    """With its joint score alone."""
    joint = joint_score(full, fold, variant.everything.take(group.rows))
    return CheckedFold(variant.path(group), joint + Estimate(variant.log_share(group.rows)), {})


def check_fold(
    variant: Variant, group: Group, fold: Posterior, full: Posterior, checks: Checks
) -> CheckedFold:
    courses = [variant.courses[row] if variant.courses else None for row in group.rows]
    planned = [WithLooks.of(c.planned) if c and c.planned else None for c in courses]
    fold, predictions = predict(fold, checks.interval, planned)

    observed, path = variant.everything.take(group.rows), variant.path(group)
    looks = [variant.looks(row) for row in group.rows]
    for j, (course, size) in enumerate(zip(courses, observed.known.size.tolist(), strict=True)):
        if course and course.planned:
            foreseen = course.looks == course.planned
        else:
            foreseen = size == fold.fold.held_out.size[j]
        if not foreseen:
            predictions[j] = predict_at(fold, checks.interval, j, size, looks[j])
    joint = score_fold(variant, group, fold, full).joint
    medians = [each.distribution.median.place for each in predictions]
    evaluations = evaluate(fold, observed, joint, medians, looks)
    checked = {}
    for j, (row, course) in enumerate(zip(group.rows, courses, strict=True)):
        facts = variant.labels[row], float(observed.outcome[j]), float(observed.known.size[j])
        unseen = unseen_levels(variant.stated, variant.description, fold.fold, row)
        rank = place(observed.take([j]), looks[j])
        followed = course.record.followed_design if course else None
        checked[row] = check_basket(
            *facts, path, predictions[j], evaluations[j], checks.tail, unseen, rank, followed
        )
    if np.count_nonzero(observed.known.size) == 1:  # one number, so it is printed one way
        joint = total(each.log_score for each in evaluations)
    return CheckedFold(path, joint, checked)


def in_data_order(folds: Mapping[Rows, CheckedFold], partition: Partition) -> list[Checked]:
    """Without the baskets of any fold that failed."""
    by_row = {
        row: each
        for g in partition
        if g.rows in folds
        for row, each in folds[g.rows].baskets.items()
    }
    return [by_row[row] for row in sorted(by_row)]
