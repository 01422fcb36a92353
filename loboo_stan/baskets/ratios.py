"""Ratios given where differences are expected. Unlogged, they turn every decision round."""

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import last_digit
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan.mistakes import refuse
from loboo_stan.plan.rules.endpoint import LOG_BY_HAND

_ROUNDING_VARIANCE = 1 / 12 + 2 / 48
"""Of an estimate less its interval's midpoint, in squared units of the last digit."""
_MOST_FROM_ONE_ROW = 3.0
_RATIOS_ABOVE, _DIFFERENCES_BELOW = 1.0, -3.0
_STEADY_ROWS, _STEADY_SHARE = 3, 0.75

_REMEDY = f"{LOG_BY_HAND} If they are not ratios, add `scale: difference` to `endpoint`."


def check(cells: Cells, column: str, estimate: Floats, lower: Floats, upper: Floats) -> None:
    usable = np.isfinite(estimate) & (lower < upper)
    estimate, lower, upper = estimate[usable], lower[usable], upper[usable]
    if not usable.any() or min(lower.min(), estimate.min()) <= 0:
        return
    by_row = _log_likelihood_ratios(estimate, lower, upper)
    steady = np.count_nonzero(by_row > 1e-6) >= max(_STEADY_ROWS, _STEADY_SHARE * len(by_row))
    if steady or by_row.sum() > _RATIOS_ABOVE:
        problem = "these look like ratios: they lie nearer their intervals' geometric midpoints."
        cells.complain(None, column, problem, _REMEDY)
        refuse(cells.faults)
    if by_row.sum() > _DIFFERENCES_BELOW:
        cells.notes.append(
            "The estimates are read as means or differences, but their intervals are too narrow "
            f"to tell them from ratios. {_REMEDY}"
        )


def _log_likelihood_ratios(estimate: Floats, lower: Floats, upper: Floats) -> Floats:
    """Of a geometric against an arithmetic midpoint, with rounding as the only error."""
    unit = np.maximum(last_digit(estimate, lower, upper), 1e-12 * upper)
    arithmetic = (estimate - (lower + upper) / 2) / unit
    geometric = (estimate - np.sqrt(lower) * np.sqrt(upper)) / unit
    by_row: Floats = (arithmetic**2 - geometric**2) / (2 * _ROUNDING_VARIANCE)
    return by_row.clip(-_MOST_FROM_ONE_ROW, _MOST_FROM_ONE_ROW)
