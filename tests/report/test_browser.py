"""Pages in a real browser."""

import pytest

from loboo_stan.report.document import Document
from loboo_stan.report.document.text import visible
from loboo_stan.report.formats import html
from tests.report.documents import LABELS, SCRIPT, document_of, row_figure
from tests.report.pages import assert_fits, opened


def test_labels_stay_text_and_the_page_loads_nothing(browser, tmp_path):
    labels = [SCRIPT, *LABELS]
    # Without the page's own policy, so that the escaping alone is what is tested.
    source = html.render(document_of(labels)).replace(html.POLICY.encode(), b"")
    with opened(browser, source, tmp_path) as page:
        assert page.title() == SCRIPT
        assert page.locator("script, img, b").count() == 0
        cells = page.locator("table").first.locator("tbody td:first-child").all_text_contents()
        assert cells == [visible(label) for label in labels]
        assert page.get_by_role("img", name=f"Alt {SCRIPT}").count() == 1
        assert page.locator("svg text", has_text="非小细胞肺癌").count() == 1
        assert page.locator("sub").all_text_contents() == ["j", "-j"]
        assert_fits(page)


@pytest.mark.parametrize("rows", [2, 70, 500])
def test_plots_of_any_length_fit(browser, tmp_path, rows):
    labels = [f"Tumour type {i}" for i in range(rows)]
    source = html.render(Document("T", "S", [row_figure(labels), row_figure(labels, 4)]))
    with opened(browser, source, tmp_path) as page:
        assert page.locator("figure").count() == 2
        assert_fits(page)
