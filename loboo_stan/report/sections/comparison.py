"""The models against each other, by their log scores."""

from collections.abc import Iterator

from loboo_stan.report import digits
from loboo_stan.report.columns import estimates, numbers, words
from loboo_stan.report.document import Block, Table
from loboo_stan.report.document.text import quoted
from loboo_stan.report.rounding import score
from loboo_stan.report.sections.view import View


def blocks(view: View) -> Iterator[Table]:
    if not (rows := view.results.comparison):
        return
    differences = [
        f"{digits.of(row, 'elpd_diff', digits.score)} ({digits.of(row, 'se_diff', digits.score)})"
        for row in rows[1:]
    ]
    weights = (digits.of(row, "stacking_weight", digits.weight) for row in rows)
    yield Table(
        "How well each model predicted the held-out baskets",
        [
            words("Model", (row.model for row in rows)),
            numbers("Total log score (elpd)", (digits.of(r, "elpd", digits.score) for r in rows)),
            numbers("Difference (SE)", ["", *differences]),
            numbers("Stacking weight", weights),
        ],
        [
            f"A higher score is better. Differences are from {quoted(rows[0].model)}. Their "
            "standard errors (SE) are rough with few baskets, and usually too small. Stacking "
            "weights are as unstable, and are not probabilities of the models."
        ],
    )


def totals(view: View) -> Iterator[Block]:
    models = list(view.results.models.values())
    if any(model.lppd is not None for model in models):
        fields = {"elpd": "elpd", "SE of elpd": "elpd_se", "lppd": "lppd", "p_loo": "p_loo"}
        yield Table(
            "Totals of the log scores",
            [
                words("Model", view.results.models),
                *(estimates(header, models, field, score) for header, field in fields.items()),
            ],
            [
                "elpd: the sum of held-out log scores, with its standard error over baskets. lppd: "
                "the same sum in-sample. p_loo = lppd - elpd. Each basket's own effect is "
                "integrated out of both, so p_loo reflects shared parameters only."
            ],
        )
