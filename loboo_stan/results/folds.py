"""The held-out checks of a model's folds: predict first, and only then look at the outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from loboo_stan.checks.basket import Checked, check_basket
from loboo_stan.checks.evaluation import evaluate, joint_score
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.partitions import Group, Partition
from loboo_stan.model.terms import unseen_levels
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.estimates import Estimate, total
from loboo_stan.plan.schema import Checks
from loboo_stan.predictions.prediction import predict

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
    return CheckedFold(variant.path(group), joint, {})


def check_fold(
    variant: Variant, group: Group, fold: Posterior, full: Posterior, checks: Checks
) -> CheckedFold:
    fold, predictions = predict(fold, checks.interval)
    observed, path = variant.everything.take(group.rows), variant.path(group)
    joint = joint_score(full, fold, observed)
    evaluations = evaluate(
        fold, observed, joint, [p.distribution.median.value for p in predictions]
    )
    checked = {}
    for j, row in enumerate(group.rows):
        facts = variant.labels[row], float(observed.outcome[j]), float(observed.known.size[j])
        unseen = unseen_levels(variant.stated, variant.description, fold.fold, row)
        checked[row] = check_basket(
            *facts, path, predictions[j], evaluations[j], checks.tail, unseen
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
