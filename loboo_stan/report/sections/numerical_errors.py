"""The error of the computation in the numbers that the body prints."""

from collections.abc import Iterator, Sequence

from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.posterior import Summary
from loboo_stan.report import rounding
from loboo_stan.report.columns import Estimated, largest_error, numbers, words
from loboo_stan.report.document import Table
from loboo_stan.report.scales import ENDS
from loboo_stan.report.sections import predictions
from loboo_stan.report.sections.view import View

_SAMPLE_SIZES = ("ess", "ess_moment", "borrowed", "borrowed_moment")


def table(view: View) -> Iterator[Table]:
    errors = {each.name: _errors(each.model) for each in view.every}
    rows = [row for row in errors[view.name] if any(each[row] for each in errors.values())]
    if rows:
        columns = (
            numbers(n, (own[row] or rounding.MISSING for row in rows)) for n, own in errors.items()
        )
        yield Table(
            "The largest numerical error of each kind of result",
            [words("Result", rows), *columns],
            [
                f"Predictions are of the {predictions.outcome(view)}. Estimates are of the "
                f"{view.scale.name}{', as a proportion' * view.scale.percent}."
            ],
        )


def _errors(model: ModelResults) -> dict[str, str]:
    fit = model.full_fit
    checks: list[Estimated] = [*model.baskets, *model.exchangeable_part]
    new = model.new_baskets
    unstudied: list[Estimated] = [*new, *([fit.typical] if fit and fit.typical else [])]

    def summaries(*found: object) -> list[Summary]:
        return [each for each in found if isinstance(each, Summary)]

    kinds: dict[str, tuple[Sequence[Estimated], Sequence[str]]] = {
        "Predicted medians and intervals": (checks, ENDS),
        "Predictive p-values": (checks, ["tail_probability"]),
        "Estimates and credible intervals": (fit.effects if fit else [], ENDS),
        "Probabilities for the decision": (fit.decisions if fit else [], ["probability"]),
        "Probabilities of being exchangeable": (fit.exchangeable if fit else [], ["probability"]),
        "Shared parameters": (
            summaries(fit.mu, fit.tau, *fit.coefficients.values()) if fit else [],
            ENDS,
        ),
        "A new basket": (summaries(fit and fit.new_effect, *(b.effect for b in new)), ENDS),
        "Its probability of beating the threshold": (unstudied, ["probability"]),
        "Its predicted outcome": ([b.outcome for b in new if b.outcome], ENDS),
        "Effective sample sizes": ([*unstudied, *model.baskets], _SAMPLE_SIZES),
    }
    return {name: largest_error(records, *fields) for name, (records, fields) in kinds.items()}
