"""What the full-data fit says of baskets that the trial did not study."""

from dataclasses import replace

import numpy as np

from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Known
from loboo_stan.model.finiteness import moment_tilts
from loboo_stan.model.new_baskets import new_description, new_in_model_terms
from loboo_stan.model.terms import unseen_levels
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import errors, value_of
from loboo_stan.numerics.marginals import equal_tail_levels
from loboo_stan.numerics.mixtures import NormalMixture, smoothing_error
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import conjugate_for
from loboo_stan.plan.new_baskets import ROBUST_WEIGHT, SIZE, threshold_key, typed_new_baskets
from loboo_stan.predictions.mixture_prior import mixture_prior
from loboo_stan.predictions.new_outcome import new_outcome
from loboo_stan.predictions.prediction import END_ERROR
from loboo_stan.predictions.sample_size import sample_size
from loboo_stan.records.new_baskets import NewBasket
from loboo_stan.results.summaries import Interval, unseen_summaries
from loboo_stan.results.typical_basket import chance_of_beating


def new_baskets(plan: Plan, variant: Variant, full: Posterior) -> list[NewBasket]:
    """Each is worked out by itself, so that none changes with the others."""
    if not plan.new_baskets:
        return []
    described = new_description(plan)
    known = new_in_model_terms(plan, variant.stated, described, len(variant.labels))
    seen = variant.description.categories
    levels = {k: seen[k] + v for k, v in described.categories.items() if k in seen}
    together, found = replace(variant.description, categories=levels), []
    for row, (label, given) in enumerate(typed_new_baskets(plan).items()):
        unseen = unseen_levels(variant.stated, together, full.fold, int(known.rows[row]))
        numbers = {key: value for key, value in given.items() if isinstance(value, float)}
        found.append(_new_basket(plan, full, label, known.take([row]), numbers, unseen))
    return found


def _new_basket(
    plan: Plan,
    full: Posterior,
    label: str,
    basket: Known,
    given: dict[str, float],
    prior_only: list[str],
) -> NewBasket:
    level, conjugate = plan.checks.interval, conjugate_for(plan)
    threshold = given.get(threshold_key(plan), plan.decision and plan.decision.threshold)
    assert threshold is None or isinstance(threshold, float)  # the plan's rules see to it
    bound = full.model.sampling_plan(basket).effect(
        np.array([threshold] if threshold is not None else [])
    )
    posterior, theta = full.settled(
        lambda each: each.unseen_effect(basket), lambda found: _is_settled(found, bound, level)
    )
    chance = None if threshold is None else chance_of_beating(plan, theta, bound)
    for_moments = _covering_moments(posterior, basket)
    on_link, effect = unseen_summaries(for_moments, basket, Interval.of(theta, level))
    worth = sample_size(for_moments, basket, conjugate)
    eta = theta.shifted(float(basket.offset[0]))
    return NewBasket(
        basket=label,
        size=given.get(SIZE),
        theta=on_link,
        effect=effect,
        threshold=threshold,
        probability=value_of(chance),
        outcome=new_outcome(posterior, for_moments, basket, level) if SIZE in given else None,
        ess=value_of(worth.elir),
        ess_moment=value_of(worth.moment),
        ess_unit=conjugate.unit,
        mixture=mixture_prior(eta, conjugate, given.get(ROBUST_WEIGHT)),
        prior_only=prior_only,
        mcse=errors(probability=chance, ess=worth.elir, ess_moment=worth.moment),
    )


def _is_settled(theta: NormalMixture, bound: Floats, level: float) -> bool:
    below, error = theta.cdf(
        np.append(theta.quantile(equal_tail_levels(level)[::2], 1e-3)[0], bound)
    )
    return bool((error <= END_ERROR + smoothing_error(below)).all())


def _covering_moments(full: Posterior, basket: Known) -> Posterior:
    """On further points, if covariates could move the moments beyond those of a typical basket."""
    tilts = moment_tilts(full.model, replace(full.fold, held_out=basket))
    if tilts is None or not basket.design[0, 1:].any():
        return full
    return full.reaching(tilts, full.fold.training.take([]))
