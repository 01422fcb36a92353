"""An analysis's totals, tallies, comparisons and reversals, from its baskets' own numbers."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.checks.exchangeable_part import in_place_of
from loboo_stan.checks.testable import testable_counts
from loboo_stan.folds.masking import Description
from loboo_stan.folds.partitions import Partitions, partitions
from loboo_stan.model.design import FinalRule, final_rule
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.records.analysis import ModelResults, Results
from loboo_stan.records.held_out import END_SIZES, BasketCheck, KFoldSpread
from loboo_stan.records.posterior import BasketDecision, FullFit
from loboo_stan.records.sensitivity import SensitivityResults, Tipping
from loboo_stan.workflows.derived import marks
from loboo_stan.workflows.derived.new_baskets import of_new_baskets
from loboo_stan.workflows.derived.program import of_program
from loboo_stan.workflows.derived.rules import (
    between,
    each_of,
    equal,
    follow,
    follow_within_error,
    standard_error_of_sum,
)
from loboo_stan.workflows.derived.stopping import of_stopping

_APPROACH = ("lower", "median", "upper", "tail_probability", "log_score", *END_SIZES)


def of_analysis(plan: Plan, baskets: Baskets, results: Results) -> Iterator[str]:
    return _Analysis(plan, baskets, results).contradictions()


@dataclass
class _Analysis:
    plan: Plan
    baskets: Baskets
    results: Results

    @cached_property
    def folds(self) -> Partitions:
        return partitions(self.plan, self.baskets.labels, self.baskets.categories)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {label: row for row, label in enumerate(self.baskets.labels)}

    @cached_property
    def final_rules(self) -> dict[str, FinalRule | None]:
        if self.results.interim is not None:
            return dict.fromkeys(self.plan.models)
        described = Description.of(self.baskets)
        return {name: final_rule(self.plan, name, described) for name in self.plan.models}

    def contradictions(self) -> Iterator[str]:
        plan, results = self.plan, self.results
        yield from follow("", results, tail=plan.checks.tail, method=plan.holdout.method)
        yield from equal("the list of models", list(results.models), list(plan.models))
        yield from of_stopping(plan, self.baskets, results)
        for name, model in results.models.items():
            yield from self._model(name, model)
        if results.failures:
            yield from follow("", results, comparison=[], sensitivity=None)
            return
        yield from self._comparison()
        varied = results.sensitivity
        yield from equal("whether sensitivity exists", bool(varied), plan.sensitivity is not None)
        if varied is not None:
            yield from self._sensitivity(varied)

    def _model(self, name: str, model: ModelResults) -> Iterator[str]:
        place = f"models.{name}"
        yield from follow(place, model, engine=self.plan.computation.engine)
        yield from self._failures(place, model)
        data = self.baskets
        discrete = endpoint_of(self.plan).discrete
        for check in model.baskets:
            where, row = f"{place}.baskets[{check.basket}]", self.rows[check.basket]
            observed, size = float(data.outcome[row]), float(data.size[row])
            yield from follow(where, check, observed=observed, size=size)
            yield from marks.of_check(where, self.plan, check, discrete)
        if model.full_fit is not None or not model.failures:
            decisions = _full_fit(model).decisions
            decided = data.labels if self.final_rules[name] else ()
            yield from each_of(f"{place}.full_fit.decisions", decisions, "basket", decided)
            for each in decisions:
                where = f"{place}.full_fit.decisions[{each.basket}]"
                yield from self._decision(where, name, each, each.basket)
        yield from self._importance_sampling(place, model)
        yield from of_new_baskets(place, self.plan, model)
        yield from of_program(place, self.plan.models[name], model)
        if model.failures:
            yield from follow(place, model, elpd=None, elpd_se=None, p_loo=None, coverage=None)
            return
        scores = list(self._scores(model).values())
        yield from follow(place, model, elpd=sum(scores), elpd_se=standard_error_of_sum(scores))
        yield from follow(place, model, p_loo=model.lppd and model.lppd - sum(scores))
        if self.plan.holdout.method == "exact":
            yield from each_of(f"{place}.baskets", model.baskets, "basket", data.labels)
            yield from _coverage(f"{place}.coverage", model)
            yield from self._approaches(f"{place}.approaches", model)
            # Earlier releases did not count them.
            if model.coverage and model.coverage.testable is not None:
                yield from self._testable(name, model)
        if model.kfold is not None:
            yield from _kfold(f"{place}.kfold", model, model.kfold)

    def _testable(self, name: str, model: ModelResults) -> Iterator[str]:
        place, endpoint = f"models.{name}", endpoint_of(self.plan)
        yield from follow(f"{place}.coverage", model.coverage, **testable_counts(model.baskets))
        for check in model.baskets:
            yield from marks.of_sides(f"{place}.baskets[{check.basket}]", check, endpoint)
        exnex = self.plan.models[name].structure == "exnex"
        held = {check.basket: check for check in model.baskets if exnex and check.checked}
        yield from each_of(f"{place}.exchangeable_part", model.exchangeable_part, "basket", held)
        for part in model.exchangeable_part:
            where, check = f"{place}.exchangeable_part[{part.basket}]", held[part.basket]
            yield from marks.of_exchangeable_part(
                where, self.plan, in_place_of(check, part), endpoint
            )

    def _failures(self, place: str, model: ModelResults) -> Iterator[str]:
        compared = model.cross_check.differences if model.cross_check else []
        if any(each.disagrees for each in compared) and not model.failures:
            yield f"{place}.cross_check has a disagreement that {place}.failures leaves out"
        if model.failures and not self.results.failures:
            yield f"failures leaves out {place}.failures"

    def _decision(
        self, place: str, model: str, decision: BasketDecision | None, label: str
    ) -> Iterator[str]:
        row, stopping = self.rows[label], self.results.stopping
        stopped = stopping.baskets[row].stopped if stopping else None
        rule = self.final_rules[model]
        return marks.of_decision(place, rule, decision, self.baskets, row, stopped)

    def _importance_sampling(self, place: str, model: ModelResults) -> Iterator[str]:
        exact = {each.basket: each.log_score for each in model.baskets}
        if self.plan.holdout.scheme != "leave_one_basket_out":
            exact = {each.group: each.log_score for each in model.groups}
        for fold in model.psis:
            where, k = f"{place}.psis[{fold.fold}]", fold.pareto_k
            reliable = fold.psis is not None and (
                k is None or k <= self.results.settings.largest_pareto_k
            )
            source = "approximated" if fold.refit is None else "refitted"
            yield from follow(where, fold, reliable=reliable, source=source)
            if fold.fold in exact:
                yield from follow_within_error(where, fold, refit=exact[fold.fold])

    def _scores(self, model: ModelResults) -> dict[str, float]:
        """The terms of `elpd`, by basket or, under importance sampling, by fold."""
        if self.plan.holdout.method == "exact":
            return {each.basket: each.log_score for each in model.baskets if each.checked}
        found = {
            fold.fold: score
            for fold in model.psis
            if (score := fold.psis if fold.refit is None and fold.reliable else fold.refit)
            is not None
        }
        scored = (g.name for g in self.folds.headline if self.baskets.size[list(g.rows)].any())
        return {name: found[name] for name in scored}

    def _approaches(self, place: str, model: ModelResults) -> Iterator[str]:
        """Each approach that repeats a held-out check."""
        headline = "kfold" if self.plan.holdout.scheme == "kfold" else "held_out"
        repeated: dict[str, list[BasketCheck]] = {headline: model.baskets}
        for name, other in self.results.models.items():
            if self.plan.models[name].structure == "independent" and other.approaches:
                repeated.setdefault("independent", other.baskets)
        yield from each_of(place, model.approaches, "basket", self.baskets.labels)
        for approach, checks in repeated.items():
            for ways, check in zip(model.approaches, checks, strict=True):
                where = f"{place}[{check.basket}].{approach}"
                values = {key: getattr(check, key) for key in _APPROACH}
                yield from follow(where, getattr(ways, approach), **values)

    def _comparison(self) -> Iterator[str]:
        scores = {name: self._scores(model) for name, model in self.results.models.items()}
        primary, rows = next(iter(scores.values())), self.results.comparison
        compared = len(scores) > 1 and primary
        yield from each_of("comparison", rows, "model", scores if compared else ())
        for row in rows:
            place = f"comparison[{row.model}]"
            gaps = {name: score - primary[name] for name, score in scores[row.model].items()}
            yield from follow(
                place,
                row,
                elpd=sum(scores[row.model].values()),
                elpd_diff=sum(gaps.values()),
                se_diff=standard_error_of_sum(list(gaps.values())) or 0.0,
            )
            yield from each_of(f"{place}.contributions", row.contributions, "basket", gaps)
            for each in row.contributions:
                where = f"{place}.contributions[{each.basket}]"
                yield from follow(where, each, difference=gaps[each.basket])
        if rows:
            weights = [row.stacking_weight for row in rows]
            yield from _stacking(weights, [list(each.values()) for each in scores.values()])

    def _sensitivity(self, found: SensitivityResults) -> Iterator[str]:
        stated = self.plan.sensitivity and self.plan.sensitivity.model
        yield from follow("sensitivity", found, model=stated or next(iter(self.plan.models)))
        model = self.results.models[found.model]
        full = _full_fit(model)
        planned = {each.basket: each for each in full.decisions}
        for row, check in zip(found.alternatives[0].baskets, model.baskets, strict=True):
            same = {key: getattr(check, key) for key in ("p_lower", "p_upper", "log_score")}
            where = f"sensitivity.alternatives[0].baskets[{check.basket}]"
            yield from follow(where, row, decision=planned.get(check.basket), **same)
        reversals: dict[str, list[str]] = {label: [] for label in planned}
        for other in found.alternatives:
            place = f"sensitivity.alternatives[{other.name}]"
            yield from each_of(f"{place}.baskets", other.baskets, "basket", self.baskets.labels)
            yield from follow(place, other, elpd=sum(row.log_score for row in other.baskets))
            for row in other.baskets:
                where = f"{place}.baskets[{row.basket}]"
                yield from marks.of_tail(where, self.plan, row)
                yield from self._decision(
                    f"{where}.decision", found.model, row.decision, row.basket
                )
                if row.decision and row.decision.met != planned[row.basket].met:
                    reversals[row.basket].append(other.name)
        tipping = [Tipping(b, planned[b].met, under) for b, under in reversals.items() if under]
        yield from follow("sensitivity", found, tipping=tipping)
        medians = {effect.basket: effect.median for effect in full.effects}
        for each in found.influence:
            place = f"sensitivity.influence[{each.basket} without {each.dropped}]"
            yield from self._decision(f"{place}.decision", found.model, each.decision, each.basket)
            changed = each.decision is not None and each.decision.met != planned[each.basket].met
            change = each.median - medians[each.basket]
            yield from follow(place, each, change=change, decision_changed=changed)


def _full_fit(model: ModelResults) -> FullFit:
    if model.full_fit is None:
        raise ValueError("a model with no failure has no full fit")
    return model.full_fit


def _coverage(place: str, model: ModelResults) -> Iterator[str]:
    checked = [each for each in model.baskets if each.checked]
    below, above = (sum(each.position == side for each in checked) for side in ("below", "above"))
    expected = sum(1 - each.interval_probability for each in checked)
    tallies = {"checked": len(checked), "outside": below + above, "below": below, "above": above}
    return follow(place, model.coverage, expected_outside=expected, **tallies)


def _kfold(place: str, model: ModelResults, spread: KFoldSpread) -> Iterator[str]:
    totals = [partition.elpd for partition in spread.partitions]
    sd = statistics.stdev(totals) if len(totals) > 1 else None
    yield from follow(place, spread, mean=statistics.fmean(totals), sd=sd)
    first = sum(ways.kfold.log_score or 0.0 for ways in model.approaches if ways.kfold)
    yield from follow(f"{place}.partitions[0]", spread.partitions[0], elpd=first)


def _stacking(weights: list[float], log_scores: list[list[float]]) -> Iterator[str]:
    """The Karush-Kuhn-Tucker conditions, since several sets of weights may be equally good."""
    yield from equal("the sum of comparison[].stacking_weight", sum(weights), 1.0)
    yield from between("the least comparison[].stacking_weight", min(weights), 0, 1)
    densities = np.exp(np.array(log_scores) - np.max(log_scores, axis=0))
    gradient = densities @ (1 / np.maximum(weights @ densities, 1e-100)) / densities.shape[1]
    if gradient.max() > 1 + 1e-3:
        yield "comparison[].stacking_weight is not the mixture that the log scores favour"
