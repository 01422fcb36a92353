"""Records of the other ways of checking: groups, K-fold, PSIS, and all side by side."""

from collections.abc import Mapping

from loboo_stan.checks.basket import as_approach
from loboo_stan.checks.psis import Smoothed
from loboo_stan.folds.partitions import Group
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.estimates import Estimate, errors, mean_and_sd, total, value_of
from loboo_stan.records.held_out import (
    ApproachCheck,
    Approaches,
    GroupScore,
    KFoldSpread,
    Partition,
    PsisScore,
)
from loboo_stan.results.folds import CheckedFold, Rows, in_data_order


def group_scores(variant: Variant, folds: Mapping[Rows, CheckedFold]) -> list[GroupScore]:
    found = []
    for group in variant.partitions.headline:
        fold, labels = folds[group.rows], [variant.labels[row] for row in group.rows]
        found.append(
            GroupScore(
                group.name, labels, fold.path, fold.joint.value, errors(log_score=fold.joint)
            )
        )
    return found


def kfold_spread(variant: Variant, folds: Mapping[Rows, CheckedFold]) -> KFoldSpread | None:
    found, totals = [], []
    for partition in variant.partitions.kfold:
        elpd = total(each.log_score for each in in_data_order(folds, partition))
        joint = total(folds[group.rows].joint for group in partition)
        members = [[variant.labels[row] for row in group.rows] for group in partition]
        found.append(
            Partition(members, elpd.value, joint.value, errors(elpd=elpd, joint_elpd=joint))
        )
        totals.append(elpd)
    if not totals:
        return None
    mean, sd = mean_and_sd(totals)
    return KFoldSpread(found, mean.value, value_of(sd), errors(mean=mean, sd=sd))


def approaches(
    variant: Variant, folds: Mapping[Rows, CheckedFold], replicated: list[ApproachCheck]
) -> list[Approaches]:
    partitions = variant.partitions
    held_out, *kfold = (
        [as_approach(each.record) for each in in_data_order(folds, partition)]
        for partition in (partitions.held_out, *partitions.kfold[:1])
    )
    return [
        Approaches(label, held_out[j], replicated[j], None, kfold[0][j] if kfold else None)
        for j, label in enumerate(variant.labels)
    ]


def best_score(smoothed: Smoothed, refitted: CheckedFold | None) -> Estimate:
    score = smoothed.log_score if refitted is None else refitted.joint
    assert score is not None  # an undefined score is refitted
    return score


def psis_record(group: Group, smoothed: Smoothed, refitted: CheckedFold | None) -> PsisScore:
    refit = None if refitted is None else refitted.joint
    return PsisScore(
        fold=group.name,
        psis=value_of(smoothed.log_score),
        pareto_k=smoothed.pareto_k,
        reliable=smoothed.reliable,
        refit=value_of(refit),
        source="approximated" if refit is None else "refitted",
        mcse=errors(psis=smoothed.log_score, refit=refit),
    )
