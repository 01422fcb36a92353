"""The held-out predictions in detail, on the outcome's own scale and with their errors."""

from collections.abc import Iterator, Sequence

from loboo_stan.report import columns, rounding
from loboo_stan.report.columns import estimates, words
from loboo_stan.report.document import Table
from loboo_stan.report.document.text import listed
from loboo_stan.report.rounding import probability, score, significant
from loboo_stan.report.sections.view import View


def spreads(view: View, checks: Sequence[columns.Interval]) -> list[float]:
    """A predicted count needs its decimals even when its interval is a single value."""
    return [max(s, 1.0) if view.endpoint.discrete else s for s in columns.spreads(checks)]


def outcome(view: View) -> str:
    return "log of the " * view.endpoint.logged_outcome + view.endpoint.wording.outcome


def details(view: View) -> Iterator[Table]:
    if not (checks := view.model.baskets):
        return
    style = spreads(view, checks)
    holds = estimates("Probability in the interval", checks, "interval_probability", probability)
    note = (
        f"Y is the held-out prediction of the {outcome(view)}, and y the observed value. The "
        "standardised discrepancy is (y - mean) / SD."
    )
    if any(check.sd is None for check in checks):
        why = "the draws cannot give it" if view.model.program else "it does not exist"
        note += f" {rounding.MISSING}: the prediction's tails are so heavy that {why}."
    yield Table(
        view.titled("Held-out predictions in detail"),
        [
            words("Basket", (check.basket for check in checks)),
            estimates("Mean", checks, "mean", style),
            estimates("SD", checks, "sd", style),
            estimates("Standardised discrepancy", checks, "discrepancy", score),
            *[holds] * view.endpoint.discrete,
            estimates("P(Y ≤ y)", checks, "p_lower", probability),
            estimates("P(Y ≥ y)", checks, "p_upper", probability),
            estimates("Log score", checks, "log_score", score),
        ],
        [note],
    )


def variance(view: View) -> Iterator[Table]:
    own = view.model.program
    if (checks := view.model.baskets) and (own is None or own.integrated):
        sources = {
            "Sampling": "sampling",
            "Between baskets": "between",
            "Shared parameters": "shared",
        }
        yield Table(
            view.titled("The three sources of each prediction's variance"),
            [
                words("Basket", (check.basket for check in checks)),
                *(estimates(h, checks, f"variance_{f}", significant) for h, f in sources.items()),
            ],
            [f"They are of the {outcome(view)}, and sum to SD²."],
        )


def groups(view: View) -> Iterator[Table]:
    if scores := view.model.groups:
        yield Table(
            view.titled("Joint scores of baskets held out together"),
            [
                words("Group", (group.group for group in scores)),
                words("Baskets", (listed(group.baskets, 30) for group in scores)),
                estimates("Joint log score", scores, "log_score", score),
            ],
            [
                "A joint score is not the sum of its baskets' scores: they are predicted from the "
                "same uncertain shared parameters. elpd sums the baskets' own scores."
            ],
        )
