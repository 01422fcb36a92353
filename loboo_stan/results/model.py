"""All the results of one model."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.checks import in_sample
from loboo_stan.checks.basket import as_approach, coverage
from loboo_stan.checks.psis import Smoothed, smoothed_score
from loboo_stan.fits.fit import Attempt, Fit
from loboo_stan.fits.quadrature.lattice import TooLargeError
from loboo_stan.folds.partitions import Group
from loboo_stan.numerics.estimates import Estimate, errors, total, value_of
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.plan import Plan
from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.held_out import (
    ApproachCheck,
    Approaches,
    GroupScore,
    KFoldSpread,
    Partition,
    PsisScore,
)
from loboo_stan.results.fitting import Fitter, Pending
from loboo_stan.results.folds import CheckedFold, Predicted, Rows, check_folds, in_data_order
from loboo_stan.results.posterior import full_fit
from loboo_stan.results.variants import FULL, Variant


@dataclass(frozen=True)
class Assessed:
    """A model's record, and what comparisons between models are made from."""

    record: ModelResults
    pointwise: dict[str, Estimate] = field(default_factory=dict)
    folds: Mapping[Rows, CheckedFold] = field(default_factory=dict)


def first_groups(plan: Plan, variant: Variant) -> list[Group]:
    """The fits that can start at once."""
    return [FULL] if plan.holdout.method == "psis" else [FULL, *variant.partitions.groups()]


@dataclass
class Assessment:
    plan: Plan
    baskets: Baskets
    variant: Variant
    fitter: Fitter
    pending: dict[Group, Pending]
    in_sample: bool = True
    """A cross-check leaves the in-sample checks out."""
    attempts: list[Attempt] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def assess(self) -> Assessed:
        full = self._fit(FULL)
        try:
            if full is not None:
                return self._assess(full)
        except UnresolvedError as error:
            cause = "a very vague prior is the likely cause"
            remedy = "use engine `stan`" if isinstance(error, TooLargeError) else cause
            self.failures.append(f"a number cannot be had, as {error}; {remedy}")
        if self.fitter.stan is not None:  # these are under way, and their evidence is kept
            for group in list(self.pending):
                self._fit(group)
        return Assessed(self._record())

    def _fit(self, group: Group) -> Fit | None:
        attempt = self.pending.pop(group)()
        self.attempts.append(attempt)
        which = "the full-data fit" if group is FULL else f"the fit without {group.name}"
        self.failures += [
            f"{which} ({self.variant.path(group)}): {p}" for p in attempt.diagnostics.problems
        ]
        return attempt.fit

    def _record(self) -> ModelResults:
        """With no number in it yet."""
        engine = "quadrature" if self.fitter.stan is None else "stan"
        diagnostics = [attempt.diagnostics for attempt in self.attempts]
        return ModelResults(
            engine,
            None,
            None,
            None,
            None,
            {},
            None,
            [],
            [],
            None,
            [],
            None,
            [],
            diagnostics,
            None,
            self.failures,
        )

    def _assess(self, full: Fit) -> Assessed:
        plan, variant, checks = self.plan, self.variant, self.plan.checks
        headline, exact = (
            variant.partitions.headline,
            plan.holdout.method == "exact" or self.fitter.stan is None,
        )
        log_marginals = full.log_marginals
        thetas = [full.theta_marginal(row) for row in range(len(variant.labels))]
        posterior = full_fit(plan, self.baskets, full, variant.path(FULL), thetas, log_marginals)
        smoothed = {}
        if full.weights.sampled:
            smoothed = {
                g: smoothed_score(log_marginals[list(g.rows)].sum(axis=0), full.weights)
                for g in headline
            }
        if not exact:
            self.pending |= self.fitter.start(
                variant, [g for g in headline if not smoothed[g].reliable]
            )
        predicted = [
            Predicted.of(group, fit, checks) if exact else Predicted(group, fit, [])
            for group in list(self.pending)
            if (fit := self._fit(group)) is not None
        ]
        folds = check_folds(variant, self.baskets, checks, full, predicted)
        checked = in_data_order(folds, headline)
        record = replace(
            self._record(),
            baskets=[each.record for each in checked],
            full_fit=posterior,
            psis=[_psis(group, each, folds.get(group.rows)) for group, each in smoothed.items()],
        )
        if self.failures:
            return Assessed(record)
        if exact:
            pointwise = {c.record.basket: c.log_score for c in checked if c.record.checked}
            record = replace(
                record,
                coverage=coverage(checked),
                groups=self._groups(folds),
                kfold=self._kfold(folds),
            )
        else:
            scored = (g for g in headline if self.baskets.size[list(g.rows)].any())
            pointwise = {g.name: _best(smoothed[g], folds.get(g.rows)) for g in scored}
        if exact and self.in_sample:
            replicated = [
                in_sample.replicate_check(full, j, theta, checks) for j, theta in enumerate(thetas)
            ]
            record = replace(record, approaches=self._approaches(folds, replicated))
        lppd = in_sample.lppd(full, log_marginals) if self.in_sample else None
        return Assessed(_with_totals(record, list(pointwise.values()), lppd), pointwise, folds)

    def _groups(self, folds: Mapping[Rows, CheckedFold]) -> list[GroupScore]:
        if self.plan.holdout.scheme == "leave_one_basket_out":
            return []
        found = []
        for group in self.variant.partitions.headline:
            fold, labels = folds[group.rows], [self.variant.labels[row] for row in group.rows]
            found.append(
                GroupScore(
                    group.name, labels, fold.path, fold.joint.value, errors(log_score=fold.joint)
                )
            )
        return found

    def _kfold(self, folds: Mapping[Rows, CheckedFold]) -> KFoldSpread | None:
        found, totals = [], []
        for partition in self.variant.partitions.kfold:
            elpd = total(each.log_score for each in in_data_order(folds, partition))
            joint = total(folds[group.rows].joint for group in partition)
            members = [[self.variant.labels[row] for row in group.rows] for group in partition]
            found.append(
                Partition(members, elpd.value, joint.value, errors(elpd=elpd, joint_elpd=joint))
            )
            totals.append(elpd)
        if not totals:
            return None
        mean, sd = mean_and_sd(totals)
        return KFoldSpread(found, mean.value, value_of(sd), errors(mean=mean, sd=sd))

    def _approaches(
        self, folds: Mapping[Rows, CheckedFold], replicated: list[ApproachCheck]
    ) -> list[Approaches]:
        partitions = self.variant.partitions
        held_out, *kfold = (
            [as_approach(each.record) for each in in_data_order(folds, partition)]
            for partition in (partitions.held_out, *partitions.kfold[:1])
        )
        return [
            Approaches(label, held_out[j], replicated[j], None, kfold[0][j] if kfold else None)
            for j, label in enumerate(self.variant.labels)
        ]


