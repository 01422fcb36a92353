"""Everything that a reader sees: reports, the analysis-plan text and the terminal's tables.

`sections` turn results into the blocks of a `document`, which `formats` and `terminal` render.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from loboo_stan.processes import second

if TYPE_CHECKING:
    from loboo_stan.bundle.reading import Bundle
    from loboo_stan.report.document import Document

__all__ = ["begin_html", "render_docx", "render_html"]


def render_html(bundle: "Bundle") -> bytes:
    return begin_html(bundle)()


def begin_html(bundle: "Bundle") -> Callable[[], bytes]:
    """Returns what waits for the page, which a command draws in its second process."""
    return second.begin(_as_html, _document(bundle))


def _as_html(document: "Document") -> bytes:
    from loboo_stan.report.formats import html

    return html.render(document)


def render_docx(bundle: "Bundle") -> bytes:
    from loboo_stan.report.formats import word

    return word.render(_document(bundle))


def _document(bundle: "Bundle") -> "Document":
    if bundle.kind == "simulation":
        from loboo_stan.report import simulation

        return simulation.document(bundle)
    from loboo_stan.report import analysis

    return analysis.document(bundle)
