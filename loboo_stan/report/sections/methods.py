"""The methods, in the same words before the data (the analysis plan) and after (the report)."""

from collections.abc import Iterable, Iterator

from loboo_stan.plan.columns import data_of, headers_by_role, patient_summary
from loboo_stan.plan.constants import constants
from loboo_stan.plan.data import NO_OUTCOME, NO_RESPONSE, Filters, choices
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.priors import LocationPrior, SpreadPrior, describe
from loboo_stan.plan.programs import programs_of
from loboo_stan.plan.schema import Holdout, Plan
from loboo_stan.records.diagnostics import Settings
from loboo_stan.report.document import Block, Bullets, Formulas, Heading, Paragraph
from loboo_stan.report.document.text import listed, named, quoted, sentence_case
from loboo_stan.report.rounding import given, percent
from loboo_stan.report.sections import computation, design
from loboo_stan.report.sections.design import decision_rule
from loboo_stan.report.sections.view import TAILS

_SYMBOLS = {
    "mu": "μ",
    "tau": "τ",
    "tau_squared": "τ²",
    "nonexchangeable": "θ of a basket that stands alone",
    "control": "each control arm's value",
}


def procedure(plan: Plan, settings: Settings) -> Iterator[Block]:
    """Everything but the models."""
    parts = {
        "Estimand": estimand(plan),
        "Patients counted": patients_counted(plan),
        "Stopping rules": design.stopping_rules(plan),
        "What is held out and what is kept": held_out(plan, settings),
        "Checks": checks(plan),
        "Other ways of checking, and comparison": other_checks(plan, settings),
        "Estimates and decision rule": estimates(plan),
        "Sensitivity analyses": sensitivity_analyses(plan),
        "Computation": computation.blocks(plan, settings),
    }
    for heading, part in parts.items():
        if blocks := list(part):
            yield Heading(heading, level=2)
            yield from blocks


def _matching(filters: Filters) -> str:
    return " and ".join(f"{name} is {_any_of(v)}" for name, v in choices(filters).items())


def _any_of(values: list[str]) -> str:
    return " or ".join(quoted(value) if value else "blank" for value in values)


def estimand(plan: Plan) -> Iterator[Paragraph]:
    if isinstance(plan.estimand, str):
        yield Paragraph(plan.estimand)
    elif plan.estimand:
        for attribute, text in plan.estimand.items():
            yield Paragraph(text, lead=sentence_case(attribute.replace("_", " ")) + ":")


def patients_counted(plan: Plan) -> Iterator[Block]:
    if (patients := data_of(plan).patients) is None:
        return
    items = ["Baskets are summarised from one record for each patient."]
    if patient_summary(plan) == "cox":
        items.append(
            "A basket's estimate is that of its own Cox model, with Efron's method for ties."
        )
    if patients.population:
        items.append(f"The analysis population is those for whom {_matching(patients.population)}.")
    if patients.records and patients.records.where:
        items.append(f"The outcome is the record in which {_matching(patients.records.where)}.")
    if patients.responders:
        items.append(f"A response is a value of {_any_of(patients.responders)}.")
    if patients.non_responders:
        items.append(f"A value of {_any_of(patients.non_responders)} is no response.")
    if patients.not_evaluable:
        items.append(f"A value of {_any_of(patients.not_evaluable)} is not evaluable.")
    if patients.responders:
        items.append(
            f"Unless listed above, these codes mean no response: {named(NO_RESPONSE)}. These mean "
            f"no evaluable outcome, as a blank does: {named([c for c in NO_OUTCOME if c])}. Any "
            "other value must be resolved before the analysis."
        )
    items += [
        f"The {arm} arm is {_any_of(values)}." for arm, values in patients.arms.items() if values
    ]
    headers = headers_by_role(plan)
    for role, code in (("event", 1), ("censored", 0)):
        if role in headers:
            items.append(
                f"The time in {quoted(headers['time'])} ends in the event if "
                f"{quoted(headers[role])} is {code}, and is otherwise censored."
            )
    if patients.landmark is not None:
        items.append(
            f"A response is being free of the event at time {given(patients.landmark)}. A patient "
            "censored before then has no evaluable outcome."
        )
    fates = {
        "exclude": "are excluded",
        "refuse": "stop the analysis",
        "keep": "stay in the denominator",
    }
    if patient_summary(plan) not in ("responders", "landmark"):
        fates["keep"] = fates["refuse"]
    yield Bullets([*items, f"Patients with no evaluable outcome {fates[patients.missing]}."])


