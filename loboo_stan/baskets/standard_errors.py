"""A standard error from the other ways in which tables give precision."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import last_digit
from loboo_stan.numerics.arrays import Bools, Floats
from loboo_stan.plan.rules.endpoint import LOG_BY_HAND

ESTIMATED = "It is estimated from the basket's own patients, and treated as known."


def standard_errors(
    cells: Cells, headers: Mapping[str, str], values: Mapping[str, Floats], confidence: float | None
) -> Floats:
    """From `values` by role, with NaN for each row that was complained of."""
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
                "the square root of the estimate's variance.",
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
            require(
                (estimate < lower)
                | (estimate > upper)
                | (off_centre > 0.02 * (upper - lower) + rounding),
                "estimate",
                "the estimate is not in the middle of its interval.",
                LOG_BY_HAND,
            )
            z = NormalDist().inv_cdf((1 + confidence) / 2)
            errors = (upper - lower) / (2 * z)
            note = f"the width of a {100 * confidence:g}% normal interval over 2 × {z:.4f}."
    cells.notes.append(f"Each standard error is {note}")
    return np.where(faulty, np.nan, errors)
