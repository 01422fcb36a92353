"""What was simulated, and what was counted."""

from collections.abc import Iterator

from loboo_stan.folds.masking import Description
from loboo_stan.model.terms import per_basket
from loboo_stan.plan.columns import control_names, has_fixed_controls, is_constant
from loboo_stan.plan.scenarios import calibration_scenarios
from loboo_stan.plan.simulation import FromPrior, Hierarchy
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Bullets, Paragraph, Table
from loboo_stan.report.document.text import listed, named, quoted, sentence_case
from loboo_stan.report.rounding import given
from loboo_stan.report.sections.constants import constant_column, names, null_name, source
from loboo_stan.report.sections.methods import folds
from loboo_stan.report.simulation.view import Simulated


def overview(view: Simulated) -> str:
    drawn = f"{view.simulation.trials:,} simulated trial{'s' * (view.simulation.trials > 1)}"
    if not (exact := view.exact):
        return f"Each scenario has {drawn}, under the planned models and rules."
    courses = view.results.simulation[exact[0]][view.models[0]]
    return (
        f"The rates{'' if view.all_exact else ' of ' + named(exact)} are exact: each of the "
        f"{courses.trials + courses.failed:,} courses that a trial can take was analysed, and is "
        "weighted by its probability."
    ) + f" Each other scenario has {drawn}." * (not view.all_exact)


def calibrated_in(view: Simulated) -> list[str]:
    return calibration_scenarios(view.plan, len(view.baskets.labels))


def baskets(view: Simulated) -> Iterator[Table]:
    plan, stated, size = view.plan, view.baskets, view.endpoint.wording.size
    columns = [words("Basket", stated.labels)]
    if plan.decision and plan.decision.threshold is not None:
        nulls = per_basket(plan.decision.threshold, Description.of(stated))
        columns.append(numbers(sentence_case(null_name(plan)), map(view.scale.given, nulls)))
    header = f"Treated {size}" if stated.control else sentence_case(size)
    columns.append(numbers(header, map(given, stated.size)))
    if stated.control:
        columns.append(numbers(f"Control {size}", map(given, stated.control.size)))
    shown = {null_name(plan), "planned size", f"control {size}"}
    columns += [
        constant_column(plan, name, values.tolist())
        for name, values in stated.numbers.items()
        if names(plan).get(name) not in shown
        and name != (plan.decision and plan.decision.threshold)
    ]
    columns += [words(name, values) for name, values in stated.categories.items()]
    notes = ["Sizes are those of baskets that run to their end."] * view.ends_early
    yield Table("The baskets as simulated", columns, notes)


def conduct(view: Simulated) -> Iterator[Paragraph]:
    """What the simulation assumes, beyond the plan's models and rules."""
    if said := [*_truths(view), *_outcomes(view), *_looks(view), *_accrual(view)]:
        yield Paragraph(" ".join(said), lead="Assumptions of the simulation.")


def _truths(view: Simulated) -> Iterator[str]:
    wording = view.endpoint.wording
    for name, scenario in view.scenarios.items():
        drawn = f"In scenario {quoted(name)}, each trial draws its true values"
        if isinstance(scenario, Hierarchy):
            yield (
                f"{drawn} from a normal distribution on the {wording.link} scale, with sd "
                f"{given(scenario.tau)}, centred on {view.scale.given(scenario.center)}."
            )
        elif isinstance(scenario, FromPrior):
            controls = ", and its control rates," * bool(view.endpoint.control_roles)
            yield f"{drawn}{controls} from the priors of model {quoted(scenario.prior_of)}."


def _outcomes(view: Simulated) -> Iterator[str]:
    plan, endpoint = view.plan, view.endpoint
    if plan.endpoint.type == "time_to_event":
        yield (
            "Survival times have a constant hazard. Each basket is followed until it has its "
            "number of events, and no censoring is simulated."
        )
    elif not endpoint.discrete:
        estimate = "The log of each estimated ratio" if endpoint.logged_outcome else "Each estimate"
        yield f"{estimate} is normal about its true value, with a known standard error."
    elif endpoint.control_roles and is_constant(plan, control_names(plan)[0]):
        yield "The control counts are external, and the same in every trial."
    elif endpoint.control_roles:
        yield "Both arms are drawn afresh in each trial."
        if plan.design and not has_fixed_controls(plan):
            yield "At a look, a control arm has its share of the final allocation."


def _looks(view: Simulated) -> Iterator[str]:
    if (design := view.plan.design) is None:
        return
    if view.simulation.accrual is None:
        yield "All open baskets reach each look together, and the rules are always followed."
    else:
        yield (
            "A basket's look is held when its last outcome for that look is known, and uses every "
            "outcome of any basket that is known by then. The rules are always followed."
        )
    if view.simulation.sizes not in (None, design.size):
        sizes = listed([given(size) for size in view.baskets.size.tolist()])
        yield f"The final sizes are {sizes}, in place of the design's."
    if view.several_models:
        yield "Each model runs its own trial on the same patients."


def _accrual(view: Simulated) -> Iterator[str]:
    if (accrual := view.simulation.accrual) is None:
        return
    rate = accrual.rate
    stated = (
        ", ".join(map(given, rate)) + " in turn"
        if isinstance(rate, list)
        else source(view.plan, rate)
    )
    yield f"Each basket's patients arrive as a Poisson process, whose rate is {stated}."
    if accrual.delay:
        yield f"The time from entry until the outcome is known is {given(accrual.delay)}."
    if accrual.delay and view.plan.design is not None:
        yield (
            "A basket takes no patients while it waits for a look."
            if accrual.pause
            else "A basket takes patients while it waits for a look, and keeps them if it stops."
        )
    if accrual.close is not None:
        yield (
            f"Accrual closes at time {given(accrual.close)}, and a basket that is then open is "
            "judged by the decision rule on the patients that it has."
        )
    yield "A trial lasts until its last basket's data are complete."


def definitions(view: Simulated) -> Iterator[Block]:
    once = view.plan.holdout.model_copy(update={"repeats": 1})
    items = [
        f"{folds(once)} A basket is outside when its outcome lies beyond the "
        f"equal-tail {view.interval} that a refit without its fold predicts.",
        "The elpd is the sum of a trial's held-out log scores."
        + " All models see the same patients, and those that tie for the highest share the trial."
        * view.several_models,
    ]
    if view.exact:
        items.append(
            "An exact rate has no simulation error. Digits that the numerical error of the fits "
            "could change are left out, or else that error follows the sign ±."
        )
    if view.plan.design is not None:
        items += _under_stopping(view)
    if view.plan.decision is not None and view.plan.decision.threshold is not None:
        items.insert(
            0,
            f"A basket is null when its true value does not beat the {null_name(view.plan)}, "
            "and active otherwise. The false discovery rate is the mean share of a trial's "
            "successes that are null, with 0 for a trial that has none. A decision is correct if a "
            "null basket fails the rule, or another meets it.",
        )
    yield Bullets(items)


def _under_stopping(view: Simulated) -> Iterator[str]:
    yield (
        "Estimates are from the last fit, in which a stopped basket has the data it ended with. "
        "Among the trials in which it stopped they are biased, since low or high outcomes stop it."
    )
    if view.endpoint.counts_responders:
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
