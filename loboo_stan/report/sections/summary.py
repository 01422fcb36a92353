"""The opening: what was observed against what was predicted, in plain words."""

from collections.abc import Callable, Iterator
from functools import partial

from loboo_stan.plan.schema import Plan
from loboo_stan.records.analysis import Results
from loboo_stan.records.held_out import BasketCheck
from loboo_stan.report.columns import out_of, stated
from loboo_stan.report.document import Block, Bullets, Paragraph
from loboo_stan.report.document.text import counted, named, quoted
from loboo_stan.report.rounding import given, measure, probability, score, whole, with_error
from loboo_stan.report.sections import cross_check, design, diagnostics, held_out, stopping
from loboo_stan.report.sections.reading import NO_VERDICT
from loboo_stan.report.sections.view import View, views

MOST_NAMED = 8
MOST_FAILURES = 30
HIDDEN = {
    "leave_one_basket_out": "Each basket's outcomes were hidden in turn",
    "groups": "The outcomes of each group of baskets were hidden in turn",
    "kfold": "The baskets were split into folds, and each fold's outcomes were hidden in turn",
}


def blocks(plan: Plan, results: Results) -> Iterator[Block]:
    primary, *others = views(results)
    if failures := results.failures:
        yield Paragraph("This run cannot be trusted. Do not use its numbers.", warning=True)
        rest = len(failures) - MOST_FAILURES
        yield Bullets(failures[:MOST_FAILURES] + [f"{rest} more are in results.json."] * (rest > 0))
        if len(results.models) > 1 or plan.sensitivity:
            yield Paragraph("No comparison of models or of priors is made after a failure.")
    if results.method == "psis":
        yield from _scores_only(primary)
    else:
        yield from _predictions(primary)
    if totals := [f"Model {quoted(view.name)}. {_totals(view)}" for view in others]:
        yield Paragraph(f"{_totals(primary, counts=False)} Under the other models:")
        yield Bullets(totals)
    yield from stopping.summary(results)
    yield from _decisions(plan, primary)
    yield from (Paragraph(text) for text in diagnostics.stand_ins(primary))
    checked = primary.model.cross_check is not None
    yield Paragraph(NO_VERDICT + (f" {cross_check.outcome(primary)}" if checked else ""))


def _totals(view: View, counts: bool = True) -> str:
    if view.model.elpd is None:
        return "There are no totals, because a result cannot be trusted."
    elpd = f"The log scores sum to {stated(view.model, 'elpd', score)}."
    return f"{held_out.coverage(view)} {elpd}" if counts and view.model.coverage else elpd


def _scores_only(view: View) -> Iterator[Block]:
    refitted = sum(fold.source == "refitted" for fold in view.model.psis)
    yield Paragraph(
        f"The plan asks for log scores only, so there are no held-out intervals. Under model "
        f"{quoted(view.name)}, {counted(len(view.model.psis) - refitted, 'score')} came from an "
        f"approximation that uses the full fit, and {refitted} from exact refits. {_totals(view)}"
    )


def _predictions(view: View) -> Iterator[Block]:
    checks = [check for check in view.model.baskets if check.checked]
    if not checks:
        return
    counts = f" {held_out.coverage(view)}" if view.model.coverage else ""
    yield Paragraph(
        f"{HIDDEN[view.results.scheme]} and predicted from the other baskets, under model "
        f"{quoted(view.name)}.{counts}"
    )
    ranked = sorted(checks, key=lambda check: check.tail_probability)
    outside = [check for check in ranked if check.position != "inside"]
    shown = outside[:MOST_NAMED] or ranked[:1]
    if len(outside) > MOST_NAMED:
        yield Paragraph(f"The {MOST_NAMED} with the smallest tail probabilities:")
    elif not outside:
        yield Paragraph("The basket with the smallest tail probability:")
    yield Bullets([_story(view, check) for check in shown])
    yield from map(Paragraph, held_out.absurd_tau(view))


def _story(view: View, check: BasketCheck) -> str:
    wording, (spread,) = view.endpoint.wording, view.spreads([check])
    style: Callable[[float | None], str] = whole
    seen = f"{wording.outcome}: {whole(check.observed)}; {wording.size}: {given(check.size)}"
    if not view.endpoint.discrete:
        style = partial(measure, spread=spread)
        seen = f"{wording.outcome}: {view.observed([check])[0]}"
    uncertain = check.lower_uncertain or check.upper_uncertain
    error = max(check.mcse.get(field, 0.0) for field in ("lower", "upper"))
    lower, upper = (style(getattr(check, end)) + out_of(check, end) for end in ("lower", "upper"))
    ends = f"{lower} to {upper if check.upper_size else with_error(upper, error)}"
    return (
        f"Basket {quoted(check.basket)} ({seen}) was {check.position} its {view.interval} of "
        f"{ends}{', which numerical error could move' * uncertain}. The predicted median was "
        f"{stated(check, 'median', style)}, and the tail probability "
        f"{stated(check, 'tail_probability', probability)}."
    )


def _decisions(plan: Plan, view: View) -> Iterator[Block]:
    if not view.model.full_fit or not (rows := view.model.full_fit.decisions):
        return
    met = [row.basket for row in rows if row.met]
    text = (
        f"{design.decision_rule(plan)} It was met by {len(met)} of {counted(len(rows), 'basket')}"
        f"{': ' if met else ''}{named(met)}."
    )
    if uncertain := [row.basket for row in rows if row.uncertain]:
        text += f" Numerical error could reverse the decision for {named(uncertain)}."
    sensitivity = view.results.sensitivity
    if sensitivity and sensitivity.tipping:
        tipped = named([row.basket for row in sensitivity.tipping])
        text += f" Other priors for model {quoted(sensitivity.model)} reverse it for {tipped}."
    yield Paragraph(text)
