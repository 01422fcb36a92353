"""What the priors alone predict, for the analysis plan and the report alike."""

from collections.abc import Mapping
from dataclasses import replace

from loboo_stan.endpoints import Endpoint
from loboo_stan.records.posterior import PriorPrediction
from loboo_stan.report import rounding
from loboo_stan.report.columns import estimates, intervals, words
from loboo_stan.report.document import Table
from loboo_stan.report.document.text import sentence_case


def table(
    row_header: str, predictions: Mapping[str, PriorPrediction], endpoint: Endpoint, level: float
) -> Table:
    wording, columns = endpoint.wording, [words(row_header, predictions)]
    for field, name in (("effect", sentence_case(wording.mean)), ("theta", "θ"), ("tau", "τ")):
        rows = [getattr(prediction, field) for prediction in predictions.values()]
        if any(rows):
            style = [rounding.spread_of(r.lower, r.median, r.upper) if r else 0.0 for r in rows]
            columns.append(estimates(f"{name}: median", rows, "median", style))
            ends = intervals(f"{rounding.percent(level)} interval", rows, style)
            columns.append(replace(ends, follows=True))
    return Table(
        f"Prior predictive {wording.mean} of one basket",
        columns,
        [
            "From the priors alone, with any covariates at their centres and baseline levels. The "
            f"basket's effect θ and the sd between baskets τ are on the {wording.link} scale. "
            f"{rounding.MISSING}: the model has no τ, or the {wording.mean} depends on a reference "
            "that differs between baskets."
        ],
    )
