"""Under EXNEX, a basket held against what the others predict for an exchangeable basket.

The whole mixture's wide nonexchangeable part foresees nearly any outcome, and so hides a conflict.
"""

from dataclasses import fields, replace

import numpy as np

from loboo_stan.checks.basket import check_basket
from loboo_stan.checks.evaluation import Evaluation, evaluated
from loboo_stan.checks.testable import with_sides
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Observed
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.plan.schema import Checks
from loboo_stan.predictions.prediction import Prediction
from loboo_stan.predictions.predictive import Cumulative, Predictive, place
from loboo_stan.records.held_out import BasketCheck, ExchangeableCheck

BEYOND_THE_POINTS = Estimate(0.0, bound=1e-5)
"""A fold's points are not extended to reach a far tail, which is known to no better than this."""


def against_exchangeable_part(
    fold: Posterior, label: str, basket: Observed, looks: WithLooks | None, checks: Checks
) -> ExchangeableCheck:
    basket = replace(basket, known=replace(basket.known, weight=np.ones(1)))
    endpoint, outcome = fold.model.endpoint, float(basket.outcome[0])
    # The fold's own table of likelihoods is that of the whole mixture.
    by_point = {outcome: fold.model.log_marginal(basket, fold.points)[0]}
    predictive = Predictive(fold, basket.known, looks, by_point)
    # A count's whole distribution comes with its interval, at no further cost.
    found, rank = predictive.quantile(checks.interval, endpoint.discrete), place(basket, looks)
    score, tails = vars(evaluated(predictive, basket, found.median.place)).values()
    tails = Cumulative(*(each + BEYOND_THE_POINTS for each in vars(tails).values()))
    facts = label, outcome, float(basket.known.size[0]), ""
    prediction, evaluation = Prediction(found, None, None, None, None), Evaluation(score, tails)
    whole = check_basket(*facts, prediction, evaluation, checks.tail, [], rank, None).record
    whole = with_sides(whole, endpoint)
    values = {field.name: getattr(whole, field.name) for field in fields(ExchangeableCheck)}
    values["mcse"] = {name: error for name, error in whole.mcse.items() if name in values}
    return ExchangeableCheck(**values)


def in_place_of(check: BasketCheck, part: ExchangeableCheck) -> BasketCheck:
    """The basket's whole check, with the part's interval, tails and marks in place of its own."""
    return replace(check, **vars(part))
