"""A model that is the user's own Stan program: its source, its variables, and what its draws
cannot support."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from loboo_stan.plan.columns import model_uses
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.priors import describe
from loboo_stan.plan.programs import file_of, programs_of
from loboo_stan.plan.schema import Model, Plan
from loboo_stan.report.columns import estimates, intervals, words
from loboo_stan.report.digits import UNSUPPORTED
from loboo_stan.report.document import Block, Formulas, Listing, Paragraph, Table
from loboo_stan.report.document.text import listed, named, quoted
from loboo_stan.report.rounding import MISSING, given, spread_of
from loboo_stan.report.sections.view import View

MOST_NAMED = 3
MOST_VARIABLES = 60
_MARK = (
    f"{UNSUPPORTED} The program's draws cannot support this value, or one that it is made from. "
    "Its error is not known."
)


def constants(model: Model) -> str:
    stated = (model.constants or {}).items()
    return "; ".join(f"{name} = {_numbers(value)}" for name, value in stated)


def _numbers(value: Any) -> str:
    return f"[{', '.join(map(_numbers, value))}]" if isinstance(value, list) else given(value)


def statement(plan: Plan, name: str) -> Iterator[Block]:
    model, wording = plan.models[name], endpoint_of(plan).wording
    columns = [use.column for use in model_uses(plan, name)]
    yield Paragraph(
        f"The model and its priors are stated by the Stan program {quoted(file_of(model))}, which "
        f"the plan's hash covers, comments and all. It gives each basket's whole value on the "
        f"{wording.link} scale, and a held-out outcome is predicted from that by this likelihood:"
    )
    yield Formulas(wording.likelihood.splitlines())
    if columns:
        yield Paragraph(
            f"Of every basket, held out or not, it is given {named(columns, len(columns))}. Text "
            "comes as the codes 1, 2, and so on, in alphabetical order."
        )
    if (control := model.priors.control) is not None:
        yield Paragraph(f"Each control arm's value has the prior {describe(control)}.")
    if model.constants:
        yield Paragraph(f"{constants(model)}.", lead="Constants.")
    for path in dict.fromkeys([file_of(model), *(sources := model.sources or {})]):
        yield Paragraph(f"{quoted(path)}:")
        yield Listing(sources[path].expandtabs(4).splitlines())


def estimation(plan: Plan) -> Iterator[Paragraph]:
    if names := list(programs_of(plan)):
        yield Paragraph(
            f"For {named(names, len(names))}, the numbers are averages over the draws of the "
            "plan's own program, with Monte Carlo errors from batch means. A new effect is "
            "integrated out only if the program gives its mean and sd. A typical new basket is "
            "like one of the trial's, picked at random. There is no PSIS score, no second engine, "
            "no shorter first try, and nothing to stand in for a bad fit. A score or a tail that "
            "few draws carry gets a question mark. So do those of a basket held out alone whose "
            "predicted effect, once updated by its outcome, is not its effect in the fit to all "
            "baskets."
        )


def warnings(view: View) -> Iterator[Paragraph]:
    for each in view.every:
        if (own := each.model.program) is None:
            continue
        whose = f" under model {quoted(each.name)}" * view.several_models
        if few := [label for label in own.unsupported if label not in own.unlike_full_fit]:
            advice = (
                "Only more draws, or a model that foresees such an outcome, can help."
                if own.integrated
                else "Giving theta_new_mean and theta_new_sd in the program may help."
            )
            yield Paragraph(
                f"Too few draws come near the outcome of {named(few, MOST_NAMED)}{whose} to "
                f"support a log score or a far tail. Those, and the totals, have a question "
                f"mark. {advice}",
                warning=True,
            )
        if own.unlike_full_fit:
            yield Paragraph(
                f"The prediction for {named(own.unlike_full_fit, MOST_NAMED)}{whose} does not "
                "follow from the model that the program fits to all baskets, so its score and "
                "tails have a question mark. See that theta_new has the distribution and the "
                "scale of theta, and that the program's likelihood is the endpoint's.",
                warning=True,
            )


def variables(view: View) -> Iterator[Table]:
    if (own := view.model.program) is None or not own.parameters:
        return
    shown = dict(list(own.parameters.items())[:MOST_VARIABLES])
    rows = list(shown.values())
    style = [max(spread_of(r.lower, r.median, r.upper), r.sd or 0.0) for r in rows]
    notes = [
        f"Codes of {quoted(name)}: "
        f"{listed([f'{k} is {quoted(level)}' for k, level in enumerate(levels, 1)], 30)}."
        for name, levels in own.levels.items()
    ]
    if any(row.mean is None for row in rows):
        notes.append(f"{MISSING}: the tails are too heavy for the draws to give a mean.")
    if rest := len(own.parameters) - len(shown):
        notes.append(f"{rest} more are in results.json.")
    yield Table(
        view.titled("The program's own variables"),
        [
            words("Variable", shown),
            estimates("Mean", rows, "mean", style),
            estimates("Median", rows, "median", style),
            intervals(view.interval("credible"), rows, style),
        ],
        notes,
    )


def explained(blocks: Iterable[Block]) -> Iterator[Block]:
    """With a note under each table that has a marked value."""
    for block in blocks:
        columns = block.columns if isinstance(block, Table) else ()
        cells = (cell for column in columns if column.numeric for cell in column.cells)
        if isinstance(block, Table) and any(UNSUPPORTED in cell for cell in cells):
            block = replace(block, notes=[*block.notes, _MARK])
        yield block
