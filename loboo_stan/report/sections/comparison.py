"""The models against each other."""

from collections.abc import Iterator

from loboo_stan.records.analysis import Results
from loboo_stan.report.columns import estimates, words
from loboo_stan.report.document import Block, Table
from loboo_stan.report.document.text import quoted
from loboo_stan.report.rounding import score, share
from loboo_stan.report.sections import posterior


def blocks(results: Results) -> Iterator[Block]:
    if results.comparison:
        yield table(results)
        yield from _contributions(results)
        yield from decisions(results)
    elif any(model.lppd is not None for model in results.models.values()):
        yield _totals(results)


def decisions(results: Results) -> Iterator[Table]:
    fits = {name: model.full_fit for name, model in results.models.items()}
    cases = {name: fit.decisions for name, fit in fits.items() if fit}
    return posterior.decisions_under("Decisions under each model", cases)


def table(results: Results) -> Table:
    rows = results.comparison
    models = [results.models[row.model] for row in rows]
    return Table(
        "Comparison of models",
        [
            words("Model", (row.model for row in rows)),
            estimates("elpd", rows, "elpd", score),
            estimates("lppd", models, "lppd", score),
            estimates("p_loo", models, "p_loo", score),
            estimates("Difference", rows, "elpd_diff", score),
            estimates("SE (rough)", rows, "se_diff", score),
            estimates("Stacking weight", rows, "stacking_weight", share),
        ],
        [
            f"Difference: in elpd, from {quoted(rows[0].model)}; a positive one favours the row's "
            "model. Its standard error (SE) is over paired baskets, and is rough with few baskets, "
            "usually too small. Stacking weights are as unstable, and are not probabilities of "
            "the models.",
            _DEFINITIONS,
        ],
    )


_DEFINITIONS = (
    "elpd: the sum of out-of-sample log scores. lppd: the same sum in-sample. p_loo = lppd - elpd. "
    "Each basket's own effect is integrated out of both, so p_loo reflects shared parameters only."
)


def _totals(results: Results) -> Table:
    models = list(results.models.values())
    return Table(
        "Totals of the log scores",
        [
            words("Model", results.models),
            *(estimates(field, models, field, score) for field in ("elpd", "lppd", "p_loo")),
        ],
        [_DEFINITIONS],
    )


def _contributions(results: Results) -> Iterator[Table]:
    primary, *others = results.comparison
    if others:
        yield Table(
            "Each basket's contribution to the difference in elpd",
            [
                words("Basket", (part.basket for part in others[0].contributions)),
                *(estimates(row.model, row.contributions, "difference", score) for row in others),
            ],
            [f"The log score under the column's model, less that under {quoted(primary.model)}."],
        )
