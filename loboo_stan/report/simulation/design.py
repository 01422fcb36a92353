"""What was simulated, and what was counted."""

from collections.abc import Iterator

from loboo_stan.plan.simulation import FromPrior, Hierarchy
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Bullets, Paragraph, Table
from loboo_stan.report.document.text import counted, quoted, sentence_case
from loboo_stan.report.rounding import given
from loboo_stan.report.sections.methods import decision_rule, folds
from loboo_stan.report.simulation.view import Simulated


def overview(view: Simulated) -> str:
    return (
        f"Each scenario has {counted(view.simulation.trials, 'simulated trial')}, each with the "
        f"full fit and every holdout. {decision_rule(view.plan)}"
    )


def blocks(view: Simulated) -> Iterator[Block]:
    baskets, scenarios, wording = view.baskets, view.simulation.scenarios, view.wording
    listed = {name: values for name, values in scenarios.items() if isinstance(values, list)}
    yield Table(
        "The planned baskets",
        [
            words("Basket", baskets.labels),
            numbers(sentence_case(wording.size), map(given, baskets.size)),
            *(numbers(name, map(given, values)) for name, values in baskets.numbers.items()),
            *(words(name, values) for name, values in baskets.categories.items()),
            *(numbers(f"True value, {name}", map(given, v)) for name, v in listed.items()),
        ],
        [f"A true value is the basket's {wording.mean}. Sizes are the same in every trial."],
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


def definitions(view: Simulated) -> Iterator[Block]:
    once = view.plan.holdout.model_copy(update={"repeats": 1})
    items = [
        f"Bias and RMSE are those of the posterior mean of the basket's {view.wording.mean}. "
        f"Coverage is how often its equal-tail posterior {view.interval} holds the true value.",
        f"{folds(once)} A basket is outside when its outcome lies beyond the "
        f"equal-tail {view.interval} that a refit without its fold predicts. For a basket like "
        "the others that is a false alarm, and for one that differs it is a detection.",
        "The elpd is the sum of a trial's held-out log scores. Models that tie for the best share "
        "the trial. All models see the same trials.",
        "A simulation error is a standard error over trials. Every rate holds only for its "
        "scenario, and for these sizes.",
    ]
    if view.plan.decision is not None:
        items.insert(
            0,
            "A basket is null when its true value does not beat the threshold. How often it meets "
            "the rule is its type I error if it is null, and its power if not. The family-wise "
            "error is how often any null basket meets the rule.",
        )
    yield Bullets(items)
