"""The estimates and the decisions, and whatever would change a decision."""

from collections.abc import Iterator, Mapping, Sequence

from loboo_stan.records.posterior import BasketDecision
from loboo_stan.report.document.text import counted, listed, named, quoted
from loboo_stan.report.sections import design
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


def reversible(view: View) -> set[str]:
    """The baskets whose decision under this model differs under another model or prior."""
    by_model, varied = _by_model(view), view.results.sensitivity
    priors = _by_prior(view) if varied and varied.model == view.name else {}
    own = set(_met(by_model[view.name]))
    return {b for other in (*by_model.values(), *priors.values()) for b in own ^ set(_met(other))}


def headline(view: View) -> Iterator[str]:
    if not view.model.full_fit or not (decisions := view.model.full_fit.decisions):
        return
    met, count = _met(decisions), len(decisions)
    if not met:
        yield "No basket met the decision rule."
    elif len(met) == count:
        yield f"All {count} baskets met the decision rule."
    else:
        which = f": {named(met)}" * (len(met) <= MOST_NAMED)
        yield f"{len(met)} of {counted(count, 'basket')} met the decision rule{which}."
    changes = {"models": _differing(_by_model(view)), "priors": _differing(_by_prior(view))}
    if kinds := [kind for kind, cases in changes.items() if cases]:
        counts = sorted({len(own) for cases in changes.values() for own in cases.values()})
        span = listed(list(map(str, counts))).replace(" and ", " or ")
        span = span if len(counts) <= 2 else f"{counts[0]} to {counts[-1]}"
        effect = "other baskets do" if counts == [len(met)] else f"the number is {span}"
        yield f"That depends on the analysis: under other {' and '.join(kinds)}, {effect}."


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
    yield design.decision_rule(view.plan, view.name)
    met = _met(fit.decisions)
    missed = [each.basket for each in fit.decisions if not each.met]
    if missed and len(met) > MOST_NAMED:  # or the headline has said it all
        fewer = f"all but {named(missed, 8)}" if len(missed) < len(met) else named(met, 8)
        yield f"It was met by {fewer}."
    if uncertain := [each.basket for each in fit.decisions if each.uncertain]:
        yield f"The error of the computation could reverse it for {named(uncertain, MOST_NAMED)}."
    yield from _changes(view, met)
    yield from _influence(view)


def _changes(view: View, planned: list[str]) -> Iterator[str]:
    varied = view.results.sensitivity.model if view.results.sensitivity else view.name
    whose = f" of model {quoted(varied)}" * (varied != view.name)
    by_model, by_prior = _by_model(view), _by_prior(view)
    cases = {f"model {quoted(name)}": met for name, met in _differing(by_model).items()}
    cases |= {f"prior {quoted(name)}{whose}": met for name, met in _differing(by_prior).items()}
    said = []
    for case, met in cases.items():
        lost, gained = ([b for b in x if b not in y] for x, y in ((planned, met), (met, planned)))
        moves = [f"{verb} {named(b)}" for verb, b in (("losing", lost), ("gaining", gained)) if b]
        which = f" ({', '.join(moves)})" * (0 < len(lost + gained) <= 2)
        said.append(f"by {counted(len(met), 'basket')} under {case}{which}")
    if said:
        yield f"It would instead be met {listed(said, MOST_NAMED)}."
    tried = {"model": by_model, "prior": by_prior}
    if same := [kind for kind, each in tried.items() if len(each) > 1 and not _differing(each)]:
        yield f"No other {' or '.join(same)} that was tried changes a decision."


def _influence(view: View) -> Iterator[str]:
    found = view.results.sensitivity.influence if view.results.sensitivity else []
    if changed := list(dict.fromkeys(each.basket for each in found if each.decision_changed)):
        which = named(changed) if len(changed) <= 2 else counted(len(changed), "basket")
        yield f"Leaving out one other basket or fold can reverse the decision for {which}."
