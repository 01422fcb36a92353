"""Users' labels on plots: wrapped to fit, and set in whichever installed fonts have the letters."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager, ft2font
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.text import Text

from loboo_stan.report.drawing.style import POINTS, SHIPPED_FAMILY

LINE = 1.25 * POINTS / 72
HALF_LETTER = 0.35 * POINTS / 72
"""From the middle of a line down to its baseline."""
BOLDER = 1.15
_SHIPPED = Path(matplotlib.get_data_path(), "fonts")


@cache
def _shipped_font() -> ft2font.FT2Font:
    return ft2font.FT2Font(str(_SHIPPED / "ttf/DejaVuSans.ttf"))


@cache
def _ems(letter: str) -> float:
    font = _shipped_font()
    if font.get_char_index(ord(letter)):
        glyph = font.load_char(ord(letter), ft2font.LoadFlags.NO_SCALE)
        return glyph.horiAdvance / font.units_per_EM
    wide = unicodedata.east_asian_width(letter) in "WF"
    return 1.25 if wide else 0.0 if unicodedata.category(letter) in ("Mn", "Cf") else 0.9


class Label(Text):
    """SVG can anchor a line of text by itself, and measuring each would double a report's time."""

    def draw(self, renderer: RendererBase) -> None:
        as_text = matplotlib.rcParams["svg.fonttype"] == "none"
        svg = isinstance(renderer, RendererSVG)
        if not (
            svg and as_text and self.get_visible() and self.get_verticalalignment() == "baseline"
        ):
            return super().draw(renderer)
        x, y = self.get_transform().transform(self.get_position())
        context, top = renderer.new_gc(), renderer.get_canvas_width_height()[1]
        context.set_foreground(self.get_color())
        font = self.get_fontproperties()
        return renderer.draw_text(context, x, top - y, self.get_text(), font, 0, mtext=self)


def text_width(text: str) -> float:
    """Inches, of the longest line. A browser without this font has a narrower one."""
    return max(sum(map(_ems, line)) for line in text.split("\n")) * POINTS / 72


def text_height(text: str) -> float:
    return (text.count("\n") + 1) * LINE


def wrapped(text: str, width: float) -> str:
    """Broken between words, and within a word only if it is longer than a line."""
    lines = [""]
    for word in re.findall(r" *[^ ]+", text):
        for piece in [word] if text_width(word) <= width else word:
            if lines[-1] and text_width(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece if lines[-1] else piece.lstrip(" ")
    return "\n".join(lines)


def _is_not_about_weight(record: logging.LogRecord) -> bool:
    """A font that supplies another script often has no bold, and its nearest weight will do."""
    return "font weight" not in record.getMessage()


def fonts_for(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """The families that between them have these letters, and the letters that none has."""
    letters = {each for text in texts for each in text if unicodedata.category(each) != "Cf"}
    missing = {each for each in letters if not _shipped_font().get_char_index(ord(each))}
    families = [SHIPPED_FAMILY]
    if missing:
        logging.getLogger(font_manager.__name__).addFilter(_is_not_about_weight)
    fonts = font_manager.fontManager.ttflist
    # matplotlib's own other fonts are for mathematics, or draw boxes in place of letters.
    installed = {font.name for font in fonts if not Path(font.fname).is_relative_to(_SHIPPED)}
    for name in sorted(installed, key=lambda name: ("Sans" not in name, name)):
        if not missing:
            break
        path = font_manager.findfont(font_manager.FontProperties(family=[name]))
        font = font_manager.get_font(path)
        if found := {letter for letter in missing if font.get_char_index(ord(letter))}:
            families.append(name)
            missing -= found
    return families, missing
