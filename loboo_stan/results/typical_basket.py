"""A typical new basket's chance of beating the threshold, and its effect's worth as a prior."""

from dataclasses import replace

import numpy as np

from loboo_stan.engines.posterior import Posterior
from loboo_stan.model.terms import per_basket, typical_basket
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate, errors, value_of
from loboo_stan.numerics.marginals import Marginal
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import conjugate_for, endpoint_of
from loboo_stan.predictions.sample_size import SampleSize, sample_size
from loboo_stan.records.posterior import TypicalBasket


def typical(plan: Plan, variant: Variant, full: Posterior) -> TypicalBasket:
    """It has a chance if every basket's threshold lies equally far from its reference."""
    known, conjugate = full.fold.training.known, conjugate_for(plan)
    basket = replace(typical_basket(known), offset=known.offset[:1])
    threshold, chance, worth = None, None, SampleSize()
    if plan.decision is not None and plan.decision.threshold is not None:
        thresholds = per_basket(plan.decision.threshold, variant.description)
        bounds = variant.model.sampling_plan(known).effect(thresholds)
        if np.ptp(bounds) <= 1e-12 * np.abs(bounds + known.offset).max():
            chance = chance_of_beating(plan, full.unseen_effect(basket), bounds[:1])
            threshold = None if np.ptp(thresholds) else float(thresholds[0])
    if conjugate.steady or not np.ptp(known.offset):
        worth = sample_size(full, basket, conjugate)
    return TypicalBasket(
        threshold=threshold,
        probability=value_of(chance),
        ess=value_of(worth.elir),
        ess_moment=value_of(worth.moment),
        ess_unit=conjugate.unit,
        mcse=errors(probability=chance, ess=worth.elir, ess_moment=worth.moment),
    )


def chance_of_beating(plan: Plan, theta: Marginal, bound: Floats) -> Estimate:
    below, error = (float(each[0]) for each in theta.cdf(bound))
    higher = plan.decision is None or plan.decision.better == "higher"
    return Estimate(1 - below if higher == endpoint_of(plan).rising else below, bound=error)
