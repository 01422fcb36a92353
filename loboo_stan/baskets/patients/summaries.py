"""From the patients' evaluable outcomes to each basket's outcome and size."""

from collections.abc import Callable

import numpy as np

from loboo_stan.baskets.patients import survival
from loboo_stan.baskets.patients.outcomes import Outcomes, Summed
from loboo_stan.baskets.standard_errors import ESTIMATED
from loboo_stan.plan.columns import Summary
from loboo_stan.plan.mistakes import quoted
from loboo_stan.plan.rules.times import MARKS_CENSORING


def _responders(outcomes: Outcomes) -> Summed:
    return Summed(outcomes.total(1.0 * outcomes.responded()), outcomes.counted)


def _mean(outcomes: Outcomes) -> Summed:
    (values,), count = outcomes.numbers("value"), outcomes.counted
    with np.errstate(all="ignore"):
        mean = outcomes.total(values) / count
        variance = outcomes.total((values - mean.ravel()[outcomes.group]) ** 2) / (count - 1)
        errors = np.sqrt((variance / count).sum(axis=0, keepdims=True))
        # Equal values leave a spread of rounding error alone, which must not pass for precision.
        usable = np.isfinite(errors) & (errors > 1e-14 * abs(mean).max(axis=0))
    needed = "two values that differ" + ", and two patients in each arm" * outcomes.has_arms
    for index in np.flatnonzero(~usable):
        problem = f"the basket {quoted(outcomes.labels[index])} has no standard error."
        remedy = f"It needs {needed}. Merge it, or leave it out of the population."
        outcomes.cells.complain(None, outcomes.headers["value"], problem, remedy)
    if not outcomes.has_arms:
        outcomes.cells.notes.append(
            f"Each estimate is a mean, and its standard error is sd / √n. {ESTIMATED}"
        )
        return Summed(mean, errors)
    outcomes.cells.notes.append(
        "Each estimate is the treated mean less the control mean, and its standard error is the "
        f"root of the sum of each arm's sd² / n. {ESTIMATED}"
    )
    descriptives = outcomes.described(patients=count, mean=mean, sd=np.sqrt(variance))
    return Summed(mean[:1] - mean[1:], errors, descriptives)


def _events(outcomes: Outcomes) -> Summed:
    if MARKS_CENSORING.search(name := outcomes.headers["events"]):
        problem = "it would count the censored patients, since 0 is an event."
        remedy = "Use the roles `time` and `censored`, or a column that counts events."
        outcomes.cells.complain(None, name, problem, remedy)
    events, exposure = outcomes.numbers("events", "exposure")
    for row, pair in enumerate(zip(events.tolist(), exposure.tolist(), strict=True)):
        for role, problem, remedy in outcomes.endpoint.row_faults(*pair):
            outcomes.cells.complain(row, outcomes.headers[role], problem, remedy)
    return Summed(outcomes.total(events), outcomes.total(exposure))


SUMMARIES: dict[Summary, Callable[[Outcomes], Summed]] = {
    "responders": _responders,
    "mean": _mean,
    "events": _events,
    "landmark": survival.landmark_counts,
    "times": survival.times_at_risk,
    "cox": survival.cox_estimates,
}
