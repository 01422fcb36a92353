"""What a model's priors say before there are any data."""

from collections.abc import Mapping

import numpy as np

from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.quadrature.prior import prior_fit
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.plan import Plan
from loboo_stan.plan.schema import Model
from loboo_stan.records.posterior import PriorPrediction
from loboo_stan.results.summaries import new_basket_summaries, tau_summary


def prior_prediction(plan: Plan, model: str | Model) -> PriorPrediction | None:
    """None if a prior is so vague that the prediction passes what a number can hold.

    Weights that come from a column are not known yet, so the basket is then an exchangeable one.
    """
    model = plan.models[model] if isinstance(model, str) else model
    endpoint, level = ENDPOINTS[plan.endpoint.type], plan.checks.interval
    stated, reference = model.exchangeable_weight, model.reference
    weight = float(model.structure != "independent")
    if isinstance(stated, Mapping):
        weight = float(np.mean(list(stated.values())))
    elif isinstance(stated, float | int):
        weight = stated
    offset = None
    if not isinstance(reference, str):
        offset = 0.0 if reference is None else float(endpoint.link(reference))
    try:
        fit = prior_fit(Hierarchy.of(model, endpoint), weight)
        tau = tau_summary(fit, fit.tau_marginal(), level) if fit.hierarchy.names else None
        return PriorPrediction(tau, *new_basket_summaries(fit, offset, level))
    except UnresolvedError:
        return None
