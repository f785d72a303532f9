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
def _file(bold: bool) -> str:
    return str(resources.files("reportgen.templates") / "fonts" / ("bold.ttf" if bold else "regular.ttf"))


@functools.cache
def _fallbacks() -> dict[str, str]:
    """Return the file of each installed font that may have other scripts, by its family."""
    fonts = (font for font in font_manager.fontManager.ttflist if FALLBACKS.match(font.name))
    return dict(sorted((font.name, font.fname) for font in fonts if font.weight == 400 and font.style == "normal"))


def _has(file: str, letter: str) -> bool:
    return bool(font_manager.get_font(file).get_char_index(ord(letter)))


def properties_for(text: str, size: float, bold: bool) -> font_manager.FontProperties:
    """Return the report's font if it has all these letters. Many others have only a regular weight."""
    if all(_has(_file(bold), letter) for letter in text):
        return font_manager.FontProperties(
            family=FONT, size=size, weight="bold" if bold else "normal", fname=_file(bold)
        )
    return font_manager.FontProperties(family=list(_fallbacks()), size=size, style="normal", weight="normal")


def missing(text: str) -> set[str]:
    """Return the letters that `properties_for` finds no font for."""
    if all(_has(_file(False), letter) for letter in text):
        return set()
    return {letter for letter in text if not any(_has(file, letter) for file in _fallbacks().values())}


@functools.cache
def _advance(letter: str, bold: bool) -> float:
    font = font_manager.get_font(_file(bold))
    if not font.get_char_index(ord(letter)):
        return 0 if unicodedata.combining(letter) else 1.1 if unicodedata.east_asian_width(letter) in "WF" else 0.7
    font.set_size(100, 72)
    return float(font.load_char(ord(letter), LoadFlags.NO_HINTING).linearHoriAdvance) / 65536 / 100


def width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_advance(letter, bold) for letter in text)


def _words(text: str) -> list[str]:
    """A name may break after a space or a separator, at the dots of a path, and before a capital in CamelCase."""
    return re.split(
        r"(?<=[\s_/-])(?![\s_/,-])|(?<=,)(?=[^\s\d])|(?<=[a-z][.:])(?=[A-Za-z])|(?<=[a-z])(?=[A-Z][a-z])", text[:400]
    )


def widest_word(texts: Iterable[str], size: float) -> float:
    """The room in which `wrap` breaks no word."""
    return max(width(word.rstrip(), size) for text in texts for word in _words(text))


def wrap(text: str, room: float, size: float, bold: bool = False, most: int = 6) -> list[str]:
    """Lines that fit, broken after a space or a separator where there is one."""
    lines, room = [""], room + 0.01
    for word in _words(text):
        for piece in [word] if width(word.rstrip(), size, bold) <= room else word:
            if lines[-1] and width((lines[-1] + piece).rstrip(), size, bold) > room:
                lines.append("")
            lines[-1] += piece
    if len(lines) > most:
        lines[most - 1 :] = [lines[most - 1][:-1] + "…"]
    return [line.strip() for line in lines]
