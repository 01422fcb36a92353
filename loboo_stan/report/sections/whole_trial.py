"""The trial as a whole and new baskets, on the scale of the baskets' estimates."""

import statistics

from loboo_stan.folds.masking import Description
from loboo_stan.model.terms import per_basket
from loboo_stan.records.posterior import Summary
from loboo_stan.report.scales import exactly, transformed
from loboo_stan.report.sections.constants import names
from loboo_stan.report.sections.view import View

WHOLE_TRIAL, NEW_BASKET = "Whole trial", "New basket"


def pooled(view: View) -> Summary | None:
    """All patients as if they were one basket. Ratios and estimates cannot simply be added."""
    data = view.baskets
    if data.control is not None or view.endpoint.conjugate or not data.size.any():
        return None
    totals = float(data.outcome.sum()), float(data.size.sum())
    return exactly(*view.endpoint.unborrowed(*totals, view.results.interval))


def _references(view: View) -> list[float]:
    stated = view.stated.reference
    return [] if stated is None else per_basket(stated, Description.of(view.baskets)).tolist()


def at_median_reference(view: View, theta: Summary) -> Summary:
    references = _references(view)
    offset = float(view.endpoint.link(statistics.median_low(references))) if references else 0.0
    return transformed(theta, lambda value: float(view.endpoint.inverse_link(offset + value)))


def condition(view: View) -> str:
    """What `at_median_reference` supposes, where the baskets' references differ."""
    if len(set(references := _references(view))) < 2:
        return ""
    name = names(view.plan).get(str(view.stated.reference), "reference")
    return f", if its {name} is {view.scale.given(statistics.median_low(references))}"


def overall(view: View) -> Summary | None:
    """The basket whose effect is `mu`. There is none where the baskets' references differ."""
    fit = view.model.full_fit
    if fit is None or not isinstance(fit.mu, Summary) or condition(view):
        return None
    return at_median_reference(view, fit.mu)


def modelled(view: View) -> Summary | None:
    """The model speaks for the whole trial only where the patients cannot be pooled."""
    return None if pooled(view) else overall(view)


def new_baskets(view: View) -> dict[str, Summary]:
    """A typical one, and then those of the plan, unless they would only repeat it."""
    if (fit := view.model.full_fit) is None:
        return {}
    typical = fit.new_effect or at_median_reference(view, fit.new_theta)
    planned = {f"New: {each.basket}": each.effect for each in view.model.new_baskets}
    if all(_are_typical(each) for each in view.every):
        planned = {}
    return {NEW_BASKET: typical} | planned


def _are_typical(view: View) -> bool:
    fit = view.model.full_fit
    effects = [fit.new_effect if fit else None, *(each.effect for each in view.model.new_baskets)]
    return len(set(view.scale.cells(effects))) == 1


def note(*views: View) -> str:
    """Of the models that a table or a figure shows."""
    said = []
    if pooled(views[0]):
        said.append(f"{WHOLE_TRIAL}: all patients pooled, as observed, with its CI.")
    elif any(map(overall, views)):
        said.append(f"{WHOLE_TRIAL}: the centre of the baskets under the model.")
    conditions = set(filter(None, map(condition, views)))
    supposed = ", at the median reference" if len(conditions) > 1 else "".join(conditions)
    said.append(f"{NEW_BASKET}: the prediction for one that was not studied{supposed}.")
    return " ".join(said)
