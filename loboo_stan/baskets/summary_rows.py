"""Rows that sum up other rows, and would count their patients twice if taken for baskets."""

import math
import re

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import Notation, last_digit
from loboo_stan.numerics.arrays import Bools, Floats
from loboo_stan.plan.mistakes import listed, quoted, suggestion

_TOTALS = "(grand )?totals?|totale|totaal|totalt|overall|sum|summe|gesamt|insgesamt|合計|合计"
_POOLED = "all|sub-? ?total|pooled|combined|summary|mean|average|[fr]e model"
_ENDING = r"( (patients|subjects|baskets|cohorts|studies|groups|population))? ?(\(.*\))?[:*]?"
_TOTAL = re.compile(f"({_TOTALS}){_ENDING}", re.IGNORECASE)
_TOTAL_OR_POOLED = re.compile(f"({_TOTALS}|{_POOLED}){_ENDING}", re.IGNORECASE)

_ANALYSES = r"(random|fixed|common)[- ]effects?|meta-?analysis|prediction interval|(full )?analysis"
_SUMS_UP = rf"\b({_TOTALS}|{_POOLED}|{_ANALYSES}|entire|whole|m?itt|fas)\b"
_OF_EVERYONE = (
    r"\b(patients|subjects|participants|baskets?|cohorts?|stud(y|ies)|trials?|groups|arms|comers"
    r"|tumou?rs?|cancers|types|histologies|indications|population|set|sample|treated|evaluable"
    r"|enrolled|randomi[sz]ed|efficacy|safety|estimate|effects?|result|model|weighted|of|the)\b"
)
_HAS_SUMMARY_WORD = re.compile(_SUMS_UP, re.IGNORECASE)
_SAYS_NOTHING_ELSE = re.compile(rf"({_SUMS_UP}|{_OF_EVERYONE}|\(.*\)|\W)+", re.IGNORECASE)
_OF_A_SUBGROUP = re.compile(
    r"\b((sub-? ?)?total|overall|pooled|combined)\W*(\(.*\))?$|^(sub-? ?)?total ?[:,–-] ",
    re.IGNORECASE,
)
_LEUKAEMIA = re.compile(r"\bALL\b")  # acute lymphoblastic: a real basket in oncology

_MOST_OF_THE_REST = 0.8
"""A total may leave out a few patients, or count a few that no basket has."""
_PARTS_BEYOND_CHANCE = 3
_SUBTOTAL_WORTH_A_NOTE = 20
"""Smaller baskets add up by chance too often."""

_REMEDY = "List it in data.skip if it is not a basket. If it is, list the baskets in `baskets`."


def without_listed(cells: Cells, label: str, skip: list[str]) -> Cells:
    labels = cells.columns[label]
    for name in skip:
        if name not in labels:
            problem = f"there is no row {quoted(name)}, which data.skip lists."
            cells.complain(None, label, problem, suggestion(name, labels))
    return _without(cells, label, [name in skip for name in labels], "data.skip lists it")


def without_proven_totals(cells: Cells, label: str, counts: list[str], notation: Notation) -> Cells:
    """Leave out a row that is labelled as a total and, in each of `counts`, is the total."""
    labels = cells.columns[label]
    proven = np.full(len(labels), len(labels) > 2)
    for name in counts:
        values = np.array([notation.read(text) for text in cells.columns[name]])
        with np.errstate(all="ignore"):
            proven &= _same_when_rounded(values, values[np.isfinite(values)].sum() - values)
    totals = [
        bool(is_sum and (not name or _TOTAL_OR_POOLED.fullmatch(name)))
        and not _LEUKAEMIA.match(name)
        for name, is_sum in zip(labels, proven, strict=True)
    ]
    return _without(cells, label, totals, "it is a total")


def without_named_totals(cells: Cells, label: str) -> Cells:
    """For the inline tables of format 1 bundles, where a label sufficed if nothing added up."""
    totals = [bool(_TOTAL.fullmatch(name)) for name in cells.columns[label]]
    return _without(cells, label, totals, "it is a total")


