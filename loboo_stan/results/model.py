"""All the results of one model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from loboo_stan.baskets import Baskets
from loboo_stan.checks import in_sample
from loboo_stan.checks.basket import coverage
from loboo_stan.checks.psis import smoothed_score
from loboo_stan.fits.fit import Attempt, Fit
from loboo_stan.fits.quadrature.lattice import TooLargeError
from loboo_stan.folds.partitions import Group
from loboo_stan.numerics.estimates import Estimate, errors, standard_error_of_sum, total, value_of
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.plan import Plan
from loboo_stan.records.analysis import ModelResults
from loboo_stan.results import schemes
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
            psis=[
                schemes.psis_record(group, each, folds.get(group.rows))
                for group, each in smoothed.items()
            ],
        )
        if self.failures:
            return Assessed(record)
        if exact:
            pointwise = {c.record.basket: c.log_score for c in checked if c.record.checked}
            record = replace(
                record,
                coverage=coverage(checked),
                groups=[]
                if plan.holdout.scheme == "leave_one_basket_out"
                else schemes.group_scores(variant, folds),
                kfold=schemes.kfold_spread(variant, folds),
            )
        else:
            scored = (g for g in headline if self.baskets.size[list(g.rows)].any())
            pointwise = {g.name: schemes.best_score(smoothed[g], folds.get(g.rows)) for g in scored}
        if exact and self.in_sample:
            replicated = [
                in_sample.replicate_check(full, j, theta, checks) for j, theta in enumerate(thetas)
            ]
            record = replace(record, approaches=schemes.approaches(variant, folds, replicated))
        lppd = in_sample.lppd(full, log_marginals) if self.in_sample else None
        return Assessed(_with_totals(record, list(pointwise.values()), lppd), pointwise, folds)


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
