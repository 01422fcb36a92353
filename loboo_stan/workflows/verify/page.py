"""The files made for people to read, held against the same made again."""

import html
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import zip_longest

from loboo_stan.bundle import layout
from loboo_stan.bundle.r_script import r_script
from loboo_stan.bundle.reviewer import readme
from loboo_stan.bundle.software import running_software
from loboo_stan.report import render_html
from loboo_stan.workflows.verify.figures import same_but_for_rounding
from loboo_stan.workflows.verify.review import Caveat, Review

_NUMBER = re.compile(r"[-+]?\d{1,30}(\.\d{1,30})?")
_CELL = re.compile(r"<t[hd]\b[^<>]*>([^<]*)")
_NOT_OF_THE_TITLE = re.compile(r"^Table [A-Z]?\d+\. | in detail\b")
"""Format 1 had one table of held-out predictions, whose columns the body and an appendix share."""


def _script_problems(review: Review) -> Iterator[str | Caveat]:
    bundle = review.bundle
    if bundle.kind != "analysis" or bundle.format == 1:
        if layout.SCRIPT in bundle.files:
            yield f"{layout.SCRIPT} is no part of this bundle."
    elif bundle.read(layout.SCRIPT) != r_script(bundle.plan, bundle.baskets, bundle.results):
        if review.same_code:
            yield f"{layout.SCRIPT} has been edited."
        else:
            yield Caveat(f"Another release wrote {layout.SCRIPT}, so it was not checked.")


def page_problems(review: Review) -> Iterator[str | Caveat]:
    bundle = review.bundle
    yield from _script_problems(review)
    stored, fresh = bundle.read(layout.REPORT).decode(), render_html(bundle).decode()
    if not review.same_code:
        yield Caveat(f"Another release wrote {layout.README}, so it was not checked.")
    elif bundle.read(layout.README) != readme(bundle, bundle.files):
        yield f"{layout.README} has been edited."
    if stored == fresh:
        return
    advice = "`report BUNDLE --out FILE` makes a report that can be trusted whole."
    if not review.same_code:
        yield from _changed_cells(stored, fresh)
        yield Caveat(
            "Another release made the report, so its words, marks and figures were not checked: "
            f"only the numbers in like cells of its tables. {advice}"
        )
    elif change := _first_change(_without_figures(stored), _without_figures(fresh)):
        yield f"{layout.REPORT} has been edited: {change}"
    elif same_but_for_rounding(stored, fresh):
        return
    elif _drawn_alike(review):
        yield f"A figure in {layout.REPORT} has been edited."
    else:
        yield Caveat(f"Other software drew the figures, so they were not compared. {advice}")


def _drawn_alike(review: Review) -> bool:
    then, now = review.bundle.provenance.software, running_software()
    return (then.packages, then.platform) == (now.packages, now.platform)


def _without_figures(page: str) -> list[str]:
    before, *figures = page.split("<svg ")
    return "".join([before, *(figure.partition("</svg>")[2] for figure in figures)]).splitlines()


def _first_change(stored: list[str], fresh: list[str]) -> str | None:
    for old, new in zip_longest(stored, fresh, fillvalue=""):
        if old != new:
            return f"it has {_words(old)!r} where the bundle gives {_words(new)!r}."
    return None


def _words(line: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", " ", line)).split())[:200]


def _changed_cells(stored: str, fresh: str) -> Iterator[str]:
    """Wording and rounding may change between releases, so only like cells are compared."""
    old, new = dict(_numeric_cells(stored)), dict(_numeric_cells(fresh))
    for place in sorted(old.keys() & new.keys()):
        coarser = max(int(cells[place].as_tuple().exponent) for cells in (old, new))
        if 2 * abs(old[place] - new[place]) > Decimal(10) ** coarser:
            yield f"{layout.REPORT} has {old[place]} for {place}; the bundle gives {new[place]}."


def _numeric_cells(page: str) -> Iterator[tuple[str, Decimal]]:
    for table in page.split("<table><caption>")[1:]:
        caption, _, body = table.partition("</table>")[0].partition("</caption>")
        title = html.unescape(_NOT_OF_THE_TITLE.sub("", caption))
        _, stated, *rows = ([*map(html.unescape, _CELL.findall(r))] for r in body.split("<tr>"))
        numbered = stated[0] == "No."  # as rows were in earlier releases
        for row in rows:
            row, headers = row[numbered:], stated[numbered:]
            name = " ".join([row[0], *(cell for cell in row[1:2] if not re.search(r"\d", cell))])
            for place, (header, cell) in enumerate(zip(headers, row, strict=False)):
                if _NUMBER.fullmatch(number := cell.replace("−", "-")):
                    again = (
                        f" ({repeats + 1})" if (repeats := headers[:place].count(header)) else ""
                    )
                    yield f"{header}{again} of {name} in {title!r}", Decimal(number)
