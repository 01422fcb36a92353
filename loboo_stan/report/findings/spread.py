"""How much the baskets differ, and what that leaves to expect of a new one."""

import math
from collections.abc import Iterator
from functools import partial

from loboo_stan.records.posterior import Summary
from loboo_stan.report import digits
from loboo_stan.report.document.text import quoted
from loboo_stan.report.scales import Scale
from loboo_stan.report.sections import outcomes, whole_trial
from loboo_stan.report.sections.constants import names
from loboo_stan.report.sections.view import View

MEDIAN_GAP = math.sqrt(2) * 0.6744897501960817
"""Between two draws from a normal distribution, in sds."""
LARGEST_LOG_FACTOR = math.log(1000)
TAU = Scale("τ", positive=True)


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
    subject = f"The {what} between {whose} (tau)"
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
    if not view.scale.percent:
        return view.scale.name
    return "the odds of " + outcomes.event(view).replace("event", "an event")


def new_basket(view: View) -> Iterator[str]:
    if (fit := view.model.full_fit) is None:
        return
    effect = whole_trial.new_baskets(view)[whole_trial.NEW_BASKET]
    supposed = whole_trial.condition(view)
    supposed += ", with any covariates at their centres" * bool(view.stated.covariates)
    stated = view.scale.stated(effect, view.interval("credible"))
    yield f"For one that was not studied{supposed}, the predicted {view.scale.name} is {stated}."
    if (typical := fit.typical) and typical.probability is not None and view.plan.decision:
        side = "below" if view.plan.decision.better == "lower" else "above"
        own = names(view.plan).get(str(view.plan.decision.threshold), "threshold")
        bound = f"its {own}" if typical.threshold is None else view.scale.given(typical.threshold)
        chance = digits.of(typical, "probability", partial(digits.probability, decimals=2))
        yield f"The probability that its {view.scale.name} is {side} {bound} is {chance}."
    if not view.borrows:
        yield "That is the prior alone, since this model borrows nothing."


def prior_conflicts(view: View) -> Iterator[str]:
    for each in view.every:
        if (fit := each.model.full_fit) and (check := fit.mu_check) and check.conflict:
            whose = f" of model {quoted(each.name)}" * view.several_models
            yield (
                f"The baskets lie {check.conflict} what the prior on mu{whose} expected (prior "
                f"predictive {digits.stated_p(check)}), so that prior pulls the estimates "
                f"{'down' if check.conflict == 'above' else 'up'}."
            )