def _without(cells: Cells, label: str, unwanted: list[bool], reason: str) -> Cells:
    for row in np.flatnonzero(unwanted).tolist():
        name = quoted(cells.columns[label][row])
        cells.notes.append(
            f"Row {cells.lines[row]} of {cells.file}, {name}, is left out: {reason}."
        )
    return cells.select([not is_unwanted for is_unwanted in unwanted])


def check(
    cells: Cells,
    label: str,
    outcome: Floats,
    size: Floats,
    *,
    counts: bool,
    rounding: Floats | float,
) -> None:
    """Refuse a row whose label, whose numbers, or both together make it look like a summary.

    `rounding` is that of estimates whose own digits no longer show it, since they were logged.
    """
    labels = cells.columns[label]
    with np.errstate(all="ignore"):
        evidence = _of_counts(outcome, size) if counts else _of_estimates(outcome, size, rounding)
    of_all, of_neighbours, roughly = evidence
    doubtful = []
    for row, name in enumerate(labels):
        words = _LEUKAEMIA.sub("leukaemia", name)
        if of_all[row] and (len(labels) > _PARTS_BEYOND_CHANCE or _HAS_SUMMARY_WORD.search(name)):
            reason = ": its numbers are those of the other rows together"
        elif _HAS_SUMMARY_WORD.search(words) and (
            roughly[row] or of_neighbours[row] or _reads_as_summary(words)
        ):
            reason = ", but is not the sum of the others" if counts and not of_all[row] else ""
        else:
            if of_all[row] or (of_neighbours[row] and size[row] >= _SUBTOTAL_WORTH_A_NOTE):
                doubtful.append(name)
            continue
        cells.complain(row, label, f"{quoted(name)} looks like a summary row{reason}.", _REMEDY)
    if doubtful:
        cells.notes.append(
            f"Read as a basket, though it equals the sum of other rows: {listed(doubtful)}. "
            "If it is a total, list it in data.skip."
        )


def _reads_as_summary(label: str) -> bool:
    """As `All treated patients` and `Bowel subtotal` do, and `Total gastrectomy` does not."""
    return bool(_SAYS_NOTHING_ELSE.fullmatch(label) or _OF_A_SUBGROUP.search(label))


Evidence = tuple[Bools, Bools, Bools]
"""Which rows sum up all the others, a run of their neighbours, or roughly all the others."""


def _of_counts(outcome: Floats, size: Floats) -> Evidence:
    outcome, size = np.nan_to_num(outcome), np.nan_to_num(size)

    def sums_a_run(row: int, run: slice) -> bool:
        sums = outcome[run].cumsum()
        ends = np.flatnonzero(sums[1:] == outcome[row]) + 1
        return bool(ends.size and _same_when_rounded(size[row], size[run].cumsum()[ends]).any())

    of_neighbours = [
        sums_a_run(row, slice(row + 1, None))
        or (row > 0 and sums_a_run(row, slice(row - 1, None, -1)))
        for row in range(len(size))
    ]
    rest = size.sum() - size
    of_all = _same_when_rounded(size, rest) & (2 * outcome == outcome.sum())
    several = np.count_nonzero(size) > 2
    return (
        of_all & (outcome > 0) & several,
        np.array(of_neighbours, dtype=bool) & (outcome > 0),
        (size >= _MOST_OF_THE_REST * rest) & several,
    )


def _of_estimates(estimate: Floats, se: Floats, rounding: Floats | float) -> Evidence:
    """A pooled estimate is the others' mean, weighted by precision or nearly so."""
    weight = np.nan_to_num(se**-2.0)
    weighted = np.nan_to_num(weight * estimate)
    pooled_se = (weight.sum() - weight) ** -0.5
    off = abs(estimate - (weighted.sum() - weighted) * pooled_se**2)
    rounding = np.minimum(np.maximum(last_digit(estimate, se), rounding), se / 10)
    several = len(se) > 2
    of_all = (np.maximum(off, abs(se - pooled_se)) <= rounding + se / 100) & several
    return (
        of_all,
        np.zeros(len(se), dtype=bool),
        (se == np.fmin.reduce(se, initial=math.inf)) & (off < se) & several,
    )


def _same_when_rounded(total: Floats, parts: Floats) -> Bools:
    return (total == parts) | ((parts % 1 != 0) & (abs(total - parts) <= 0.005 * parts))
