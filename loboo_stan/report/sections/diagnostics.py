"""How each fit went."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from loboo_stan.records.diagnostics import FitDiagnostics
from loboo_stan.report import rounding
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Bullets, Paragraph, Table
from loboo_stan.report.document.text import counted, listed
from loboo_stan.report.rounding import fixed, whole
from loboo_stan.report.sections.view import View

MOST_REASONS = 5


def blocks(view: View) -> Iterator[Block]:
    yield from _points_table(view)
    for each in view.every:
        yield from _of_model(each)


def _of_model(view: View) -> Iterator[Block]:
    fits = view.model.diagnostics
    yield from (Paragraph(text, lead=view.lead) for text in overview(view))
    if sampled := [fit for fit in fits if fit.tries]:
        yield _sampler_table(view, sampled)
    if problems := [f"{fit.fit}: {problem}" for fit in fits for problem in fit.problems]:
        yield Paragraph("Problems that remained:", warning=True)
        yield Bullets(problems)


def stand_ins(view: View) -> Iterator[str]:
    """Which of a Stan run's fits were made by another method, and why."""
    fits, by_reason = view.model.diagnostics, defaultdict(list)
    for fit in fits:
        if fit.stand_in_reason is not None:
            which = f"without {listed(fit.held_out, 4)}" if fit.held_out else "to all baskets"
            by_reason[fit.fitted_by, fit.stand_in_reason].append(which)
    for (method, reason), names in list(by_reason.items())[:MOST_REASONS]:
        which = "every fit"
        if len(names) < len(fits):
            which = f"{len(names)} of {counted(len(fits), 'fit')} ({listed(names, 3)})"
        yield f"{method.capitalize()} stood in for Stan in {which}: {reason}."
    if rest := sum(map(len, list(by_reason.values())[MOST_REASONS:])):
        yield f"Stan was replaced in {rest} more, whose reasons are in results.json."


def overview(view: View) -> Iterator[str]:
    """The worst values of the tries that were used."""
    yield from stand_ins(view)
    fits = [fit for fit in view.model.diagnostics if fit.tries]
    fits = [fit for fit in fits if fit.fitted_by == "stan" or not fit.tries[-1].problems]
    if not fits:
        return
    used = [fit.tries[-1] for fit in fits]
    rhats = [rung.rhat for rung in used if rung.rhat is not None]
    sizes = [ess for rung in used for ess in (rung.ess_bulk, rung.ess_tail) if ess is not None]
    yield (
        f"{counted(len(fits), 'Stan fit')}, {sum(len(fit.tries) > 1 for fit in fits)} retried: "
        f"R-hat at most {_rhat(max(rhats, default=None))}, ESS at least "
        f"{whole(min(sizes, default=None))}, "
        f"{counted(sum(rung.divergences for rung in used), 'divergence')}."
    )


def _rhat(value: float | None) -> str:
    return rounding.MISSING if value is None else fixed(value, 3)


def _folder(fit: FitDiagnostics) -> str:
    """The path below fits/<model>/, or all of it below fits/ for fits made under other names."""
    return fit.fit.split("/", 2)[-1]


def _held_out(fit: FitDiagnostics) -> str:
    return listed(fit.held_out, 4) or "(none)"


def _sampler_table(view: View, fits: Sequence[FitDiagnostics]) -> Table:
    rows = [(fit, number, rung) for fit in fits for number, rung in enumerate(fit.tries, 1)]
    rungs = [rung for _, _, rung in rows]
    notes = [
        "The worst value over each fit's parameters. Draws are per chain. Depth: the deepest tree, "
        "with how many draws reached the limit in brackets. A fit's last try is the one kept, and "
        "its files are in the bundle's folder fits/."
    ]
    notes += [
        f"Fit {_folder(fit)}, try {number}, with warm-up {rung.warmup} and adapt_delta "
        f"{rounding.given(rung.adapt_delta)}: {'; '.join(rung.problems).rstrip('.')}."
        for fit, number, rung in rows
        if rung.problems
    ]
    return Table(
        view.titled("Sampler diagnostics"),
        [
            words("Fit", (_folder(fit) for fit, _, _ in rows)),
            words("Held out", (_held_out(fit) for fit, _, _ in rows)),
            numbers("Try", (number for _, number, _ in rows)),
            numbers("Draws", (rung.draws for rung in rungs)),
            numbers("R-hat", (_rhat(rung.rhat) for rung in rungs)),
            numbers("Bulk ESS", (whole(rung.ess_bulk) for rung in rungs)),
            numbers("Tail ESS", (whole(rung.ess_tail) for rung in rungs)),
            numbers("Divergences", (rung.divergences for rung in rungs)),
            numbers("Depth", (f"{rung.max_tree_depth} ({rung.tree_depth_hits})" for rung in rungs)),
        ],
        notes,
    )


def _points_table(view: View) -> Iterator[Table]:
    groups = defaultdict(list)
    for each in view.every:
        for fit in each.model.diagnostics:
            if fit.nodes is not None:
                groups[each.name, fit.fitted_by].append((fit.nodes, fit.error or 0.0))
    if not groups:
        return
    points, errors = ([[fit[k] for fit in fits] for fits in groups.values()] for k in range(2))
    yield Table(
        "The points that the numbers rest on",
        [
            words("Model", (name for name, _ in groups)),
            words("Fitted by", (engine for _, engine in groups)),
            numbers("Fits", map(len, points)),
            numbers("Fewest points", map(min, points)),
            numbers("Most points", map(max, points)),
            numbers("Largest error", (rounding.error(max(each)) for each in errors)),
        ],
        [
            "Points are importance samples under Stan, and nodes under quadrature. The error is "
            "that of a fit's log evidence. results.json has each fit's own."
        ],
    )
