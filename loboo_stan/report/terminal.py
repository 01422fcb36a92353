"""Results on a terminal, or piped to a file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from loboo_stan.baskets import Baskets
from loboo_stan.plan import Plan
from loboo_stan.plan.lock import LockStatus
from loboo_stan.records.analysis import Results
from loboo_stan.records.simulation import SimulationResults
from loboo_stan.report import findings
from loboo_stan.report.document import Block, Bullets, Heading, Paragraph, Table
from loboo_stan.report.document.layout import GAP, Grid, grids
from loboo_stan.report.document.text import visible
from loboo_stan.report.sections import (
    approaches,
    borrowing,
    comparison,
    cross_check,
    diagnostics,
    estimates,
    held_out,
    interim,
    new_baskets,
    notices,
    predictions,
    program,
    psis,
    sensitivity,
    stopping,
)
from loboo_stan.report.sections.view import View, each_model

MOST_ROWS = 400
"""Baskets times models, beyond which several models' tables are left to the report."""


def print_notices(lock: LockStatus, baskets: Baskets, console: Console) -> None:
    if blocks := list(notices.blocks(lock, baskets)):
        print_blocks(blocks, console)
        console.line()


def print_results(plan: Plan, baskets: Baskets, results: Results, console: Console) -> None:
    """The findings first, then the tables of the report's body. The caller prints failures."""
    print_blocks(program.explained(_results(View.of(plan, baskets, results))), console)


def print_simulation(
    plan: Plan, baskets: Baskets, results: SimulationResults, console: Console
) -> None:
    from loboo_stan.report.simulation import Simulated, main_tables

    print_blocks(main_tables(Simulated(plan, baskets, results)), console)


def print_table(table: Table, console: Console) -> None:
    for number, grid in enumerate(grids(_as_printed(table, console.encoding), console.width)):
        if number:
            console.line()
        _print(grid.title, console, "bold")
        if grid.groups:
            console.print(_group_headers(grid))
        console.print(_rich_table(grid))
        for note in grid.notes:
            _print(note, console, "dim")


def print_blocks(blocks: Iterable[Block], console: Console) -> None:
    """Figures and formulas are for the page, and are passed over."""
    previous = None
    for block in blocks:
        apart = isinstance(previous, Table) or getattr(previous, "style", "") == "finding"
        apart |= bool(getattr(previous, "lead", "")) != bool(getattr(block, "lead", ""))
        if previous and (isinstance(block, Table | Heading) or apart):
            console.line()
        match block:
            case Table():
                print_table(block, console)
            case Heading(text):
                _print(text, console, "bold")
            case Paragraph(text, warning, lead, style):
                bold = "bold" if warning or style == "finding" else ""
                if lead:
                    _print_item(Text.assemble((visible(lead), "bold"), " ", visible(text)), console)
                else:
                    _print(text, console, bold)
            case Bullets(items):
                for item in items:
                    _print_item(Text(visible(item)), console)
        previous = block


def _as_printed(table: Table, encoding: str) -> Table:
    """With the escapes that a narrow encoding will need, so that they are measured too."""

    def escaped(text: str) -> str:
        return text.encode(encoding, "backslashreplace").decode(encoding)

    columns = [
        replace(c, header=escaped(c.header), group=escaped(c.group), cells=[*map(escaped, c.cells)])
        for c in table.columns
    ]
    return replace(table, columns=columns)


def _print(text: str, console: Console, style: str = "") -> None:
    # rich reads markup and emoji codes in a str, but not in a Text.
    console.print(Text(visible(text), style))


def _print_item(text: Text, console: Console) -> None:
    for number, line in enumerate(text.wrap(console, console.width - 2)):
        line.rstrip()
        console.print(Text.assemble("  " if number else "- ", line))


def _group_headers(grid: Grid) -> RichTable:
    table, widths = RichTable.grid(padding=(0, GAP, 0, 0)), iter(grid.widths)
    for _, span in grid.groups:
        width = sum(islice(widths, span)) + GAP * (span - 1)
        table.add_column(width=width, justify="center", overflow="fold", vertical="bottom")
    table.add_row(*(Text(name, "bold") for name, _ in grid.groups))
    return table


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
    for number, row in enumerate(grid.rows):
        styles = ("bold" * grid.is_bold(number, place) for place in range(len(row)))
        if number and number in grid.headings:
            table.add_row()
        table.add_row(*map(Text, row, styles))
    return table


def _results(view: View) -> Iterator[Block]:
    yield from stopping.reminder(view.results)
    yield from findings.paragraphs(view)
    yield from borrowing.summary(view)
    yield from interim.blocks(view)
    if len(view.labels) * len(view.every) <= MOST_ROWS or not view.several_models:
        yield from held_out.tables(view)
        yield from estimates.tables(view)
    else:
        yield Paragraph("Each basket's results under each model are in the report.")
    if view.results.method == "psis":
        yield from each_model(view, psis.blocks)
    if view.results.interim is None:
        yield from stopping.table(view.results)
    yield from each_model(view, predictions.groups)
    yield from new_baskets.table(view)
    yield from new_baskets.priors(view)
    yield from comparison.blocks(view)
    yield from sensitivity.blocks(view)
    for each in view.every:
        said = [block.text for block in approaches.kfold_totals(each) if each is view]
        said += diagnostics.overview(each)
        said += [cross_check.outcome(each)] * bool(each.model.cross_check)
        if said:
            yield Paragraph(" ".join([each.lead, *said]).strip())
