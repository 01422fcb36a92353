"""All the results of one model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from loboo_stan.baskets import Baskets
from loboo_stan.checks import in_sample
from loboo_stan.checks.basket import coverage
from loboo_stan.checks.psis import Smoothed, smoothed_score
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
        return ModelResults(
            engine="quadrature" if self.fitter.stan is None else "stan",
            elpd=None,
            elpd_se=None,
            lppd=None,
            p_loo=None,
            mcse={},
            coverage=None,
            baskets=[],
            groups=[],
            full_fit=None,
            approaches=[],
            kfold=None,
            psis=[],
            diagnostics=[attempt.diagnostics for attempt in self.attempts],
            cross_check=None,
            failures=self.failures,
        )

    def _assess(self, full: Fit) -> Assessed:
        variant, headline = self.variant, self.variant.partitions.headline
        exact = self.plan.holdout.method == "exact" or self.fitter.stan is None
        thetas = [full.theta_marginal(row) for row in range(len(variant.labels))]
        posterior = full_fit(self.plan, self.baskets, full, variant.path(FULL), thetas)
        smoothed = {g: _smoothed(full, g) for g in headline if full.weights.sampled}
        if not exact:
            unreliable = [group for group in headline if not smoothed[group].reliable]
            self.pending |= self.fitter.start(variant, unreliable)
        folds = self._check_folds(full, predict=exact)
        checked = in_data_order(folds, headline)
        record = replace(
            self._record(),
            baskets=[each.record for each in checked],
            full_fit=posterior,
            psis=[schemes.psis_record(g, each, folds.get(g.rows)) for g, each in smoothed.items()],
        )
        if self.failures:
            return Assessed(record)
        if exact:
            pointwise = {c.record.basket: c.log_score for c in checked if c.record.checked}
            record = self._with_schemes(replace(record, coverage=coverage(checked)), folds)
        else:
            scored = (g for g in headline if self.baskets.size[list(g.rows)].any())
            pointwise = {g.name: schemes.best_score(smoothed[g], folds.get(g.rows)) for g in scored}
        if exact and self.in_sample:
            replicated = [
                in_sample.replicate_check(full, row, theta, self.plan.checks)
                for row, theta in enumerate(thetas)
            ]
            record = replace(record, approaches=schemes.approaches(variant, folds, replicated))
        lppd = in_sample.lppd(full) if self.in_sample else None
        return Assessed(_with_totals(record, list(pointwise.values()), lppd), pointwise, folds)

    def _check_folds(self, full: Fit, predict: bool) -> dict[Rows, CheckedFold]:
        """Those whose fits are good. Without `predict`, they get only their joint scores."""
        predicted = [
            Predicted.of(group, fit, self.plan.checks) if predict else Predicted(group, fit, [])
            for group in list(self.pending)
            if (fit := self._fit(group)) is not None
        ]
        return check_folds(self.variant, self.baskets, self.plan.checks, full, predicted)

    def _with_schemes(
        self, record: ModelResults, folds: Mapping[Rows, CheckedFold]
    ) -> ModelResults:
        grouped = self.plan.holdout.scheme != "leave_one_basket_out"
        groups = schemes.group_scores(self.variant, folds) if grouped else []
        return replace(record, groups=groups, kfold=schemes.kfold_spread(self.variant, folds))


def _smoothed(full: Fit, group: Group) -> Smoothed:
    return smoothed_score(full.log_marginals[list(group.rows)].sum(axis=0), full.weights)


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
