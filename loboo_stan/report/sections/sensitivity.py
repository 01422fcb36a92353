"""How the conclusions move with the priors, and with each basket."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from loboo_stan.records.sensitivity import Alternative, Influence, SensitivityResults
from loboo_stan.report import digits
from loboo_stan.report.columns import estimates, numbers, spreads, words
from loboo_stan.report.document import Block, Column, Paragraph, Table
from loboo_stan.report.document.layout import LONGEST_WORD
from loboo_stan.report.document.text import named, quoted
from loboo_stan.report.rounding import probability
from loboo_stan.report.sections import decisions, prior_prediction, whole_trial
from loboo_stan.report.sections.view import View

MOST_CHANGES = 100


def blocks(view: View) -> Iterator[Block]:
    if not (found := view.results.sensitivity):
        return
    view = view.under(found.model)
    if len(found.alternatives) > 1:
        yield _priors(view, found)
    if found.influence:
        yield Paragraph(_influence(view, found))


def _priors(view: View, found: SensitivityResults) -> Table:
    sets, rows = _headed(found), found.alternatives
    least = [min(each.baskets, key=lambda row: row.tail_probability, default=None) for each in rows]
    columns = [
        words("Priors", sets),
        numbers(
            "Smallest p-value",
            (digits.of(r, "tail_probability", digits.p_value) for r in least),
        ),
        numbers("Total log score", (digits.of(each, "elpd", digits.score) for each in rows)),
        *_decided(found),
        *_new_basket(view, found),
    ]
    # A grid names each set by its priors, which need not be said twice.
    keys = [
        f"{name}: {each.priors}." if name == each.name or "~" in each.name
        else f"{name}, {quoted(each.name)}: {each.priors}."
        for name, each in sets.items()
    ]  # fmt: skip
    if against := [name for name, each in sets.items() if each.mu_check and each.mu_check.conflict]:
        keys.append(f"The data contradict the prior on mu of {named(against)}.")
    return Table(view.titled("The analysis under other priors"), columns, keys)


def _new_basket(view: View, found: SensitivityResults) -> list[Column]:
    typical = [
        each.new_effect or whole_trial.at_median_reference(view, each.new_theta)
        for each in found.alternatives
        if each.new_theta
    ]
    header = f"New basket{whole_trial.condition(view)} ({view.level} CrI)"
    return [numbers(header, view.scale.cells(typical))] * bool(typical)


def _decided(found: SensitivityResults) -> list[Column]:
    if not any(row.decision for row in found.alternatives[0].baskets):
        return []
    met = (sum(bool(b.decision and b.decision.met) for b in a.baskets) for a in found.alternatives)
    reversed_for = [
        named([row.basket for row in found.tipping if each.name in row.reversed_under], 6) or "none"
        for each in found.alternatives[1:]
    ]
    count = len(found.alternatives[0].baskets)
    return [
        numbers("Rule met by", (f"{each} of {count}" for each in met)),
        words("Decision reversed for", ["", *reversed_for]),
    ]


def _influence(view: View, found: SensitivityResults) -> str:
    most = max(found.influence, key=lambda row: abs(row.change))
    assert view.model.full_fit is not None  # a sensitivity analysis follows only a whole one
    before = view.model.full_fit.effects[view.labels.index(most.basket)]
    after = replace(before, median=most.median, mcse=before.mcse | most.mcse)
    printer = view.scale.printer(before.upper - before.lower, before.median)
    old, new = (digits.of(each, "median", printer) + view.scale.unit for each in (before, after))
    text = (
        f"Leaving out {quoted(most.dropped)} moves the estimate for {quoted(most.basket)} from "
        f"{old} to {new}. No other basket or fold moves an estimate as much."
    )
    if changed := list(dict.fromkeys(r.basket for r in found.influence if r.decision_changed)):
        return f"{text} Leaving one out can reverse the decision for {named(changed)}."
    return text + " Leaving one out reverses no decision." * bool(most.decision)


def details(view: View) -> Iterator[Block]:
    if not (found := view.results.sensitivity):
        return
    view, sets = view.under(found.model), _headed(found)
    if len(sets) > 1 and found.alternatives[0].baskets:
        tails = [estimates(n, a.baskets, "tail_probability", probability) for n, a in sets.items()]
        title = view.titled("Predictive p-values under each set of priors")
        yield Table(title, [words("Basket", view.labels), *tails])
        cases = {n: (view, [row.decision for row in a.baskets]) for n, a in sets.items()}
        yield from decisions.side_by_side(view.titled("Decisions under each set of priors"), cases)
    predictions = {name: prior.prior_prediction for name, prior in sets.items()}
    yield from prior_prediction.blocks("Priors", predictions, view.endpoint, view.results.interval)
    if found.influence:
        yield _strongest_influence(view, found)
        yield from _changed_decisions(view, found)


def _headed(found: SensitivityResults) -> dict[str, Alternative]:
    """By name, or by number if any name is too long to head a column or is repeated."""
    by_name = {prior.name: prior for prior in found.alternatives}
    if len(by_name) == len(found.alternatives) and max(map(len, by_name)) <= LONGEST_WORD:
        return by_name
    planned, *others = found.alternatives
    return {planned.name: planned} | {f"set {n}": prior for n, prior in enumerate(others, 1)}


def _strongest_influence(view: View, found: SensitivityResults) -> Table:
    by_basket: dict[str, list[Influence]] = defaultdict(list)
    for row in found.influence:
        by_basket[row.basket].append(row)
    fit = view.model.full_fit
    effects = [each for each in (fit.effects if fit else ()) if each.basket in by_basket]
    rows = [max(by_basket[each.basket], key=lambda row: abs(row.change)) for each in effects]
    return Table(
        view.titled("The strongest influence on each basket's estimate"),
        [
            words("Basket", (row.basket for row in rows)),
            words("Left out", (row.dropped for row in rows)),
            estimates("Median without it", rows, "median", spreads(effects)),
            estimates("Change", rows, "change", spreads(effects)),
        ],
        [
            f"The posterior median {view.scale.name}{', as a proportion,' * view.scale.percent} "
            "without the other basket or fold that moves it most, and its change from the full "
            "fit. The influence of every basket on every other is in results.json."
        ],
    )


def _changed_decisions(view: View, found: SensitivityResults) -> Iterator[Table]:
    changed = [(r, r.decision) for r in found.influence if r.decision and r.decision_changed]
    rest = len(changed) - MOST_CHANGES
    if changed := changed[:MOST_CHANGES]:
        decided = [decision for _, decision in changed]
        yield Table(
            view.titled("Decisions that change when another basket is left out"),
            [
                words("Basket", (row.basket for row, _ in changed)),
                words("Left out", (row.dropped for row, _ in changed)),
                *decisions.columns(view, decided),
            ],
            [decisions.meaning(view, decided), *decisions.notes(decided)]
            + [f"{rest} more are in results.json."] * (rest > 0),
        )
