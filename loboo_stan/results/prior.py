"""What a model's priors say before there are any data."""

import statistics
from collections.abc import Mapping
from dataclasses import replace

from loboo_stan.engines.quadrature.prior import prior_distribution
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.structure import Structure
from loboo_stan.model.terms import typical_basket
from loboo_stan.numerics.estimates import errors, value_of
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.plan import Plan
from loboo_stan.plan.constants import constants
from loboo_stan.plan.endpoint import conjugate_for, endpoint_of
from loboo_stan.plan.schema import Model
from loboo_stan.predictions.sample_size import SampleSize, sample_size
from loboo_stan.records.posterior import PriorPrediction
from loboo_stan.results.summaries import new_basket_summaries, tau_summary


def prior_prediction(plan: Plan, model: str | Model) -> PriorPrediction | None:
    """None if a prior is so vague that the prediction passes what a number can hold, and for a
    program, whose priors are its own.

    Weights from the data are not known yet, so the basket is then an exchangeable one.
    """
    model = plan.models[model] if isinstance(model, str) else model
    if model.program is not None:
        return None
    endpoint, level = endpoint_of(plan), plan.checks.interval
    stated, reference = model.exchangeable_weight, model.reference
    nex, weight = model.priors.nonexchangeable, float(model.structure != "independent")
    if isinstance(stated, Mapping):
        weight = statistics.fmean(stated.values())
    elif isinstance(stated, str):
        weight = statistics.fmean(map(float, constants(plan).get(stated, [weight])))
    elif stated is not None:
        weight = stated
    own = [
        statistics.fmean(map(float, constants(plan)[x])) if isinstance(x, str) else x
        for x in ((nex.mean, nex.sd) if nex else (0.0, 1.0))
    ]
    offset = None
    if not isinstance(reference, str):
        offset = 0.0 if reference is None else float(endpoint.link(reference))
    try:
        whole = HierarchicalModel(endpoint, Structure.of(model))
        prior = prior_distribution(whole, weight, *own)
        tau = tau_summary(prior, level) if whole.structure.names else None
        summaries, worth = new_basket_summaries(prior, offset, level), SampleSize()
        if (conjugate := conjugate_for(plan)).steady or offset is not None:
            basket = typical_basket(prior.fold.training.known)
            worth = sample_size(
                prior, replace(basket, offset=basket.offset + (offset or 0.0)), conjugate
            )
        mcse = errors(ess=worth.elir, ess_moment=worth.moment)
        return PriorPrediction(tau, *summaries, value_of(worth.elir), value_of(worth.moment), mcse)
    except UnresolvedError:
        return None
