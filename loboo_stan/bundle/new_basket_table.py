"""New baskets as flat rows, one a model and basket."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from loboo_stan.bundle.tables import flat
from loboo_stan.records.held_out import CountProbabilities
from loboo_stan.records.new_baskets import NewBasket


def new_basket_rows(by_model: Mapping[str, Sequence[NewBasket]]) -> Iterator[dict[str, Any]]:
    for model, baskets in by_model.items():
        for each in baskets:
            own = {k: v for k, v in flat(each).items() if k not in ("outcome", "mixture")}
            row: dict[str, Any] = {"model": model, "basket": each.basket, "size": each.size}
            row |= flat(each.effect, "effect_") | own | flat(each.outcome, "outcome_")
            if each.outcome and isinstance(each.outcome.distribution, CountProbabilities):
                row["outcome_probabilities"] = each.outcome.distribution.probabilities
            row |= flat(each.theta, "theta_") | flat(each.mixture, "mixture_")
            if mixture := each.mixture:
                row.pop("mixture_robust", None)
                row["rbest"] = mixture.rbest()
                if mixture.robust:
                    row |= {"robust_ess": mixture.robust.ess, "robust_rbest": mixture.rbest(True)}
            yield row
