"""The files made for people to read, held against the same made again."""

import html
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import zip_longest

from loboo_stan.bundle import layout
from loboo_stan.bundle.reviewer import readme
from loboo_stan.bundle.software import running_software
from loboo_stan.report import render_html
from loboo_stan.workflows.verify.review import Caveat, Review

_NUMBER = re.compile(r"[-+]?\d{1,30}(\.\d{1,30})?")
_CELL = re.compile(r"<t[hd]\b[^<>]*>([^<]*)")
_CAPTION = re.compile(r"<caption>(?:Table \d+\. )?([^<]*)")


def problems(review: Review) -> Iterator[str | Caveat]:
    bundle = review.bundle
    stored, fresh = bundle.read(layout.REPORT).decode(), render_html(bundle).decode()
    if bundle.read(layout.README) != readme(bundle, bundle.files) and review.same_code:
        yield f"{layout.README} has been edited."
    if stored == fresh:
        return
    advice = "`report BUNDLE --out FILE` makes a report that can be trusted whole."
    if not review.same_code:
        yield from _changed_cells(stored, fresh)
        yield Caveat(f"Another release made the report: only its tables were compared. {advice}")
    elif change := _first_change(_without_figures(stored), _without_figures(fresh)):
        yield f"{layout.REPORT} has been edited: {change}"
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
    old, new = _numeric_cells(stored), _numeric_cells(fresh)
    for place in sorted(old.keys() & new.keys()):
        coarser = max(int(cells[place].as_tuple().exponent) for cells in (old, new))
        if 2 * abs(old[place] - new[place]) > Decimal(10) ** coarser:
            table, row, column = map(html.unescape, place[:3])
            yield (
                f"{layout.REPORT} has {old[place]} for {column} of {row} in {table!r}, "
                f"where the bundle gives {new[place]}."
            )


def _numeric_cells(page: str) -> dict[tuple[str, str, str, str], Decimal]:
    """By caption, the row's first cell, header, and all of the row's words."""
    cells = {}
    for table in page.split("<table>")[1:]:
        caption = _CAPTION.match(table)
        _, *rows = (_CELL.findall(row) for row in table.partition("</table>")[0].split("<tr>"))
        for row in rows[1:] if caption else ():
            texts = [cell.replace("−", "-") for cell in row]
            words = "|".join(text for text in texts[:3] if not _NUMBER.fullmatch(text))
            for header, text in zip(rows[0], texts, strict=False):
                if caption and _NUMBER.fullmatch(text):
                    cells[caption[1], row[0], header, words] = Decimal(text)
    return cells
