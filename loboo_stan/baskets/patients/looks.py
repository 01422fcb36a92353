"""Each basket's responders at a look, from a column that flags the patients who were in it."""

from dataclasses import replace
from itertools import compress

import numpy as np

from loboo_stan.baskets.cells import Cells, to_cell
from loboo_stan.baskets.look_counts import note_absent_columns, sizes_at
from loboo_stan.baskets.patients.codes import truth
from loboo_stan.baskets.patients.outcomes import Outcomes
from loboo_stan.numerics.arrays import Bools, Ints
from loboo_stan.plan import Plan
from loboo_stan.plan.data import BLANKS
from loboo_stan.plan.mistakes import nearest, quoted, refuse


def with_counts(
    plan: Plan, subjects: Cells, group: Ints, outcomes: Outcomes, basket_rows: Cells
) -> Cells:
    """`basket_rows` with counts in place of the flags, as a table of baskets would have them."""
    note_absent_columns(plan, subjects)
    patient, columns = outcomes.headers["patient"], dict(basket_rows.columns)
    alone = list(compress(outcomes.labels, np.bincount(group) == 1))
    for look in plan.design.looks if plan.design else ():
        if (name := look.observed) is None or name not in subjects.columns:
            continue
        flagged = _flagged(subjects, name)
        chosen = set(compress(subjects.columns[patient], flagged))
        rows = np.array([each in chosen for each in outcomes.cells.columns[patient]], dtype=bool)
        counted = np.bincount(group[flagged], minlength=len(outcomes.labels))
        if outcomes.rules.missing == "exclude":
            counted = outcomes.total(1.0 * (rows & outcomes.evaluable))[0]
        sizes = np.minimum(sizes_at(plan, look, outcomes.labels), outcomes.counted[0])
        for label, count, wanted in zip(outcomes.labels, counted, sizes, strict=True):
            if count and count != wanted:
                problem = f"it flags {count:g} of the patients counted in {quoted(label)}."
                remedy = f"Flag the first {wanted:g}, who make the look, or none of that basket."
                if count < wanted and (stray := nearest(label, (a for a in alone if a != label))):
                    remedy += f" Or is {quoted(stray)}, which one patient has, a slip for it?"
                subjects.complain(None, name, problem, remedy)
        responders = outcomes.total(1.0 * (rows & outcomes.responded()))[0]
        columns[name] = list(map(to_cell, np.where(counted, responders, np.nan).tolist()))
    refuse(subjects.faults)
    return replace(basket_rows, columns=columns)


def _flagged(subjects: Cells, column: str) -> Bools:
    values = subjects.columns[column]
    meanings = {value: value not in BLANKS and truth(value) for value in dict.fromkeys(values)}
    for value in (value for value, meaning in meanings.items() if meaning is None):
        remedy = "In a table of patients, `observed` is a flag: Y for those in the look."
        problem = f"{quoted(value)} is neither yes nor no."
        subjects.complain(values.index(value), column, problem, remedy)
    refuse(subjects.faults)
    return np.array([meanings[value] for value in values], dtype=bool)
