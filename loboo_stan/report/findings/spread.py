"""How much the baskets differ, and what that leaves to expect of a new one."""

import math
from collections.abc import Iterator

from loboo_stan.records.posterior import Summary
from loboo_stan.report import digits
from loboo_stan.report.scales import Scale, transformed
from loboo_stan.report.sections import whole_trial
from loboo_stan.report.sections.view import View

MEDIAN_GAP = math.sqrt(2) * 0.6744897501960817
"""Between two draws from a normal distribution, in sds."""
LARGEST_LOG_FACTOR = math.log(1000)
TAU, RATIO = Scale("τ", positive=True), Scale("ratio", positive=True)


def between_baskets(view: View) -> Iterator[str]:
    fit, model, link = view.model.full_fit, view.stated, view.endpoint.wording.link
    if model.structure == "pooled":
        yield "The model allows none: it takes the baskets to share one effect."
    elif model.structure == "independent":
        yield "It is not estimated: the model treats each basket apart from the others."
    if fit is None or not isinstance(tau := fit.tau, Summary) or model.structure == "pooled":
        return
    whose = "exchangeable baskets" if model.structure == "exnex" else "baskets"
    what = "standard deviation" if model.effects.df is None else "scale of the differences"
    subject = f"The {what} between {whose}, τ,"
    scale = f" on the {link} scale" * (link != "identity")
    beyond = ", beyond what the covariates explain" * bool(model.covariates)
    if tau.lower == tau.upper:
        yield f"{subject} is fixed by the plan at {TAU.given(tau.median)}{scale}{beyond}."
    else:
        yield f"{subject} is {TAU.stated(tau, view.interval('credible'))}{scale}{beyond}."
    gap, error = MEDIAN_GAP * tau.median, MEDIAN_GAP * tau.mcse["median"]
    if model.effects.df is not None or not gap:
        return
    if link == "identity":
        yield f"At that value, two of them typically differ by {digits.significant(gap, error)}."
    elif gap < LARGEST_LOG_FACTOR:
        factor = digits.significant(math.exp(gap), math.exp(gap) * error, 2 + (gap < 0.1))
        yield f"At that value, two of them typically differ {factor}-fold in {_amount(view)}."


def _amount(view: View) -> str:
    return "the odds of response" if view.scale.percent else view.scale.name


def new_basket(view: View) -> Iterator[str]:
    if (fit := view.model.full_fit) is None:
        return
    interval = view.interval("credible")
    typical = ", with any covariates at their centres," * bool(view.stated.covariates)
    subject = f"For a basket that was not studied{typical or ','} the predicted"
    if effect := whole_trial.new_basket(view):
        yield f"{subject} {view.scale.name} is {view.scale.stated(effect, interval)}."
    elif view.endpoint.wording.link == "identity":
        found = view.scale.stated(fit.new_theta, interval)
        yield f"{subject} difference from its own reference is {found}."
    else:
        sign = 1 if view.endpoint.rising else -1
        ratio = transformed(fit.new_theta, lambda theta: math.exp(min(sign * theta, 700)))
        kind = "odds ratio against" if view.scale.percent else "ratio to"
        yield f"{subject} {kind} its own reference is {RATIO.stated(ratio, interval)}."
    if not view.borrows:
        yield "That is the prior alone, since this model borrows nothing."
