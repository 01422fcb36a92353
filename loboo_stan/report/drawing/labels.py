"""Users' labels on plots: shortened to fit, or replaced by a number where no font has them."""

import unicodedata
from collections.abc import Callable, Iterable

from matplotlib import font_manager
from rich.cells import cell_len, set_cell_size

from loboo_stan.report.document.text import visible

POINTS = 8
LONGEST_INCHES = 2.3
SHIPPED_FAMILY = "DejaVu Sans"
EAST_ASIAN_FAMILIES = (
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
    "Arial Unicode MS",
    "Droid Sans Fallback",
)
Drawable = Callable[[str], bool]


def text_width(text: str) -> float:
    """Inches, on the generous side: a browser may set the text in another font."""
    ems = sum(
        1.05 if letter in "MWmw@%…" or (not letter.isascii() and letter.isupper())
        else 0.78 if not letter.islower() and letter not in " .,()-/"
        else 0.6
        for letter in text
    )  # fmt: skip
    wide_letters = max(0, cell_len(text) - len(text))
    return (ems + 0.3 * wide_letters) * POINTS / 72


def fitted(label: str, number: int, drawable: Drawable) -> str:
    """The label whole if possible, else its number with as much of it as can be shown."""
    text = visible(label)
    if not drawable(text):
        return f"No. {number}"
    if text_width(text[:60]) <= LONGEST_INCHES:
        return text
    cuts = (f"{number}. {set_cell_size(text, cells).rstrip()}…" for cells in range(32, 0, -3))
    return next(cut for cut in cuts if text_width(cut) <= LONGEST_INCHES)


def installed_families() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [SHIPPED_FAMILY, *(name for name in EAST_ASIAN_FAMILIES if name in installed)]


def covered_by(families: Iterable[str]) -> Drawable:
    """Scripts that join letters or run right to left count as not covered: not every supported
    matplotlib shapes them."""
    paths = [font_manager.findfont(font_manager.FontProperties(family=[name])) for name in families]
    fonts = [font_manager.get_font(path) for path in paths]
    return lambda text: all(
        unicodedata.bidirectional(letter) not in ("R", "AL")
        and any(font.get_char_index(ord(letter)) for font in fonts)
        for letter in text
    )
