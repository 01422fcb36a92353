"""A standard error from the other ways in which tables give precision."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import last_digit
from loboo_stan.baskets.ratios import OFF_CENTRE, STATE_RATIO
from loboo_stan.numerics.arrays import Bools, Floats

ESTIMATED = "It is estimated from the basket's own patients, and treated as known."


def standard_errors(
    cells: Cells,
    headers: Mapping[str, str],
    values: Mapping[str, Floats],
    confidence: float | None,
    *,
    logged: bool,
) -> Floats:
    """From `values` by role, with NaN for each row that was complained of.

    `logged` values are those of ratios, whose intervals were judged before they were logged.
    """
    faulty = np.zeros(len(cells), dtype=bool)

    def require(broken: Bools, role: str, problem: str, remedy: str) -> None:
        for row in np.flatnonzero(broken & ~faulty):
            cells.complain(int(row), headers[role], problem, remedy)
        faulty[broken] = True

    with np.errstate(all="ignore"):
        if "variance" in values:
            require(
                values["variance"] <= 0, "variance", "the variance is not above 0.", "Correct it."
            )
            errors, note = (
                np.sqrt(values["variance"]),
                f"the square root of the {'log ratio' if logged else 'estimate'}'s variance.",
            )
        elif confidence is None:
            sd, n = values["sd"], values["n"]
            require(sd <= 0, "sd", "the standard deviation is not above 0.", "Correct it.")
            require(
                (n < 1) | (n % 1 > 0),
                "n",
                "this is not a number of patients.",
                "Give a whole number, 1 or more.",
            )
            errors, note = sd / np.sqrt(n), f"sd / √n. {ESTIMATED}"
        else:
            lower, upper = values["lower"], values["upper"]
            estimate = values.get("estimate", (lower + upper) / 2)  # a design has none yet
            require(
                lower >= upper,
                "lower",
                "the lower end is not below the upper.",
                "See whether the columns are swapped.",
            )
            off_centre = abs((lower + upper) / 2 - estimate)
            rounding = last_digit(estimate, lower, upper)  # can put an interval off centre
            outside = (estimate < lower) | (estimate > upper)
            lopsided = outside | (off_centre > OFF_CENTRE * (upper - lower) + rounding)
            if not logged:
                problem = "the estimate is not in the middle of its interval."
                require(lopsided, "estimate", problem, STATE_RATIO)
            z = NormalDist().inv_cdf((1 + confidence) / 2)
            errors = (upper - lower) / (2 * z)
            interval = "interval on the log scale" if logged else "normal interval"
            note = f"the width of a {100 * confidence:g}% {interval} over 2 × {z:.4f}."
    cells.notes.append(f"Each standard error is {note}")
    return np.where(faulty, np.nan, errors)
