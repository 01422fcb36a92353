"""The ways of checking a basket side by side, and how K-fold depends on its partition."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from loboo_stan.records.held_out import ApproachCheck
from loboo_stan.report.columns import estimates, numbers, stated, words
from loboo_stan.report.document import Block, Column, Paragraph, Table
from loboo_stan.report.document.text import counted, named
from loboo_stan.report.rounding import probability, score
from loboo_stan.report.sections import outcomes
from loboo_stan.report.sections.view import Checks, View

NAMES = {
    "held_out": "Held-out",
    "in_sample": "In-sample",
    "independent": "Independent",
    "kfold": "K-fold",
}
MEANINGS = {
    "In-sample": "replicated from the basket's own fitted effect; it has helped to predict "
    "itself, so it looks less surprising.",
    "Independent": "predicted with no borrowing, from the independent model's prior.",
    "K-fold": "predicted without the whole of its fold; depends on the partition.",
}


def blocks(view: View) -> Iterator[Block]:
    """Of the primary model, and for each model how K-fold depends on its partition."""
    if present(view):
        yield _table(view)
    if NAMES["kfold"] in present(view):
        yield _log_scores(view)
    for each in view.every:
        yield from _kfold_spread(each)


def present(view: View) -> dict[str, list[ApproachCheck]]:
    """Each approach that the plan asks for, in the order of the model's baskets."""
    by_basket = {row.basket: row for row in view.model.approaches}
    rows = [by_basket.get(check.basket) for check in view.model.baskets]
    found: dict[str, list[Any]] = {
        name: [getattr(row, field, None) for row in rows] for field, name in NAMES.items()
    }
    return {name: checks for name, checks in found.items() if checks and all(checks)}


def _table(view: View) -> Table:
    baskets, approaches = view.model.baskets, present(view)
    columns = [words("Basket", view.labels), numbers("Observed", outcomes.observed(view))]
    for name, checks in approaches.items():
        whole: Checks = [
            replace(own, **vars(check), lower_uncertain=False, upper_uncertain=False)
            for own, check in zip(baskets, checks, strict=True)
        ]
        ends = [each for _, each in outcomes.predicted(view, whole)]
        tails = estimates("p-value", checks, "tail_probability", probability)
        columns += Column(f"{view.level} interval", ends, group=name), replace(tails, group=name)
    notes = []
    if view.results.scheme == "kfold":
        notes.append("Held-out: here, one basket is left out at a time.")
    notes += [f"{name}: {meaning}" for name, meaning in MEANINGS.items() if name in approaches]
    return Table(view.titled("Other ways of checking, beside the held-out one"), columns, notes)


def kfold_totals(view: View) -> Iterator[Paragraph]:
    if not (kfold := view.model.kfold):
        return
    totals = [partition.elpd for partition in kfold.partitions]
    text = f"K-fold elpd over {counted(len(totals), 'partition')}: {stated(kfold, 'mean', score)}"
    if kfold.sd is None:
        yield Paragraph(f"{text}. One partition cannot show how much the total depends on it.")
    else:
        lowest, highest = (kfold.partitions[totals.index(end(totals))] for end in (min, max))
        yield Paragraph(
            f"{text} on average, with sd {stated(kfold, 'sd', score)}, from "
            f"{stated(lowest, 'elpd', score)} to {stated(highest, 'elpd', score)}."
        )


def _kfold_spread(view: View) -> Iterator[Block]:
    if not (kfold := view.model.kfold):
        return
    partitions = kfold.partitions
    folds = (
        "; ".join(named(fold, 6) for fold in p.folds[:10]) + "; …" * (len(p.folds) > 10)
        for p in partitions
    )
    yield Table(
        view.titled("K-fold totals by partition"),
        [
            numbers("Partition", range(1, len(partitions) + 1)),
            words("Folds, separated by semicolons", folds),
            estimates("elpd", partitions, "elpd", score),
            estimates("Joint elpd", partitions, "joint_elpd", score),
        ],
        ["elpd sums the baskets' own scores, and joint elpd the folds' joint scores."],
    )
    yield from kfold_totals(view)


def _log_scores(view: View) -> Table:
    return Table(
        view.titled("Log scores by approach"),
        [
            words("Basket", (check.basket for check in view.model.baskets)),
            *(
                estimates(name, checks, "log_score", score)
                for name, checks in present(view).items()
                if name != NAMES["in_sample"]
            ),
        ],
        ["An in-sample check is not a prediction, and has no log score."],
    )