def mean_and_sd(estimates: Sequence[Estimate]) -> tuple[Estimate, Estimate | None]:
    count, summed = len(estimates), total(estimates)
    mean = summed.mapped(summed.value / max(count, 1), 1 / max(count, 1))
    if count < 2:
        return mean, None
    sd = statistics.stdev(each.value for each in estimates)
    slopes = np.array([each.value - mean.value for each in estimates]) / (
        (count - 1) * sd or math.inf
    )
    return mean, Estimate(sd) + total(
        e.mapped(0.0, s) for e, s in zip(estimates, slopes, strict=True)
    )


def standard_error_of_sum(estimates: Sequence[Estimate]) -> Estimate | None:
    """Over baskets, as in R's loo."""
    _, sd = mean_and_sd(estimates)
    root = math.sqrt(len(estimates))
    return None if sd is None else sd.mapped(sd.value * root, root)


def _with_totals(
    record: ModelResults, scores: list[Estimate], lppd: Estimate | None
) -> ModelResults:
    elpd = total(scores)
    totals = {
        "elpd": elpd,
        "elpd_se": standard_error_of_sum(scores),
        "lppd": lppd,
        "p_loo": None if lppd is None else lppd - elpd,
    }
    values: dict[str, Any] = {name: value_of(each) for name, each in totals.items()}
    return replace(record, mcse=errors(**totals), **values)


def _best(smoothed: Smoothed, refitted: CheckedFold | None) -> Estimate:
    score = smoothed.log_score if refitted is None else refitted.joint
    assert score is not None  # an undefined score is refitted
    return score


def _psis(group: Group, smoothed: Smoothed, refitted: CheckedFold | None) -> PsisScore:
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