def _partition(folds: int | list[list[str]], repeats: int) -> str:
    if isinstance(folds, list):
        return "the listed folds: " + "; ".join(named(fold, len(fold)) for fold in folds)
    again = f", and drawn {repeats} times to show how much the total moves" if repeats > 1 else ""
    return f"{folds} folds, drawn from the seed without looking at outcomes{again}"


def folds(holdout: Holdout) -> str:
    if holdout.folds is not None:
        return f"The baskets are split into {_partition(holdout.folds, holdout.repeats)}."
    if holdout.by is not None:
        return f"Baskets with the same value of {quoted(holdout.by)} form one fold."
    return "Each basket is a fold of its own (leave one basket out)."


def held_out(plan: Plan, settings: Settings) -> Iterator[Block]:
    holdout, wording = plan.holdout, endpoint_of(plan).wording
    split = folds(holdout)
    if plan.holdout.method == "psis":
        yield Paragraph(
            f"{split} Each fold's log score is approximated from the full fit, which sees every "
            "outcome, by Pareto-smoothed importance sampling (PSIS). Where Pareto k is "
            f"above {settings.largest_pareto_k} or undefined, "
            "the model is fitted again without the fold. This gives scores only, "
            "each labelled as approximated or refitted, and no intervals or tails."
        )
    else:
        yield Paragraph(
            f"{split} For each fold in turn, its outcomes ({wording.outcome}) are masked: its rows "
            "are dropped, and the model is fitted again to the rest. All that this fit uses, "
            "including its scaling, starting values and retries, comes from the remaining baskets. "
            "The observed value enters only when the finished prediction is evaluated at it. The "
            "prediction integrates over the basket's own effect and all shared parameters φ:"
        )
        yield Formulas(["p(y_j | y_{-j}) = ∫∫ p(y_j | θ_j) p(θ_j | φ) p(φ | y_{-j}) dθ_j dφ"])
    fixed = ["the values that the plan fixes for it"] * bool(constants(plan))
    columns = [quoted(column) for column in holdout.keep if column not in constants(plan)]
    hidden = plan.design is not None and endpoint_of(plan).counts_responders
    size = ["its planned size", "its looks"] if hidden else [f"its size ({wording.size})"]
    arm = ["its control arm"] * bool(endpoint_of(plan).control_roles)
    kept = listed([*size, *arm, *fixed, *columns], 100)
    yield Paragraph(
        f"What is kept of a held-out basket{', as known before its outcomes' * (not arm)}: {kept}. "
        f"{wording.size_caveat}".strip()
    )
    yield from design.held_out_method(plan)


def checks(plan: Plan) -> Iterator[Block]:
    score = (
        "The log score: the natural logarithm of the predictive probability or density of the "
        "observed outcome. Their sum over baskets is the elpd."
    )
    if plan.holdout.method == "psis":
        yield Paragraph(score)
        return
    interval = f"The {percent(plan.checks.interval)} equal-tail prediction interval."
    if endpoint_of(plan).discrete:
        interval += (
            " Each end is the smallest count whose cumulative probability reaches its level, "
            "so the interval's actual probability is given too."
        )
    items = [
        interval,
        f"The predictive p-value, chosen in advance as {TAILS[plan.checks.tail]}.",
        score,
        "The predictive mean, median and sd, and the standardised discrepancy. The variance is "
        "split into sampling error, variation between baskets and uncertainty about the shared "
        "parameters.",
        "Across baskets: how many fall outside their intervals, on which side, how many were "
        "expected to, and how many had any possible outcome outside. A basket with no data is "
        "predicted, but not counted as checked.",
    ]
    if any(model.structure == "exnex" for model in plan.models.values()):
        items.append(
            "Under EXNEX, the interval and the p-value are also given for the exchangeable part "
            "alone: from the same fit, with the held-out basket's weight set to 1."
        )
    if plan.holdout.scheme != "leave_one_basket_out":
        items.append("For baskets held out together: their joint score, which is not their sum.")
    if any(c.levels for model in plan.models.values() for c in model.covariates.values()):
        items.append("A level that no training basket has is predicted from its prior, and marked.")
    yield Bullets(items)


