"""Opening a page in a browser, and what must hold of any page."""

from contextlib import contextmanager

PRINTED_WIDTH = 672  # A4 less its margins, in CSS pixels
FAULTS = """(scrolling) => {
  const faults = [], box = (element) => element.getBoundingClientRect();
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
  for (const table of scrolling ? [] : all(".table"))
    if (table.scrollWidth > table.clientWidth + 1) faults.push(table.innerText.slice(0, 60));
  for (const svg of all("svg")) {
    const outer = box(svg), texts = all("text", svg).map((text) => [text.textContent, box(text)]);
    texts.forEach(([text, a], i) => {
      if (a.left < outer.left - 1 || a.right > outer.right + 1 || a.top < outer.top - 3
          || a.bottom > outer.bottom + 3) faults.push("cut off: " + text);
      for (const [other, b] of texts.slice(0, i))
        if (a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 4
            && b.top < a.bottom - 4) faults.push(text + " overlaps " + other);
    });
  }
  const ids = all("[id]").map((element) => element.id);
  if (new Set(ids).size < ids.length) faults.push("an id is repeated");
  for (const link of all("a")) if (!document.querySelector(link.hash)) faults.push(link.hash);
  return faults;
}"""


@contextmanager
def opened(browser, source, folder):
    """Fails if the page asks for anything but itself, opens a dialog or logs a message."""
    file = folder / "page.html"
    file.write_bytes(source)
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert events == [file.as_uri()]


def assert_fits(page):
    """On a desk, on a phone (where a table may scroll by itself) and on paper."""
    for media, width in (("screen", 1200), ("screen", 390), ("print", PRINTED_WIDTH)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(FAULTS, width < PRINTED_WIDTH) == [], (media, width)
