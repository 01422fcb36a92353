"""What was observed, before any model."""

from collections.abc import Iterator

from loboo_stan.plan.columns import ARMS
from loboo_stan.report.document.text import counted, quoted
from loboo_stan.report.rounding import given, whole
from loboo_stan.report.sections import outcomes, stopping
from loboo_stan.report.sections.view import View


def sentences(view: View) -> Iterator[str]:
    data, baskets = view.baskets, counted(len(view.labels), "basket")
    outcome, size = float(data.outcome.sum()), float(data.size.sum())
    if data.control is not None:
        control = _total(view, float(data.control.outcome.sum()), float(data.control.size.sum()))
        treated = _total(view, outcome, size)
        yield f"In {baskets} there were {treated} on treatment, and {control} on control."
    elif view.endpoint.discrete:
        yield f"In {baskets} there were {_total(view, outcome, size)}."
    elif view.plan.endpoint.type == "time_to_event":
        patients = data.descriptives.get("patients")
        among = "" if patients is None else f" among {whole(patients.sum())} patients"
        yield f"In {baskets} there were {counted(int(size), 'event')}{among}."
    elif "treated_events" in (known := data.descriptives):
        treated, control = (
            f"{counted(int(known[f'{arm}_events'].sum()), 'event')} among "
            f"{whole(known[f'{arm}_patients'].sum())} patients"
            for arm in ARMS
        )
        yield f"In {baskets} there were {treated} on treatment, and {control} on control."
    yield from _range(view)
    yield from stopping.sentences(view.results)


def _total(view: View, count: float, size: float) -> str:
    wording = view.endpoint.wording
    rate = f" ({outcomes.rate(view, count, size)})" if size else ""
    noun = wording.outcome.removesuffix("s" * (count == 1))
    if outcomes.is_binomial(view):
        return f"{whole(count)} {noun} among {whole(size)} {wording.size}{rate}"
    return f"{whole(count)} {noun} in {given(size)} units of {wording.size}{rate}"


def _range(view: View) -> Iterator[str]:
    own, sizes = outcomes.own_estimates(view), view.baskets.size
    known = [(each.median, row) for row, each in enumerate(own) if each]
    if not known:
        return
    # Of baskets that tie, the largest is named.
    _, lowest = min(known, key=lambda each: (each[0], -sizes[each[1]]))
    _, highest = max(known, key=lambda each: (each[0], sizes[each[1]]))
    parts, counts = view.scale.parts(own), outcomes.observed(view)
    one_arm = view.endpoint.discrete and view.baskets.control is None
    name = view.scale.name if view.endpoint.discrete else outcomes.name(view)

    def value(row: int) -> str:
        return f"{(parts[row] or [''])[0]}{view.scale.unit}"

    def place(row: int) -> str:
        if not sizes[row]:
            return f"{quoted(view.labels[row])}, which had no event"
        return f"{value(row)} in {quoted(view.labels[row])}" + f" ({counts[row]})" * one_arm

    if view.plan.endpoint.type == "time_to_event":
        name += ", under a constant hazard,"
    if len({each for each, _ in known}) == 1:
        yield f"The observed {name} was {value(lowest)} in every basket with data."
    else:
        yield f"The observed {name} ran from {place(lowest)} to {place(highest)}."
