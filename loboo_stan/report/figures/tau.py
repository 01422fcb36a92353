"""What the trial has added to the prior on the spread between baskets."""

import numpy as np

from loboo_stan.report.document import Curve, Figure, LinePlot
from loboo_stan.report.sections.view import View


def tau(view: View) -> Figure | None:
    if not (fit := view.model.full_fit) or not (found := fit.tau_curves):
        return None
    edges = np.array(found.edges)
    centres, widths = ((edges[1:] + edges[:-1]) / 2).tolist(), np.diff(edges)
    curves = [
        Curve("Posterior", centres, np.maximum(found.posterior / widths, 0).tolist(), filled=True),
        Curve("Prior", centres, (found.prior / widths).tolist()),
    ]
    link = view.endpoint.wording.link
    axis = "τ, the SD between baskets" + f" ({link} scale)" * (link != "identity")
    return Figure(
        view.titled("Prior and posterior of τ"),
        "The prior and posterior densities of tau, the standard deviation between baskets.",
        LinePlot(axis, "Density", curves, (0, None)),
        ["Where the two are alike, the data say little about τ, and the prior sets the borrowing."],
    )
