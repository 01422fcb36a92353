"""The estimates and the decisions, and whatever would change a decision."""

from collections.abc import Iterator, Mapping, Sequence

from loboo_stan.records.posterior import BasketDecision
from loboo_stan.report.document.text import counted, listed, named, quoted
from loboo_stan.report.sections import design, interim
from loboo_stan.report.sections.view import View

MOST_NAMED = 4
Decisions = Sequence[BasketDecision | None]


def _met(decisions: Decisions) -> list[str]:
    return [each.basket for each in decisions if each and each.met]


def _by_model(view: View) -> dict[str, Decisions]:
    return {e.name: e.model.full_fit.decisions for e in view.every if e.model.full_fit}


def _by_prior(view: View) -> dict[str, Decisions]:
    """The planned priors come first."""
    found = view.results.sensitivity
    return {a.name: [b.decision for b in a.baskets] for a in (found.alternatives if found else ())}


def _differing(cases: Mapping[str, Decisions]) -> dict[str, list[str]]:
    """Those baskets that meet the rule, in each case that differs from the first."""
    met = {name: _met(decisions) for name, decisions in cases.items()}
    return {name: own for name, own in met.items() if own != next(iter(met.values()))}


def headline(view: View) -> Iterator[str]:
    yield from interim.sentences(view.results)
    if not view.model.full_fit or not (decisions := view.model.full_fit.decisions):
        return
    met, count = _met(decisions), len(decisions)
    if not met:
        yield "No basket met the decision rule."
    else:
        which = f": {named(met)}" * (len(met) <= MOST_NAMED and len(met) < count)
        yield f"{len(met)} of {counted(count, 'basket')} met the decision rule{which}."
    changes = {"models": _differing(_by_model(view)), "priors": _differing(_by_prior(view))}
    if kinds := [kind for kind, cases in changes.items() if cases]:
        counts = sorted({len(own) for cases in changes.values() for own in cases.values()})
        span = listed(list(map(str, counts))).replace(" and ", " or ")
        span = span if len(counts) <= 2 else f"{counts[0]} to {counts[-1]}"
        effect = "change which baskets do" if counts == [len(met)] else f"give {span}"
        yield f"That depends on the analysis: other {' and '.join(kinds)} {effect}."


def sentences(view: View) -> Iterator[str]:
    if not (fit := view.model.full_fit):
        return
    ends = [end(fit.effects, key=lambda effect: effect.median) for end in (min, max)]
    lowest, highest = map(view.scale.point, ends)
    how = "With borrowing, the" if view.borrows else "The"
    span = (
        f"was {lowest} in every basket" if lowest == highest else f"ran from {lowest} to {highest}"
    )
    yield f"{how} estimated {view.scale.name} {span}."
    if not fit.decisions:
        return
    yield design.decision_rule(view.plan)
    met = _met(fit.decisions)
    missed = [each.basket for each in fit.decisions if not each.met]
    if not met or not missed:
        yield "Every basket met it." if met else "No basket met it."
    elif len(missed) < len(met):
        yield f"It was met by all but {named(missed, 8)}."
    else:
        yield f"It was met by {named(met, 8)}."
    if uncertain := [each.basket for each in fit.decisions if each.uncertain]:
        yield f"The error of the computation could reverse it for {named(uncertain, MOST_NAMED)}."
    yield from _changes("model", _by_model(view))
    if found := view.results.sensitivity:
        whose = f" for model {quoted(found.model)}" * (found.model != view.name)
        yield from _changes("prior", _by_prior(view), whose)
        yield from influence(view)


def _changes(kind: str, cases: Mapping[str, Decisions], whose: str = "") -> Iterator[str]:
    if len(cases) < 2:
        return
    planned = _met(next(iter(cases.values())))
    if not (differing := _differing(cases)):
        yield f"No other {kind} that was tried{whose} changes a decision."
        return
    said = []
    for name, met in differing.items():
        lost, gained = ([b for b in x if b not in y] for x, y in ((planned, met), (met, planned)))
        moves = [f"{verb} {named(b)}" for verb, b in (("without", lost), ("with", gained)) if b]
        which = f" ({', '.join(moves)})" * (len(lost + gained) <= 2)
        said.append(f"{len(met)} under {kind} {quoted(name)}{which}")
    yield f"The number{whose} that meet it becomes {listed(said, MOST_NAMED)}."


def influence(view: View) -> Iterator[str]:
    found = view.results.sensitivity.influence if view.results.sensitivity else []
    if changed := list(dict.fromkeys(each.basket for each in found if each.decision_changed)):
        which = named(changed) if len(changed) <= 2 else counted(len(changed), "basket")
        yield f"Leaving out one other basket or fold can reverse the decision for {which}."
