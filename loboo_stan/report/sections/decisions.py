"""The decision rule's result for each basket, under one model or prior or several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from loboo_stan.records.posterior import BasketDecision
from loboo_stan.report import digits
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Column, Table
from loboo_stan.report.rounding import MISSING
from loboo_stan.report.sections.view import View

Decisions = Sequence[BasketDecision | None]


def word(decision: BasketDecision | None) -> str:
    if decision is None:
        return MISSING
    text = "met" if decision.met else "stopped" if decision.stopped == "futility" else "not met"
    return text + " early" * (decision.stopped == "efficacy") + "*" * decision.uncertain


def notes(decided: Iterable[BasketDecision | None]) -> list[str]:
    note = "* So near the rule's cut-off that the error of the computation could reverse it."
    return [note] if any(decision and decision.uncertain for decision in decided) else []


def _thresholds(decided: Decisions) -> list[float]:
    return [each.threshold for each in decided if each and each.threshold is not None]


def threshold_columns(view: View, decided: Decisions) -> list[Column]:
    """A threshold that all baskets share is in the probability's header."""
    thresholds = _thresholds(decided)
    return [numbers("Threshold", map(view.scale.given, thresholds))] * (len(set(thresholds)) > 1)


def columns(view: View, decided: Decisions, group: str = "") -> list[Column]:
    """`view` is of the model whose cut-off applies."""
    rule, thresholds = view.plan.decision, set(_thresholds(decided))
    found = [Column("Rule", list(map(word, decided)), numeric=False, group=group)]
    if rule is None or not thresholds:
        return found
    cut_off = (
        rule.probability[view.name] if isinstance(rule.probability, dict) else rule.probability
    )
    bound = view.scale.given(thresholds.pop()) if len(thresholds) == 1 else "threshold"
    header = f"P({'<' if rule.better == 'lower' else '>'} {bound})"
    chances = [digits.of(each, "probability", digits.against(cut_off)) for each in decided]
    return [Column(header, chances, group=group), replace(found[0], follows=True)]


def side_by_side(title: str, cases: Mapping[str, tuple[View, Decisions]]) -> list[Table]:
    every = [each for _, decided in cases.values() for each in decided if each]
    if not every:
        return []
    view, first = next(iter(cases.values()))
    shown = [words("Basket", [*view.labels, "Met by"])]
    shown += [numbers(c.header, [*c.cells, ""]) for c in threshold_columns(view, first)]
    for name, (own, decided) in cases.items():
        *chances, rule = columns(own, decided, name)
        met = f"{sum(bool(each and each.met) for each in decided)} of {len(decided)}"
        changed = [bool(a and b and a.met != b.met) for a, b in zip(decided, first, strict=True)]
        shown += [replace(column, cells=[*column.cells, ""]) for column in chances]
        shown.append(replace(rule, cells=[*rule.cells, met], marked=changed))
    said = [meaning(view, first)]
    if any(any(column.marked) for column in shown):
        said.append("Decisions that differ from the first column's stand out.")
    return [Table(title, shown, [" ".join(said).strip(), *notes(every)], totals=1)]


def meaning(view: View, decided: Decisions) -> str:
    side = "below" if view.plan.decision and view.plan.decision.better == "lower" else "above"
    text = f"P: the posterior probability that the {view.scale.name} is {side} the threshold."
    return text * bool(_thresholds(decided))
