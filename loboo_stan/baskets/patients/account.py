"""The account of who was counted, and as what. It goes into the bundle, so it quotes no patient."""

from collections import Counter
from collections.abc import Mapping, Sequence

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.patients.follow_up import FollowUp, flag_role
from loboo_stan.baskets.patients.responses import Meaning, Response
from loboo_stan.baskets.table import FlowStep
from loboo_stan.numerics.arrays import Ints
from loboo_stan.plan.data import Patients
from loboo_stan.plan.mistakes import listed, quoted

NO_RECORD = "no record"

_TAIL_WORTH_A_NOTE = 3


def by_code(
    column: str, values: Sequence[str], responses: Mapping[str, Response]
) -> dict[Meaning, dict[str, int]]:
    """How many patients have each code, described for the flow."""
    counts: Counter[Response] = Counter()
    for value, count in Counter(values).items():
        counts[responses[value]] += count
    tally: dict[Meaning, dict[str, int]] = {}
    for response in sorted(counts, key=lambda response: response.code):
        prefix = "not evaluable, " if response.meaning == "not_evaluable" else ""
        description = f"{prefix}{column} is {quoted(response.code)}"
        tally.setdefault(response.meaning, {})[description] = counts[response]
    return tally


def at_landmark(follow_up: FollowUp, landmark: float) -> dict[Meaning, dict[str, int]]:
    """At a landmark, how many patients are on each side of it, or cannot be placed."""
    free, early = (
        int(rows.sum())
        for rows in (follow_up.free_at(landmark), follow_up.censored_before(landmark))
    )
    return {
        "responders": {f"free of the event at {landmark:g}": free},
        "non_responders": {f"the event by {landmark:g}": follow_up.time.size - free - early},
        "not_evaluable": {f"censored before {landmark:g}": early},
    }


def event_steps(follow_up: FollowUp, headers: Mapping[str, str]) -> list[FlowStep]:
    """They show which way round the flag was read."""
    role, events = flag_role(headers), int(follow_up.event.sum())
    event, censored = ("1", "0") if role == "event" else ("0", "above 0")
    return [
        FlowStep(f"Of these, with the event: {headers[role]} is {event}", events),
        FlowStep(
            f"Of these, censored: {headers[role]} is {censored}", follow_up.time.size - events
        ),
    ]


def steps(
    rules: Patients, tally: Mapping[Meaning, Mapping[str, int]], counted: int
) -> list[FlowStep]:
    def each(heading: str, meaning: Meaning) -> list[FlowStep]:
        return [FlowStep(f"{heading}: {why}", n) for why, n in tally.get(meaning, {}).items()]

    excluded = rules.missing == "exclude"
    kept = bool(rules.responders or rules.landmark) and not excluded
    return [
        *(each("Excluded", "not_evaluable") if excluded else ()),
        FlowStep("Patients counted", counted),
        *(each("Of these, non-responders", "not_evaluable") if kept else ()),
        *each("Of these, responders", "responders"),
        *each("Of these, non-responders", "non_responders"),
    ]


def unevaluable_note(rules: Patients, labels: Sequence[str], sizes: Ints, evaluable: Ints) -> str:
    """`sizes` and `evaluable` are each basket's patients."""
    total, count = int(sizes.sum()), int((sizes - evaluable).sum())
    if not count:
        return f"All {total:,} patients had an evaluable outcome."
    fate = "are left out" if rules.missing == "exclude" else "count as non-responders"
    note = f"{count:,} of {total:,} patients ({100 * count / total:.3g}%)"
    note += f" had no evaluable outcome. They {fate}."
    if empty := [label for label, n in zip(labels, evaluable, strict=True) if not n]:
        note += f" Nobody in {listed(empty)} had one."
    return note


def no_record_note(subjects: Cells, records: Cells, patient: str) -> str:
    everyone, recorded = subjects.columns[patient], set(records.columns[patient])
    note = f"Patients with no record in {records.file}: {len(everyone) - len(recorded):,}."
    tail = next((n for n, name in enumerate(reversed(everyone)) if name in recorded), 0)
    if tail >= _TAIL_WORTH_A_NOTE:
        note += f" They include the last {tail:,} of {subjects.file}, as when a file is cut short."
    return f"{note} See whether the file is complete."
