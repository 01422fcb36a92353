"""Results on a terminal, or piped to a file."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from loboo_stan.baskets import Baskets
from loboo_stan.plan import Plan
from loboo_stan.plan.lock import LockStatus
from loboo_stan.records.analysis import Results
from loboo_stan.records.simulation import SimulationResults
from loboo_stan.report.document import Block, Bullets, Heading, Paragraph, Table
from loboo_stan.report.document.layout import Grid, grids
from loboo_stan.report.document.text import visible
from loboo_stan.report.sections import (
    approaches,
    comparison,
    cross_check,
    diagnostics,
    held_out,
    interim,
    notices,
    posterior,
    psis,
    sensitivity,
    stopping,
)
from loboo_stan.report.sections.view import View, views

MOST_ROWS_OF_OTHER_MODELS = 100
"""Beyond this, only the primary model's baskets are listed."""


def print_notices(lock: LockStatus, baskets: Baskets, console: Console) -> None:
    if blocks := list(notices.blocks(lock, baskets)):
        print_blocks(blocks, console)
        console.line()


def print_results(results: Results, console: Console) -> None:
    """The held-out table first, then only what the plan asked for. The caller prints failures."""
    print_blocks(_results(results), console)


def print_simulation(
    plan: Plan, baskets: Baskets, results: SimulationResults, console: Console
) -> None:
    from loboo_stan.report.simulation import Simulated, main_tables

    print_blocks(main_tables(Simulated(plan, baskets, results)), console)


def print_table(table: Table, console: Console) -> None:
    for number, grid in enumerate(grids(table, console.width)):
        if number:
            console.line()
        _print(grid.title, console, "bold")
        console.print(_rich_table(grid))
        for note in grid.notes:
            _print(note, console, "dim")


def print_blocks(blocks: Iterable[Block], console: Console) -> None:
    """Figures and formulas are for the page, and are passed over."""
    previous = None
    for block in blocks:
        if previous and (isinstance(block, Table | Heading) or isinstance(previous, Table)):
            console.line()
        match block:
            case Table():
                print_table(block, console)
            case Heading(text):
                _print(text, console, "bold")
            case Paragraph(text, warning):
                _print(text, console, "bold" if warning else "")
            case Bullets(items):
                for item in items:
                    _print(f"- {item}", console)
        previous = block


def _print(text: str, console: Console, style: str = "") -> None:
    # rich reads markup and emoji codes in a str, but not in a Text.
    console.print(Text(visible(text), style))


def _rich_table(grid: Grid) -> RichTable:
    table = RichTable(
        box=box.SIMPLE, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0),
        show_footer=bool(grid.errors), footer_style="dim",
    )  # fmt: skip
    footers = grid.errors or [""] * len(grid.headers)
    for header, footer, numeric, width in zip(
        grid.headers, footers, grid.numeric, grid.widths, strict=True
    ):
        justify = "right" if numeric else "left"
        table.add_column(Text(header), Text(footer), justify=justify, width=width, overflow="fold")  # type: ignore[arg-type]
    for row in grid.rows:
        table.add_row(*map(Text, row))
    return table


def _results(results: Results) -> Iterator[Block]:
    primary, *others = views(results)
    yield from interim.blocks(results)
    yield from _model(primary)
    if results.interim is None:
        yield from stopping.table(results)
    for view in others:
        if len(view.model.baskets or view.model.psis) <= MOST_ROWS_OF_OTHER_MODELS:
            yield from _model(view)
        else:
            yield Heading(view.titled("Totals (baskets are in the report)"))
            yield from _totals(view)
    if len(approaches.present(primary)) > 2:
        yield approaches.table(primary)
    if results.comparison:
        yield comparison.table(results)
    if others:
        yield from comparison.decisions(results)
    if found := results.sensitivity:
        view = View(results, found.model)
        if len(found.alternatives) > 1:
            yield from sensitivity.priors(view, found)
        if found.influence:
            yield sensitivity.strongest_influence(view, found)
            yield from sensitivity.changed_decisions(view, found)


def _model(view: View) -> Iterator[Block]:
    if view.model.baskets:
        yield held_out.table(view)
    elif view.model.psis:
        yield psis.table(view)
    yield from _totals(view)
    yield from held_out.groups(view)
    fit = view.model.full_fit
    primary = view.name == next(iter(view.results.models))
    if fit and (fit.exchangeable or (primary and fit.decisions)):
        yield posterior.effects(view, fit)
    if fit and len(view.results.models) == 1:
        yield from posterior.decisions(view, fit)


def _totals(view: View) -> Iterator[Block]:
    yield from held_out.totals(view)
    yield from approaches.kfold_totals(view)
    yield from map(Paragraph, diagnostics.overview(view))
    if view.model.baskets and view.model.psis:
        yield Paragraph(psis.reliability(view))
    if view.model.cross_check:
        yield Paragraph(cross_check.outcome(view))
