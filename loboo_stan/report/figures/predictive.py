"""Each basket's held-out distribution, with the observed value and its tail."""

import numpy as np
from scipy import special

from loboo_stan.checks.testable import place_of
from loboo_stan.records.held_out import BasketCheck, CountProbabilities, Quantiles
from loboo_stan.report import digits
from loboo_stan.report.document import Figure, RowPlot, Shape, TextColumn
from loboo_stan.report.document.plots import MOST_LABELLED
from loboo_stan.report.document.text import named
from loboo_stan.report.sections import outcomes
from loboo_stan.report.sections.view import View, is_outside

MOST_BARS = 110
CURVE_POINTS = 70
_SCALED = "Each distribution is scaled to its own peak. The dark part is the tail of the p-value."


def predictive(view: View) -> Figure | None:
    if not any(checks := view.checks):
        return None
    scale, interval = outcomes.scale(view), view.interval("prediction")
    ends = [each for _, each in outcomes.predicted(view, checks)]
    p_values = [
        digits.of(c if c and c.checked else None, "tail_probability", digits.p_value)
        for c in checks
    ]
    dense = len(checks) > MOST_LABELLED  # rows are then too thin for a distribution
    plot = RowPlot(
        view.labels,
        scale.axis,
        [
            outcomes.observed_series(view),
            outcomes.interval_series(view, f"{view.level} interval", checks),
        ],
        log=scale.log,
        limits=outcomes.limits(view),
        before=[TextColumn(*each) for each in outcomes.observed_columns(view).items()],
        after=[
            TextColumn(f"Predicted\n({view.level} interval)", ends),
            TextColumn("Predictive\np-value", p_values),
        ],
        marked=[is_outside(check) for check in checks],
        marked_name="Outside",
        shapes=[_shape(view, c) if c and c.size else None for c in checks if not dense],
    )
    outside = [check.basket for check in checks if check and is_outside(check)]
    source = "the other baskets" if view.borrows else "the priors"
    return Figure(
        view.titled(f"What {source} predicted for each basket, and what was observed"),
        f"For each basket, the held-out distribution of its {outcomes.name(view)}, with the "
        f"{interval} and the observed value. Outside the interval: {named(outside) or 'none'}.",
        plot,
        [
            *[_SCALED] * any(plot.shapes),
            *outcomes.uncertain_ends(checks),
        ],
    )


def _shape(view: View, check: BasketCheck) -> Shape | None:
    found, place = check.distribution, place_of(check, "observed")
    tail = view.results.tail
    upper = check.p_upper < check.p_lower if tail == "two_sided" else tail == "upper"
    if isinstance(found, Quantiles):
        return _density(view, check, found, upper)
    if not isinstance(found, CountProbabilities):
        return None
    places = np.arange(len(found.probabilities))
    step = outcomes.on_axis(view, check, 1.0) or 0.0
    in_tail = places >= place if upper else places <= place
    width = step if min(len(places), 2 * place_of(check, "upper")) <= MOST_BARS else None
    return Shape((step * places).tolist(), found.probabilities, in_tail.tolist(), width)


def _density(view: View, check: BasketCheck, found: Quantiles, upper: bool) -> Shape | None:
    """Quantiles are smooth in the normal score z of their level, and the density is φ(z) dz/dx."""
    log = outcomes.scale(view).log
    placed = [outcomes.on_axis(view, check, value) for value in (check.observed, *found.quantiles)]
    with np.errstate(divide="ignore"):
        observed, *known = np.log(np.array(placed, float)) if log else np.array(placed, float)
    x, z = np.array(known), special.ndtri(found.levels)
    if not np.isfinite(x).all() or (np.diff(x) <= 0).any():
        return None
    grid = np.linspace(z[0], z[-1], CURVE_POINTS)
    log_slope = np.interp(grid, (z[1:] + z[:-1]) / 2, np.log(np.diff(x) / np.diff(z)))
    slope = np.exp(log_slope)
    summed = np.cumsum(slope) - slope / 2
    at = np.interp(summed, np.interp(z, grid, summed), x)  # so that it passes through the quantiles
    height = np.exp(-(grid**2) / 2) / slope
    points = np.union1d(at, np.clip(observed, at[0], at[-1]))
    in_tail = points >= observed if upper else points <= observed
    heights = np.interp(points, at, height)
    return Shape((np.exp(points) if log else points).tolist(), heights.tolist(), in_tail.tolist())
