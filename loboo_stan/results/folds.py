"""The held-out checks of a model's folds: predict first, and only then look at the outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from loboo_stan.baskets import Baskets
from loboo_stan.checks.basket import Checked, check_basket
from loboo_stan.checks.evaluation import evaluate
from loboo_stan.checks.joint import joint_scores
from loboo_stan.fits.fit import Fit
from loboo_stan.folds.masking import unseen_levels
from loboo_stan.folds.partitions import Group, Partition
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.plan.schema import Checks
from loboo_stan.predictions.prediction import Prediction, predict
from loboo_stan.results.variants import Variant

Rows = tuple[int, ...]


@dataclass(frozen=True)
class Predicted:
    group: Group
    fit: Fit
    predictions: list[Prediction]

    @classmethod
    def of(cls, group: Group, fit: Fit, checks: Checks) -> "Predicted":
        held_out = fit.fold.held_out
        return cls(
            group,
            fit,
            [predict(fit, held_out.take([j]), checks.interval) for j in range(len(held_out))],
        )


@dataclass(frozen=True)
class CheckedFold:
    fit: Fit
    path: str
    joint: Estimate
    baskets: dict[int, Checked]
    """By row of the data."""


def check_folds(
    variant: Variant, baskets: Baskets, checks: Checks, full: Fit, predicted: Sequence[Predicted]
) -> dict[Rows, CheckedFold]:
    unmasked = [(each.fit, variant.everything.take(each.group.rows)) for each in predicted]
    found = {}
    for each, (fit, observed), joint in zip(
        predicted, unmasked, joint_scores(full, unmasked), strict=True
    ):
        path, checked = variant.path(each.group), {}
        medians = [prediction.distribution.median.value for prediction in each.predictions]
        evaluations = evaluate(fit, observed, joint, medians) if medians else []
        for row, prediction, evaluation in zip(
            each.group.rows, each.predictions, evaluations, strict=False
        ):
            facts = baskets.labels[row], float(baskets.outcome[row]), float(baskets.size[row])
            unseen = unseen_levels(variant.model, baskets, fit.fold, row)
            checked[row] = check_basket(*facts, path, prediction, evaluation, checks.tail, unseen)
        score = joint.log_score if observed.known.size.any() else Estimate(0.0)
        found[each.group.rows] = CheckedFold(fit, path, score, checked)
    return found


def in_data_order(folds: Mapping[Rows, CheckedFold], partition: Partition) -> list[Checked]:
    """Without the baskets of any fold that failed."""
    by_row = {
        row: each
        for g in partition
        if g.rows in folds
        for row, each in folds[g.rows].baskets.items()
    }
    return [by_row[row] for row in sorted(by_row)]
