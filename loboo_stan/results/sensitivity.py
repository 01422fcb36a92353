"""How the conclusions move under other priors, and without each basket."""

import math
from collections.abc import Iterator, Sequence

from loboo_stan.baskets import Baskets
from loboo_stan.folds.masking import per_basket
from loboo_stan.plan import Plan
from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.sensitivity import (
    Alternative,
    BasketUnderPrior,
    Influence,
    SensitivityResults,
    Tipping,
)
from loboo_stan.results.model import Assessed
from loboo_stan.results.prior import prior_prediction
from loboo_stan.results.summaries import Interval, decide
from loboo_stan.results.variants import Variant, in_words

AS_PLANNED = "as planned"


def sensitivity(
    plan: Plan,
    baskets: Baskets,
    base: tuple[Variant, Assessed],
    others: Sequence[tuple[Variant, Assessed]],
) -> SensitivityResults:
    found = [_alternative(plan, AS_PLANNED, base[0], base[1].record)]
    found += [_alternative(plan, variant.name, variant, each.record) for variant, each in others]
    tipping = []
    for j, planned in enumerate(found[0].baskets):
        if planned.decision is not None:
            met = planned.decision.met
            reversed_under = [
                a.name for a in found if (d := a.baskets[j].decision) and d.met != met
            ]
            if reversed_under:
                tipping.append(Tipping(planned.basket, met, reversed_under))
    influence = list(_influence(plan, baskets, *base)) if base[0].influence else []
    return SensitivityResults(base[0].name, found, tipping, influence)


def _alternative(plan: Plan, name: str, variant: Variant, record: ModelResults) -> Alternative:
    assert record.full_fit is not None and record.elpd is not None
    decisions = {each.basket: each for each in record.full_fit.decisions}
    names = ("p_lower", "p_upper", "tail_probability", "log_score")
    rows = [
        BasketUnderPrior(
            basket=each.basket,
            decision=decisions.get(each.basket),
            mcse={key: each.mcse[key] for key in names},
            **{key: getattr(each, key) for key in names},
        )
        for each in record.baskets
    ]
    predicted, mcse = prior_prediction(plan, variant.model), {"elpd": record.mcse["elpd"]}
    return Alternative(name, in_words(variant.model.priors), record.elpd, predicted, rows, mcse)


def _influence(
    plan: Plan, baskets: Baskets, variant: Variant, assessed: Assessed
) -> Iterator[Influence]:
    full, rule = assessed.record.full_fit, plan.decision
    assert full is not None
    thresholds = [] if rule is None else per_basket(rule.threshold, baskets).tolist()
    for group in variant.partitions.headline:
        fit = assessed.folds[group.rows].fit
        known = fit.fold.training.known
        for index, row in enumerate(known.rows.tolist()):
            theta, label, before = fit.theta_marginal(index), baskets.labels[row], full.effects[row]
            after = Interval.of(theta, 0.5).as_outcome(fit.hierarchy.endpoint, known.offset[index])
            median, error = float(after.values[1]), float(after.errors[1])
            decision = (
                None if rule is None else decide(fit, index, label, theta, rule, thresholds[row])
            )
            changed = decision is not None and decision.met != full.decisions[row].met
            mcse = {"median": error, "change": math.hypot(error, before.mcse["median"])}
            yield Influence(
                group.name, label, median, median - before.median, decision, changed, mcse
            )
