"""Tables of scenarios by baskets, in which each measure has the models in adjacent rows."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from loboo_stan.endpoints.control_arm import WithControlArm
from loboo_stan.plan.scenarios import control_rates
from loboo_stan.records.simulation import BasketRates, Characteristics
from loboo_stan.report import rounding
from loboo_stan.report.columns import Estimated, words
from loboo_stan.report.document import Column, Table
from loboo_stan.report.document.text import named
from loboo_stan.report.scales import Scale
from loboo_stan.report.sections.constants import true_name
from loboo_stan.report.simulation import printing
from loboo_stan.report.simulation.printing import Number
from loboo_stan.report.simulation.view import Simulated

DRAWN = "drawn"
NOT_DEFINED = "\N{EN DASH}"


@dataclass(frozen=True)
class Measure:
    label: str
    key: str
    """The field of a basket's record."""
    printer: Callable[[Number], str] = printing.rate
    whole: Mapping[str, str] = field(default_factory=dict)
    """Fields of the whole trial that stand beside the baskets', by header."""
    look: int | None = None
    drawn_only: bool = False
    """Of use only where each trial draws its true values."""

    def of(self, found: Characteristics) -> list[Number | None]:
        if self.drawn_only and found.baskets[0].truth is not None:
            return []
        records: list[Estimated] = [
            each if self.look is None else each.looks[self.look] for each in found.baskets
        ]
        return [Number.of(record, self.key, found.exact) for record in records]


@dataclass(frozen=True)
class _Row:
    label: str
    cells: list[str]
    whole: Mapping[str, str] = field(default_factory=dict)
    marked: bool = False
    heading: bool = False


def occurs(view: Simulated, measure: Measure, *models: str) -> bool | None:
    """Whether it is ever other than 0, by default under any model; None if it was not counted."""
    cases = (each for model in models or view.models for _, each in view.under(model))
    found = [number for each in cases for number in measure.of(each) if number]
    return any(number.value for number in found) if found else None


def table(
    view: Simulated,
    title: str,
    measures: Sequence[Measure],
    *notes: str,
    controls: bool = False,
    marked: Callable[[Characteristics], bool] = lambda _: False,
) -> Iterator[Table]:
    """A measure that is 0 throughout gets no rows, and a table of nothing else is left out."""
    pairs = [(each, model, occurs(view, each, model)) for each in measures for model in view.models]
    if not (shown := [(measure, model) for measure, model, found in pairs if found]):
        return
    rows = [
        row
        for scenario in view.results.simulation
        for row in [
            *_truths(view, scenario, controls),
            *_rows(view, scenario, shown, len(measures) > 1, marked),
        ]
    ]
    columns = [
        words("Scenario and model" if view.several_models else "Scenario", (r.label for r in rows))
    ]
    columns += [
        Column(label, [row.cells[j] for row in rows]) for j, label in enumerate(view.baskets.labels)
    ]
    for k, header in enumerate(dict.fromkeys(header for each, _ in shown for header in each.whole)):
        cells = [row.whole.get(header, "") for row in rows]
        if set(cells) - {"", NOT_DEFINED}:
            columns.append(Column(header, cells, marked=[r.marked and not k for r in rows]))
    said = [f"A scenario's first row gives each basket's {true_name(view.plan)}"]
    said[0] += ", with * if it is active." if any("*" in "".join(r.cells) for r in rows) else "."
    if never := [_label(view, each, model, True) for each, model, found in pairs if found is False]:
        notes = (*notes, f"Left out as 0% throughout: {named(never)}.")
    headings = [number for number, row in enumerate(rows) if row.heading]
    yield Table(title, columns, [" ".join(filter(None, [*said, *notes]))], headings=headings)


def _truths(view: Simulated, scenario: str, controls: bool) -> Iterator[_Row]:
    def truth(rates: BasketRates) -> str:
        if rates.truth is None:
            return DRAWN
        return view.scale.given(rates.truth) + "*" * (rates.null == 0)

    baskets = view.results.simulation[scenario][view.models[0]].baskets
    yield _Row(scenario, [truth(each) for each in baskets], heading=True)
    if controls and isinstance(endpoint := view.endpoint, WithControlArm):
        arm, rates = endpoint.arm, control_rates(view.plan, scenario, len(baskets))
        cells = [DRAWN] * len(baskets) if rates is None else list(map(Scale.of(arm).given, rates))
        yield _Row("True control rate", cells)


def _label(view: Simulated, measure: Measure, model: str, with_measure: bool) -> str:
    if not view.several_models:
        return measure.label
    return f"{measure.label}, {model}" if with_measure else model


def _rows(
    view: Simulated,
    scenario: str,
    shown: Sequence[tuple[Measure, str]],
    with_measure: bool,
    marked: Callable[[Characteristics], bool],
) -> Iterator[_Row]:
    for measure, model in shown:
        found = view.results.simulation[scenario][model]
        if any(numbers := measure.of(found)):
            whole = {h: Number.of(found, name, found.exact) for h, name in measure.whole.items()}
            yield _Row(
                _label(view, measure, model, with_measure),
                [measure.printer(each) if each else NOT_DEFINED for each in numbers],
                {h: measure.printer(each) if each else NOT_DEFINED for h, each in whole.items()},
                bool(whole) and marked(found),
            )


def precision(view: Simulated, *measures: Measure) -> str:
    """Of a table of rates."""
    if view.all_exact:
        return "The rates are exact."
    errors = [0.0]
    for measure in measures:
        for found in (each for model in view.models for _, each in view.under(model)):
            errors += [each.error for each in measure.of(found) if each]
            errors += [found.mcse.get(name, 0.0) for name in measure.whole.values()]
    largest = rounding.fixed(max(math.ceil(1000 * max(errors)), 1) / 10, 1)
    return f"The standard error of a simulated rate is at most {largest} percentage points."


def error_note(view: Simulated) -> str:
    return "" if view.all_exact else "Standard errors of simulation are in brackets."