def other_checks(plan: Plan, settings: Settings) -> Iterator[Block]:
    items = []
    if plan.holdout.method == "exact":
        items.append(
            "The in-sample posterior predictive check replicates each outcome from the basket's "
            "own fitted effect. It is labelled as in-sample."
        )
        if any(model.structure == "independent" for model in plan.models.values()):
            items.append("The independent model's prediction, which borrows nothing, is shown too.")
        if plan.holdout.scheme == "kfold":
            items.append("Leave-one-basket-out predictions are shown beside the K-fold ones.")
        if kfold := plan.checks.kfold:
            items.append(f"K-fold predictions use {_partition(kfold.folds, kfold.repeats)}.")
        if plan.computation.engine == "stan" and len(programs_of(plan)) < len(plan.models):
            items.append(
                "PSIS scores are computed from the full fit with ArviZ, with each basket's effect "
                "integrated out, and shown beside the exact refits. They are unreliable where "
                f"Pareto k is above {settings.largest_pareto_k} or undefined."
            )
    items.append(
        "The in-sample lppd, and p_loo = lppd - elpd, have each basket's effect integrated out."
    )
    if len(plan.models) > 1:
        items.append(
            f"Each model is compared with {quoted(next(iter(plan.models)))} on the same data and "
            "folds, by the paired difference in elpd with its standard error and each basket's "
            "contribution, and by stacking weights. With few baskets, all these are rough."
        )
    yield Bullets(items)


def estimates(plan: Plan) -> Iterator[Block]:
    wording = endpoint_of(plan).wording
    yield Paragraph(
        f"The fit to all baskets gives each basket's {wording.mean} "
        f"as a posterior median with a {percent(plan.checks.interval)} equal-tail credible "
        f"interval, beside its own estimate with its {wording.own_interval} confidence interval. "
        "It also gives the shared parameters and the prediction for a new basket."
    )
    marked = " A decision within numerical error of that probability is marked."
    by_probability = plan.decision is not None and plan.decision.responders is None
    yield Paragraph(decision_rule(plan) + marked * by_probability)


def _alternative(key: str, priors: Iterable[LocationPrior | SpreadPrior]) -> str:
    stated = (describe(prior) + f" ({prior.reason})" * bool(prior.reason) for prior in priors)
    return f"{_SYMBOLS[key]} ~ {' or '.join(stated)}"


def sensitivity_analyses(plan: Plan) -> Iterator[Block]:
    if (sensitivity := plan.sensitivity) is None:
        return
    model = quoted(sensitivity.model or next(iter(plan.models)))
    items = [
        f"{quoted(name)}: " + "; ".join(_alternative(key, [p]) for key, p in priors if p) + "."
        for name, priors in sensitivity.priors.items()
    ]
    axes = [(key, priors) for key, priors in sensitivity.grid or () if priors]
    if axes:
        choices = (_alternative(key, priors) for key, priors in axes)
        items.append(f"Every combination of: {'; '.join(choices)}.")
    if items:
        yield Paragraph(
            f"Model {model} is analysed again under the priors below, with any other prior as "
            "planned, to show how p-values, elpd and decisions move, and where a decision tips."
        )
        yield Bullets(items)
    if sensitivity.influence:
        yield Paragraph(
            f"The refits of model {model} also show how each basket's estimate and decision change "
            "when another basket or fold is dropped."
        )
