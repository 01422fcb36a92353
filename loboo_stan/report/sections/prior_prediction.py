"""What the priors alone predict."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from loboo_stan.endpoints import Endpoint
from loboo_stan.records.posterior import PriorPrediction
from loboo_stan.report import rounding
from loboo_stan.report.columns import estimates, intervals, words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.document.text import named, sentence_case


def blocks(
    row_header: str,
    predictions: Mapping[str, PriorPrediction | None],
    endpoint: Endpoint,
    level: float,
) -> Iterator[Block]:
    known = {name: prediction for name, prediction in predictions.items() if prediction}
    if known:
        yield _table(row_header, known, endpoint, level)
    if vague := [name for name in predictions if name not in known]:
        yield Paragraph(
            f"The priors of {named(vague)} are so vague that their prediction cannot be computed."
        )


def _table(
    row_header: str, predictions: Mapping[str, PriorPrediction], endpoint: Endpoint, level: float
) -> Table:
    wording, columns = endpoint.wording, [words(row_header, predictions)]
    notes = [
        "From the priors alone, with any covariates at their centres and baseline levels. The "
        f"basket's effect θ and the sd between baskets τ are on the {wording.link} scale."
    ]
    for field, name in (("effect", sentence_case(wording.mean)), ("theta", "θ"), ("tau", "τ")):
        rows = [getattr(prediction, field) for prediction in predictions.values()]
        if any(rows):
            style = [rounding.spread_of(r.lower, r.median, r.upper) if r else 0.0 for r in rows]
            style = rounding.aligned(style)
            columns.append(estimates(f"{name}: median", rows, "median", style))
            ends = intervals(f"{rounding.percent(level)} interval", rows, style)
            columns.append(replace(ends, follows=True))
    if not all(prediction.effect for prediction in predictions.values()):
        notes.append(f"No {wording.mean} is given where the reference differs between baskets.")
    return Table("Prior prediction for one basket", columns, notes)
