"""The trial as a whole and a new basket, on the scale of the baskets' estimates."""

from loboo_stan.folds.masking import Description
from loboo_stan.model.terms import per_basket
from loboo_stan.records.posterior import Summary
from loboo_stan.report.scales import exactly, transformed
from loboo_stan.report.sections.view import View

WHOLE_TRIAL, NEW_BASKET = "Whole trial", "New basket"


def pooled(view: View) -> Summary | None:
    """All patients as if they were one basket. Ratios and estimates cannot simply be added."""
    data = view.baskets
    if data.control is not None or view.endpoint.conjugate or not data.size.any():
        return None
    totals = float(data.outcome.sum()), float(data.size.sum())
    return exactly(*view.endpoint.unborrowed(*totals, view.results.interval))


def overall(view: View) -> Summary | None:
    """The basket whose effect is `mu`. There is none where the baskets' references differ."""
    fit, reference = view.model.full_fit, view.stated.reference
    if fit is None or not isinstance(fit.mu, Summary) or fit.new_effect is None:
        return None
    offset = 0.0
    if reference is not None:
        offset = float(view.endpoint.link(per_basket(reference, Description.of(view.baskets))[0]))
    return transformed(fit.mu, lambda mu: float(view.endpoint.inverse_link(offset + mu)))


def modelled(view: View) -> Summary | None:
    """The model speaks for the whole trial only where the patients cannot be pooled."""
    return None if pooled(view) else overall(view)


def new_baskets(view: View) -> dict[str, Summary]:
    """A typical one, unless the baskets' references differ, and then those of the plan."""
    fit = view.model.full_fit
    typical = {NEW_BASKET: fit.new_effect} if fit and fit.new_effect else {}
    return typical | {f"New: {each.basket}": each.effect for each in view.model.new_baskets}


def note(view: View) -> str:
    said = []
    if pooled(view):
        said.append(f"{WHOLE_TRIAL}: all patients pooled, as observed, with its CI.")
    elif overall(view):
        said.append(f"{WHOLE_TRIAL}: the centre of the baskets under the model.")
    if NEW_BASKET in new_baskets(view):
        said.append(f"{NEW_BASKET}: the prediction for one that was not studied.")
    return " ".join(said)
