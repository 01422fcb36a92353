"""How the conclusions move under other priors."""

from collections.abc import Sequence

from loboo_stan.model.variants import Variant, in_words
from loboo_stan.plan import Plan
from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.sensitivity import (
    Alternative,
    BasketUnderPrior,
    SensitivityResults,
    Tipping,
)
from loboo_stan.results.model import Assessed
from loboo_stan.results.prior import prior_prediction

AS_PLANNED = "as planned"


def sensitivity(
    plan: Plan,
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
    return SensitivityResults(base[0].name, found, tipping, base[1].influence)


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
    predicted, mcse = prior_prediction(plan, variant.stated), {"elpd": record.mcse["elpd"]}
    full, priors = record.full_fit, in_words(variant.stated.priors)
    of_full_fit = full.new_theta, full.new_effect, full.typical, full.mu_check
    return Alternative(name, priors, record.elpd, predicted, rows, mcse, *of_full_fit)
