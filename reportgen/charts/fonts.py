"""The report's typeface for matplotlib, and text measured in it."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from importlib import resources

from matplotlib import font_manager
from matplotlib.ft2font import LoadFlags

from reportgen.charts.drawing import FONT

# On a page the viewer finds a font for other scripts. In a PNG, matplotlib must.
FALLBACKS = re.compile(
    r"DejaVu Sans$|Noto Sans( CJK \w+|$| (Arabic|Devanagari|Hebrew|Thai)$)|WenQuanYi|Droid Sans Fallback|"
    r"PingFang|Hiragino Sans|Arial Unicode|Microsoft YaHei|Yu Gothic|Malgun Gothic"
)


@functools.cache
def _font_file(bold: bool) -> str:
    return str(resources.files("reportgen.templates") / "fonts" / ("bold.ttf" if bold else "regular.ttf"))


@functools.cache
def _fallbacks() -> dict[str, str]:
    """Return the file of each installed font that may have other scripts, by its family."""
    fonts = (font for font in font_manager.fontManager.ttflist if FALLBACKS.match(font.name))
    return dict(sorted((font.name, font.fname) for font in fonts if font.weight == 400 and font.style == "normal"))


def _has_glyph(file: str, char: str) -> bool:
    return bool(font_manager.get_font(file).get_char_index(ord(char)))


def properties_for(text: str, size: float, bold: bool) -> font_manager.FontProperties:
    """Return the report's font if it has all of the text's characters, and otherwise the fallback fonts.

    The fallbacks are never bold, since many have only a regular weight.
    """
    if all(_has_glyph(_font_file(bold), char) for char in text):
        return font_manager.FontProperties(
            family=FONT, size=size, weight="bold" if bold else "normal", fname=_font_file(bold)
        )
    return font_manager.FontProperties(family=list(_fallbacks()), size=size, style="normal", weight="normal")


def missing_glyphs(text: str) -> set[str]:
    """Return the characters of the text that `properties_for` finds no font for."""
    if all(_has_glyph(_font_file(False), char) for char in text):
        return set()
    return {char for char in text if not any(_has_glyph(file, char) for file in _fallbacks().values())}


@functools.cache
def _advance(char: str, bold: bool) -> float:
    """Return a character's advance width in ems, estimated if the report's font lacks it."""
    font = font_manager.get_font(_font_file(bold))
    if not font.get_char_index(ord(char)):
        return 0 if unicodedata.combining(char) else 1.1 if unicodedata.east_asian_width(char) in "WF" else 0.7
    font.set_size(100, 72)
    return float(font.load_char(ord(char), LoadFlags.NO_HINTING).linearHoriAdvance) / 65536 / 100


def width(text: str, size: float, bold: bool = False) -> float:
    """Return the width of the text in the report's font, in the unit of `size`."""
    return size * sum(_advance(char, bold) for char in text)


def _words(text: str) -> list[str]:
    """Split text where it may wrap: after a space or a separator, at a path's dots, and before a CamelCase capital."""
    return re.split(
        r"(?<=[\s_/-])(?![\s_/,-])|(?<=,)(?=[^\s\d])|(?<=[a-z][.:])(?=[A-Za-z])|(?<=[a-z])(?=[A-Z][a-z])", text[:400]
    )


def widest_word(texts: Iterable[str], size: float) -> float:
    """Return the smallest width at which `wrap` breaks no word of these texts."""
    return max(width(word.rstrip(), size) for text in texts for word in _words(text))


def wrap(text: str, max_width: float, size: float, bold: bool = False, max_lines: int = 6) -> list[str]:
    """Break text into lines that fit `max_width`, between words where it can.

    Past `max_lines` lines, the text ends in an ellipsis.
    """
    lines, max_width = [""], max_width + 0.01
    for word in _words(text):
        for piece in [word] if width(word.rstrip(), size, bold) <= max_width else word:
            if lines[-1] and width((lines[-1] + piece).rstrip(), size, bold) > max_width:
                lines.append("")
            lines[-1] += piece
    if len(lines) > max_lines:
        lines[max_lines - 1 :] = [lines[max_lines - 1][:-1] + "…"]
    return [line.strip() for line in lines]
