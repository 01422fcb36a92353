"""How much is borrowed, and what the planned priors are worth, as effective sample sizes."""

from collections.abc import Iterator

from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import conjugate_for, endpoint_of
from loboo_stan.records.new_baskets import NewBasket
from loboo_stan.records.posterior import CONFLICT_LEVEL, PriorPrediction, TypicalBasket
from loboo_stan.report import digits, rounding
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Column, Paragraph, Table
from loboo_stan.report.document.text import quoted, sentence_case
from loboo_stan.report.sections.view import View

ELIR, MOMENT = "ELIR", "moment-matched"
_MEASURES = {"borrowed": ELIR, "borrowed_moment": MOMENT}
_DEFINITIONS = (
    f"{ELIR}, the expected local information ratio, is the prior's information over one unit's, "
    "averaged over the prior. It is not given where the prior's far tails would rule it. The "
    f"{MOMENT} size is that of the conjugate prior with the same mean and variance, if these exist."
)


def _size(value: float, error: float) -> str:
    return "<0.01" if 0 < value < 0.01 else digits.significant(value, error)


def worth(record: NewBasket | TypicalBasket | PriorPrediction, unit: str | None) -> str | None:
    """As `8.3 patients (ELIR)`."""
    for field, name in (("ess", ELIR), ("ess_moment", MOMENT)):
        if getattr(record, field) is not None:
            return f"{digits.of(record, field, _size)} {unit} (effective sample size, {name})"
    return None


def _unit(plan: Plan) -> str:
    conjugate = conjugate_for(plan)
    if conjugate.patient_sd is not None:
        scale = f"on the {endpoint_of(plan).wording.link} scale"
        return (
            f"One patient gives a standard error of {rounding.given(conjugate.patient_sd)} {scale}."
        )
    units = {
        "binomial": "One patient is one response or non-response in the same basket.",
        "poisson": "Exposure is in the unit of the data.",
        "exp": "Under a constant hazard it is events, and not patients, that carry information. "
        "Moments are matched on the log hazard, whose variance is one over the events.",
    }
    return units[conjugate.likelihood]


def summary(view: View) -> Iterator[Paragraph]:
    """Of the primary model, by the first measure that every basket has."""
    fit, checks, said = view.model.full_fit, view.model.baskets, []
    if not view.borrows or view.model.failures or fit is None or fit.typical is None:
        return
    if (unit := fit.typical.ess_unit) is None:
        return
    for field, name in _MEASURES.items():
        if checks and all(getattr(check, field) is not None for check in checks):
            ranked = sorted(checks, key=lambda check: getattr(check, field))
            ends = dict.fromkeys(digits.of(ranked[k], field, _size) for k in (0, -1))
            said.append(
                f"What the other baskets tell of each one is worth {' to '.join(ends)} {unit} of "
                f"its own (effective sample size, {name})."
            )
            break
    if whole := worth(fit.typical, unit):
        said.append(f"What the whole trial tells of a new basket is worth {whole}.")
    if said:
        whose = f", model {quoted(view.name)}" * view.several_models
        yield Paragraph(" ".join(said), lead=f"Borrowing{whose}.")


def table(view: View) -> Iterator[Block]:
    if (unit := conjugate_for(view.plan).unit) is None:
        if any(each.borrows for each in view.every):
            yield Paragraph(
                "What a basket borrows is not counted in patients, because the plan does not say "
                "how much one patient tells (endpoint.patient_sd)."
            )
        return
    columns = [column for each in view.every if each.borrows for column in _columns(each)]
    if columns:
        own = numbers(f"Own {unit}", map(rounding.given, view.baskets.size.tolist()))
        yield Table(
            f"What each basket borrows, in {unit}",
            [
                words("Basket", view.labels),
                *[own] * (conjugate_for(view.plan).patient_sd is None),
                *columns,
            ],
            [
                "A basket's held-out prediction of its effect is the prior that the others give "
                f"it, and this is that prior's effective sample size. {_unit(view.plan)}",
                _DEFINITIONS,
            ],
        )


def _columns(view: View) -> Iterator[Column]:
    checks = view.checks
    for field, name in _MEASURES.items():
        if any(check and getattr(check, field) is not None for check in checks):
            cells = [digits.of(check, field, _size) for check in checks]
            yield Column(sentence_case(name), cells, group=view.name * view.several_models)


def sizes(prediction: PriorPrediction) -> Iterator[tuple[str, str]]:
    """By measure. The two can lie far apart, so neither stands in for the other."""
    for field, name in (("ess_moment", MOMENT), ("ess", ELIR)):
        if getattr(prediction, field) is not None:
            yield name, digits.of(prediction, field, _size)


def planned(plan: Plan) -> Iterator[Paragraph]:
    """For the analysis plan, below the priors' own sizes."""
    if conjugate_for(plan).unit is not None:
        yield Paragraph(
            f"{_DEFINITIONS} {_unit(plan)} The same measures will be given for what each basket "
            "borrows from the others.",
            lead="Effective sample size.",
        )


def planned_check(plan: Plan) -> Iterator[Paragraph]:
    if any(model.priors.mu for model in plan.models.values()):
        yield Paragraph(
            "A prior on μ will be flagged if the baskets' average has a two-sided prior predictive "
            f"p-value below {CONFLICT_LEVEL}. The flag changes no result."
        )
