"""How the conclusions move with the priors, and with each basket."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from loboo_stan.records.analysis import Results
from loboo_stan.records.sensitivity import Alternative, Influence, SensitivityResults
from loboo_stan.report import rounding
from loboo_stan.report.columns import estimates, spreads, words
from loboo_stan.report.document import Block, Heading, Paragraph, Table
from loboo_stan.report.document.layout import LONGEST_WORD
from loboo_stan.report.document.text import named, quoted
from loboo_stan.report.rounding import belief, probability, score
from loboo_stan.report.sections import prior_prediction
from loboo_stan.report.sections.posterior import decisions_under, uncertainty_note, verdict
from loboo_stan.report.sections.view import TAILS, View

MOST_CHANGES = 100
MOST_IN_FULL = 12
"""With more folds than this, only the strongest influence on each basket is shown."""


def blocks(results: Results) -> Iterator[Block]:
    if not (found := results.sensitivity):
        return
    view = View(results, found.model)
    if len(found.alternatives) > 1:
        yield Heading("Alternative priors", level=2)
        yield from priors(view, found)
    if found.alternatives:
        yield Heading("What the priors predict before any data", level=2)
        predictions = {name: prior.prior_prediction for name, prior in _headed(found).items()}
        yield from prior_prediction.blocks("Priors", predictions, view.endpoint, results.interval)
    if found.influence:
        yield Heading("Influence of each basket", level=2)
        yield strongest_influence(view, found)
        yield from _all_influences(view, found)
        yield from changed_decisions(view, found)


def priors(view: View, found: SensitivityResults) -> Iterator[Block]:
    sets = _headed(found)
    # A grid names each set by its priors, which need not be said twice.
    descriptions = (
        prior.priors if name == prior.name or "~" in prior.name else f"{prior.name}: {prior.priors}"
        for name, prior in sets.items()
    )
    yield Table(
        view.titled("elpd under each set of priors"),
        [
            words("Name", sets),
            words("Priors", descriptions),
            estimates("elpd", found.alternatives, "elpd", score),
        ],
    )
    if baskets := [row.basket for row in found.alternatives[0].baskets]:
        tails = [estimates(n, a.baskets, "tail_probability", probability) for n, a in sets.items()]
        yield Table(
            view.titled("Held-out tail probabilities under each set of priors"),
            [words("Basket", baskets), *tails],
            [f"The tail is {TAILS[view.results.tail]}."],
        )
    cases = {name: [row.decision for row in prior.baskets] for name, prior in sets.items()}
    for decided in decisions_under(view.titled("Decisions under each set of priors"), cases):
        yield decided
        yield _tipping(view, found)


def _headed(found: SensitivityResults) -> dict[str, Alternative]:
    """By name, or by number if any name is too long to head a column or is repeated."""
    by_name = {prior.name: prior for prior in found.alternatives}
    if len(by_name) == len(found.alternatives) and max(map(len, by_name)) <= LONGEST_WORD:
        return by_name
    planned, *others = found.alternatives
    return {planned.name: planned} | {f"set {n}": prior for n, prior in enumerate(others, 1)}


def strongest_influence(view: View, found: SensitivityResults) -> Table:
    by_basket = _by_basket(view, found)
    rows = [max(others, key=lambda row: abs(row.change)) for others in by_basket.values()]
    style = _spreads(view, rows)
    return Table(
        view.titled("The strongest influence on each basket's estimate"),
        [
            words("Basket", by_basket),
            words("Dropped", (row.dropped for row in rows)),
            estimates("Median without it", rows, "median", style),
            estimates("Change", rows, "change", style),
        ],
        [
            f"The posterior median {view.endpoint.wording.mean} after dropping the other basket or "
            "fold that moves it most, and its change from the full fit."
        ],
    )


def changed_decisions(view: View, found: SensitivityResults) -> Iterator[Block]:
    changed = [(r, r.decision) for r in found.influence if r.decision and r.decision_changed]
    rest = len(changed) - MOST_CHANGES
    if changed := changed[:MOST_CHANGES]:
        decided = [decision for _, decision in changed]
        yield Table(
            view.titled("Decisions that change when another basket is dropped"),
            [
                words("Basket", (row.basket for row, _ in changed)),
                words("Dropped", (row.dropped for row, _ in changed)),
                estimates("P(better than threshold)", decided, "probability", belief),
                words("Rule is then", map(verdict, decided)),
            ],
            uncertainty_note(decided) + [f"{rest} more are in results.json."] * (rest > 0),
        )
    elif any(row.decision for row in found.influence):
        yield Paragraph("No decision changes when another basket or fold is dropped.")


def _tipping(view: View, found: SensitivityResults) -> Block:
    if not (rows := found.tipping):
        return Paragraph("No decision tips under any of these priors.")
    heading = {prior.name: name for name, prior in _headed(found).items()}
    reversals = (named([heading[name] for name in row.reversed_under], 100) for row in rows)
    return Table(
        view.titled("Where a decision tips"),
        [
            words("Basket", (row.basket for row in rows)),
            words("As planned", ("met" if row.met_as_planned else "not met" for row in rows)),
            words("Reversed under", reversals),
        ],
    )


def _by_basket(view: View, found: SensitivityResults) -> dict[str, list[Influence]]:
    """In the data's order."""
    gathered = defaultdict(list)
    for row in found.influence:
        gathered[row.basket].append(row)
    order = [row.basket for row in view.model.full_fit.effects] if view.model.full_fit else gathered
    return {basket: gathered[basket] for basket in order if basket in gathered}


def _spreads(view: View, rows: Sequence[Influence]) -> list[float]:
    effects = view.model.full_fit.effects if view.model.full_fit else []
    known = dict(zip((effect.basket for effect in effects), spreads(effects), strict=True))
    return [known.get(row.basket, 0.0) for row in rows]


def _all_influences(view: View, found: SensitivityResults) -> Iterator[Block]:
    folds = list(dict.fromkeys(row.dropped for row in found.influence))
    if len(folds) > MOST_IN_FULL:
        yield Paragraph("The influence of every basket on every other is in results.json.")
        return
    by_basket = _by_basket(view, found)
    style = _spreads(view, [others[0] for others in by_basket.values()])
    cells = {(row.basket, row.dropped): row for row in found.influence}
    columns = [
        estimates(
            f"Without {quoted(fold)}", [cells.get((b, fold)) for b in by_basket], "change", style
        )
        for fold in folds
    ]
    yield Table(
        view.titled(f"Change in each basket's median {view.endpoint.wording.mean}"),
        [words("Basket", by_basket), *columns],
        [f"{rounding.MISSING}: the basket is itself dropped."],
    )
