"""Which arm each subject is in."""

from collections import Counter

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.patients.codes import check_spelling
from loboo_stan.baskets.table import FlowStep
from loboo_stan.numerics.arrays import Bools, Ints
from loboo_stan.plan.data import BLANKS, Patients
from loboo_stan.plan.mistakes import listed, quoted

USUAL_COLUMNS = ("ARM", "TRT01P", "TRTP")


def in_control(subjects: Cells, column: str, rules: Patients, flow: list[FlowStep]) -> Bools:
    """Nobody is dropped for being in neither arm: the plan's population must do that."""
    values, arms = subjects.columns[column], rules.arms
    counts, named = Counter(values), [*arms["treated"], *arms["control"]]
    if check_spelling(subjects, column, counts, named):
        return np.zeros(len(values), dtype=bool)
    others = [value for value in counts if value not in named]
    if absent := [value for value in named if value not in counts]:
        problem = f"no patient has {listed(absent)}, which the plan names as an arm."
        subjects.complain(None, column, problem, f"Choose from {listed(counts)}.")
    elif others:
        patients = sum(counts[value] for value in others)
        found = "no arm" if set(others) <= set(BLANKS) else f"another arm, {listed(others)}"
        problem = f"{patients:,} of the patients have {found}."
        remedy = (
            f"Leave them out by listing {listed(named)} under {quoted(column)} in "
            "data.patients.population, or add their arm to `treated` or `control`."
        )
        subjects.complain(values.index(others[0]), column, problem, remedy)
    for arm, codes in arms.items():
        description = f"Of these, {arm}: {column} is {' or '.join(codes)}"
        flow.append(FlowStep(description, sum(counts[code] for code in codes)))
    return np.fromiter(map(set(arms["control"]).__contains__, values), bool, len(values))


def note_pooled(subjects: Cells, columns: list[str], basket: Ints) -> None:
    """Of a plan with one arm, whose baskets seem to hold several."""
    for column in columns:
        if len(set(zip(basket.tolist(), subjects.columns[column], strict=True))) > len(
            np.unique(basket)
        ):
            subjects.notes.append(
                f"The column {column} of {subjects.file} varies within a basket, and all its "
                "patients are analysed as one arm. Give it the role `arm` to compare two, or "
                "choose one in data.patients.population."
            )
            return
