"""The held-out checks of a model's folds: predict first, and only then look at the outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from loboo_stan.checks.basket import Checked, check_basket
from loboo_stan.checks.evaluation import evaluate, joint_score
from loboo_stan.checks.exchangeable_part import against_exchangeable_part
from loboo_stan.checks.testable import with_sides
from loboo_stan.endpoints.conjugate_priors import Conjugate
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.partitions import Group, Partition
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.model.terms import unseen_levels
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.estimates import Estimate, total
from loboo_stan.plan.schema import Checks
from loboo_stan.predictions.prediction import predict, predict_at
from loboo_stan.predictions.predictive import place
from loboo_stan.records.held_out import ExchangeableCheck
from loboo_stan.results.borrowed import with_borrowed

Rows = tuple[int, ...]


@dataclass(frozen=True)
class CheckedFold:
    path: str
    joint: Estimate
    baskets: dict[int, Checked]
    """By row of the data."""
    exchangeable_part: dict[int, ExchangeableCheck] = field(default_factory=dict)
    unlike_full_fit: bool = False
    """A program's prediction does not follow from the model that it fits."""


def score_fold(variant: Variant, group: Group, fold: Posterior, full: Posterior) -> CheckedFold:
    """With its joint score alone."""
    joint = joint_score(full, fold, variant.everything.take(group.rows))
    return CheckedFold(variant.path(group), joint + Estimate(variant.log_share(group.rows)), {})


def check_fold(
    variant: Variant,
    group: Group,
    fold: Posterior,
    full: Posterior,
    checks: Checks,
    conjugate: Conjugate | None,
) -> CheckedFold:
    """With a `conjugate`, also what each basket borrows."""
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
        own = check_basket(
            *facts, path, predictions[j], evaluations[j], checks.tail, unseen, rank, followed
        )
        record = with_sides(own.record, variant.model.endpoint)
        if conjugate is not None:
            record = with_borrowed(record, fold, j, conjugate)
        checked[row] = replace(own, record=record)
    if observed.informative.sum() == 1:  # one number, so it is printed one way
        joint = total(each.log_score for each in evaluations)
    return CheckedFold(path, joint, checked, _exchangeable_part(variant, group, fold, checks))


def _exchangeable_part(
    variant: Variant, group: Group, fold: Posterior, checks: Checks
) -> dict[int, ExchangeableCheck]:
    found = {}
    if variant.stated.structure == "exnex" and group in variant.partitions.headline:
        for row, planned in zip(group.rows, fold.fold.held_out.size.tolist(), strict=True):
            basket = variant.everything.take([row])
            if basket.informative[0]:
                growth = float(basket.known.size[0]) / planned if planned else 1.0
                given = variant.labels[row], basket, variant.looks(row), checks
                found[row] = against_exchangeable_part(fold.resolving(growth), *given)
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


def exchangeable_parts(folds: Mapping[Rows, CheckedFold]) -> list[ExchangeableCheck]:
    by_row = {row: each for fold in folds.values() for row, each in fold.exchangeable_part.items()}
    return [by_row[row] for row in sorted(by_row)]
