"""All the results of one model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from loboo_stan.checks import in_sample
from loboo_stan.checks.basket import coverage
from loboo_stan.checks.prior_conflict import mu_conflict
from loboo_stan.checks.psis import Smoothed, smoothed_score
from loboo_stan.engines.engine import Engine, Fit, Pending
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.partitions import Group
from loboo_stan.folds.seeds import derive_seed
from loboo_stan.model.variants import FULL
from loboo_stan.numerics.drawn import Weighted
from loboo_stan.numerics.estimates import Estimate, errors, standard_error_of_sum, total, value_of
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import conjugate_for
from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.sensitivity import Influence
from loboo_stan.results import program, schemes
from loboo_stan.results.decisions import decided
from loboo_stan.results.folds import (
    CheckedFold,
    Rows,
    check_fold,
    exchangeable_parts,
    in_data_order,
    score_fold,
)
from loboo_stan.results.influence import influence
from loboo_stan.results.new_baskets import new_baskets
from loboo_stan.results.posterior import full_fit
from loboo_stan.results.settings import settings
from loboo_stan.results.typical_basket import typical


@dataclass(frozen=True)
class Assessed:
    """A model's record, and what later steps make theirs from."""

    record: ModelResults
    fits: Mapping[Group, Fit]
    pointwise: dict[str, Estimate] = field(default_factory=dict)
    folds: Mapping[Rows, CheckedFold] = field(default_factory=dict)
    thetas: list[Weighted] = field(default_factory=list)
    influence: list[Influence] = field(default_factory=list)


class Assessment:
    """Making one starts the fits that can start at once."""

    def __init__(
        self, plan: Plan, engine: Engine, on_fit: Callable[[], None] = lambda: None
    ) -> None:
        self.plan, self.engine, self.variant, self._on_fit = plan, engine, engine.variant, on_fit
        groups = [] if plan.holdout.method == "psis" else self.variant.partitions.groups()
        self._pending: dict[Group, Pending] = {g: engine.start(g) for g in [FULL, *groups]}
        self._fits: dict[Group, Fit] = {}
        self._failures: list[str] = []

    def assess(self, with_in_sample: bool = True) -> Assessed:
        try:
            if (full := self._posterior(FULL)) is not None:
                return self._assess(full, with_in_sample)
        except UnresolvedError as error:
            self._failures.append(f"a number cannot be had, as {error}; {error.remedy}")
        return Assessed(self._record(), self._fits)

    def _posterior(self, group: Group) -> Posterior | None:
        fit = self._pending.pop(group)()
        self._fits[group] = replace(fit, posterior=None)
        self._on_fit()
        which = "the full-data fit" if group is FULL else f"the fit without {group.name}"
        self._failures += [
            f"{which} ({fit.diagnostics.fit}): {p}" for p in fit.diagnostics.problems
        ]
        return fit.posterior

    def _record(self) -> ModelResults:
        """With no number in it yet."""
        return ModelResults(
            engine=self.engine.name,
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
            diagnostics=[fit.diagnostics for fit in self._fits.values()],
            cross_check=None,
            failures=self._failures,
        )

    def _assess(self, full: Posterior, with_in_sample: bool) -> Assessed:
        plan, variant, headline = self.plan, self.variant, self.variant.partitions.headline
        as_planned = with_in_sample and variant.stated is plan.models.get(variant.name)
        unstudied = new_baskets(plan, variant, full) if as_planned else []
        found = decided(variant, full)
        full, posterior = found.posterior, full_fit(plan, variant, found)
        if with_in_sample:
            seed = derive_seed(plan.computation.seed, "prior predictive check")
            conflict = mu_conflict(variant.model, variant.everything, seed)
            posterior = replace(posterior, typical=typical(plan, variant, full), mu_check=conflict)
        smoothed = self._smoothed()
        exact = plan.holdout.method == "exact" or not smoothed
        if plan.holdout.method == "psis":
            wanted = variant.partitions.groups() if exact else headline
            refitted = [g for g in wanted if exact or not smoothed[g].reliable]
            self._pending |= {group: self.engine.start(group) for group in refitted}
        folds: dict[Rows, CheckedFold] = {}
        moved: list[Influence] = []
        for group in list(self._pending):
            if (fold := self._posterior(group)) is None:
                continue
            given = variant, group, fold, full
            conjugate = conjugate_for(plan) if as_planned and group in headline else None
            folds[group.rows] = (
                check_fold(*given, plan.checks, conjugate) if exact else score_fold(*given)
            )
            folds[group.rows] = program.of_fold(variant, folds[group.rows], fold, full)
            if variant.influence and group in headline:
                moved += influence(variant, group, fold, posterior)
        checked = in_data_order(folds, headline)
        record = replace(
            self._record(),
            baskets=[each.record for each in checked],
            exchangeable_part=exchangeable_parts(folds),
            full_fit=posterior,
            new_baskets=unstudied,
            psis=[schemes.psis_record(g, each, folds.get(g.rows)) for g, each in smoothed.items()],
        )
        record = program.of_model(variant, record, full, folds, plan.checks.interval)
        if self._failures:
            return Assessed(record, self._fits)
        if exact:
            pointwise = {c.record.basket: c.log_score for c in checked if c.record.checked}
            record = self._with_schemes(replace(record, coverage=coverage(checked)), folds)
        else:
            scored = (g for g in headline if variant.description.size[list(g.rows)].any())
            pointwise = {g.name: schemes.best_score(smoothed[g], folds.get(g.rows)) for g in scored}
        if exact and with_in_sample:
            replicated = [
                in_sample.replicate_check(full, row, theta, plan.checks, variant.looks(row))
                for row, theta in enumerate(found.thetas)
            ]
            record = replace(record, approaches=schemes.approaches(variant, folds, replicated))
        shares = Estimate(variant.log_share(range(len(variant.labels))))
        lppd = in_sample.lppd(full) + shares if with_in_sample else None
        record = _with_totals(record, list(pointwise.values()), lppd)
        return Assessed(record, self._fits, pointwise, folds, found.thetas, moved)

    def _smoothed(self) -> dict[Group, Smoothed]:
        """Importance-sampling scores, if the full-data fit has draws to weight."""
        if (draws := self._fits[FULL].draws) is None:
            return {}
        each, limit = draws["log_marginal"], settings(self.plan.computation).largest_pareto_k
        each = each + [self.variant.log_share([row]) for row in range(each.shape[1])]
        return {
            group: smoothed_score(each[:, list(group.rows)].sum(axis=1), draws.weights, limit)
            for group in self.variant.partitions.headline
        }

    def _with_schemes(
        self, record: ModelResults, folds: Mapping[Rows, CheckedFold]
    ) -> ModelResults:
        grouped = self.plan.holdout.scheme != "leave_one_basket_out"
        groups = schemes.group_scores(self.variant, folds) if grouped else []
        return replace(record, groups=groups, kfold=schemes.kfold_spread(self.variant, folds))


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
