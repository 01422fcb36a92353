"""What was simulated, and what was counted."""

from collections.abc import Iterator

from loboo_stan.plan.simulation import FromPrior, Hierarchy
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Bullets, Paragraph, Table
from loboo_stan.report.document.text import counted, named, quoted, sentence_case
from loboo_stan.report.rounding import given
from loboo_stan.report.sections.constants import source
from loboo_stan.report.sections.design import decision_rule
from loboo_stan.report.sections.methods import folds
from loboo_stan.report.simulation.view import Simulated


def overview(view: Simulated) -> str:
    drawn, text = (
        counted(view.simulation.trials, "simulated trial"),
        "the full fit and every holdout",
    )
    method = f"Each scenario has {drawn}, each with {text}."
    if exact := view.exact:
        courses = next(iter(view.results.simulation[exact[0]].values()))
        every = len(exact) == len(view.results.simulation)
        method = (
            f"The rates{'' if every else ' of ' + named(exact)} are exact: each of the "
            f"{courses.trials + courses.failed:,} courses that a trial can take had {text}, and is "
            "weighted by its probability."
        ) + ("" if every else f" Each other scenario has {drawn}.")
    return f"{method} {decision_rule(view.plan)}"


def blocks(view: Simulated) -> Iterator[Block]:
    baskets, scenarios, wording = view.baskets, view.scenarios, view.wording
    listed = {name: values for name, values in scenarios.items() if isinstance(values, list)}
    sizes = "Sizes are the same in every trial."
    if view.plan.design is not None or view.simulation.accrual is not None:
        sizes = "Sizes are those of baskets that run to their end."
    yield Table(
        "The planned baskets",
        [
            words("Basket", baskets.labels),
            numbers(sentence_case(wording.size), map(given, baskets.size)),
            *(numbers(name, map(given, values)) for name, values in baskets.numbers.items()),
            *(words(name, values) for name, values in baskets.categories.items()),
            *(numbers(f"True value, {name}", map(given, v)) for name, v in listed.items()),
        ],
        [f"A true value is the basket's {wording.mean}. {sizes}"],
    )
    for name, scenario in scenarios.items():
        drawn = f"In scenario {quoted(name)}, each trial draws its true values"
        if isinstance(scenario, Hierarchy):
            yield Paragraph(
                f"{drawn} from a normal distribution on the {wording.link} scale, with sd "
                f"{given(scenario.tau)} about a median {wording.mean} of {given(scenario.center)}."
            )
        elif isinstance(scenario, FromPrior):
            yield Paragraph(f"{drawn} from the priors of model {quoted(scenario.prior_of)}.")
    yield from _conduct(view)


def _conduct(view: Simulated) -> Iterator[Paragraph]:
    design, accrual = view.plan.design, view.simulation.accrual
    if design is not None:
        text = "In the simulation, all open baskets reach each look together."
        if accrual is not None:
            text = (
                "In the simulation, a basket's look is held when its last outcome for that look is "
                "known, and uses every outcome of any basket that is known by then."
            )
        if view.simulation.sizes not in (None, design.size):
            text += " The sizes in the table take the place of the design's final size."
        if view.several_models:
            text += " Each model runs its own trial on the same patients."
        yield Paragraph(text)
    if accrual is None:
        return
    rate = accrual.rate
    stated = (
        ", ".join(map(given, rate)) + " in turn"
        if isinstance(rate, list)
        else source(view.plan, rate)
    )
    parts = [f"Each basket's patients arrive as a Poisson process, whose rate is {stated}."]
    if accrual.delay:
        parts.append(f"The time from entry until the outcome is known is {given(accrual.delay)}.")
    if accrual.delay and design is not None:
        parts.append(
            "A basket takes no patients while it waits for a look."
            if accrual.pause
            else "A basket takes patients while it waits for a look, and keeps them if it stops."
        )
    if accrual.close is not None:
        parts.append(
            f"Accrual closes at time {given(accrual.close)}, and a basket that is then open is "
            "judged by the decision rule on the patients that it has."
        )
    yield Paragraph(" ".join([*parts, "A trial lasts until its last basket's data are complete."]))


def definitions(view: Simulated) -> Iterator[Block]:
    once = view.plan.holdout.model_copy(update={"repeats": 1})
    items = [
        f"Bias and RMSE are those of the posterior mean of the basket's {view.wording.mean}. "
        f"Coverage is how often its equal-tail posterior {view.interval} holds the true value.",
        f"{folds(once)} A basket is outside when its outcome lies beyond the "
        f"equal-tail {view.interval} that a refit without its fold predicts. For a basket like "
        "the others that is a false alarm, and for one that differs it is a detection.",
        "The elpd is the sum of a trial's held-out log scores. Models that tie for the best share "
        "the trial. All models see the same patients.",
        "A simulation error is a standard error over trials. Every rate holds only for its "
        "scenario, and for these sizes.",
    ]
    if view.exact:
        items.append(
            "An exact rate has no simulation error. Its numerical error is the probability of the "
            "trials in which the error of a fit could change what is counted."
        )
    if view.plan.design is not None:
        items[3:3] = _under_stopping(view)
    if view.plan.decision is not None and view.plan.decision.threshold is not None:
        items.insert(
            0,
            "A basket is null when its true value does not beat the threshold. How often it meets "
            "the rule is its type I error if it is null, and its power if not. The family-wise "
            "error is how often any null basket meets the rule, and any true success how often any "
            "other does. The false discovery rate is the mean share of a trial's successes that "
            "are null, with 0 for a trial that has none. A decision is correct if a null basket "
            "fails the rule, or another meets it.",
        )
    yield Bullets(items)


def _under_stopping(view: Simulated) -> Iterator[str]:
    yield (
        "Estimates are from the last fit, in which a stopped basket has the data it ended with. "
        "Among the trials in which it stopped they are biased, since low or high outcomes stop it."
    )
    if view.results.endpoint == "binomial":
        yield (
            "A held-out basket is predicted over the outcomes that the rules allow. A probability "
            "rule is a bound on its count, given the other baskets' counts when the look is held."
        )
    else:
        yield "A held-out basket is predicted at its actual size, as if that had been fixed."
    if view.several_models and all(
        found.best_elpd is None for m in view.results.simulation.values() for found in m.values()
    ):
        yield "Each model scores the outcomes of its own trial, so their elpds cannot be compared."
