"""The outcomes that each basket of each trial could have had, for its held-out check.

As in `run`: a basket that closed early keeps the looks that it passed, and one that took patients
after the look that stopped it is predicted at its actual size. A look after its stop has no
bounds here, since in stage-wise order they change neither its tails nor its score.
"""

import numpy as np

from loboo_stan.conduct.course import TrialCourses
from loboo_stan.engines.quadrature.many_trials.trials import Ending
from loboo_stan.folds.looks import Bound, Looks
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.numerics.arrays import Floats, Ints, distinct_rows


def endings(course: TrialCourses, sizes: Floats) -> tuple[Ints, list[Ending]]:
    """`sizes` are by stage and basket. Returns the fields of `ManyTrials`."""
    at_looks, size = sizes[:-1].T.astype(int), course.size.astype(int)
    last = np.arange(at_looks.shape[1]) == course.stopped_at[..., None]
    had = (at_looks < size[..., None]) | last
    overran = (last & (at_looks < size[..., None])).any(axis=2)
    checked = had.any(axis=2) & ~overran
    bounds = [np.where(had, each, 0)[checked] for each in (at_looks, course.low, course.high)]
    final = np.where(course.stopped, sizes[-1], size)[checked].astype(int)
    stated = np.column_stack([final, *bounds])
    first, plan = distinct_rows(stated)
    plans = [
        Looks(tuple(Bound(*b) for b in row[1:].reshape(3, -1).T.tolist() if b[0]), int(row[0]))
        for row in stated[first]
    ]
    outcomes = np.column_stack([plan, course.outcome[checked].astype(int), size[checked]])
    first, which = distinct_rows(outcomes)
    found, places = list[Ending](), []
    for number, responders, patients in outcomes[first].tolist():
        # There is no rank only if a look could not be judged, and then the trial has failed.
        rank = WithLooks.of(plans[number]).rank(responders, patients)
        places.append(-1 if rank is None else len(found))
        found += [] if rank is None else [(plans[number], rank)]
    ending = np.full(size.shape, -1)
    ending[checked] = np.array(places, dtype=int)[which]
    return ending, found
