"""The colours of a page, in light and in dark mode."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from markupsafe import Markup

from reportgen.charts.drawing import Drawing
from reportgen.charts.palette import CORRECT, FAINT, INK, MUTED, RULE, WHITE, dark_mode_colour
from reportgen.report.model_colours import MODEL_COLOURS

# By the names that the stylesheets and the mail use.
COLOURS = {
    "paper": WHITE,
    "ink": INK,
    "muted": MUTED,
    "faint": FAINT,
    "rule": RULE,
    "firm_rule": "#c9cfd7",
    "link": "#2a62b8",
    "passed": "#12745f",
    "failed": "#b3361f",
    "inconclusive": "#8a5a00",
    "amber": "#c98a1b",
    "won": "#eef6f3",
    "hindered": "#fdf6e9",
    "open": "#f3f5f8",
    "right": CORRECT,
    "wrong": "#fbdad2",
}
STYLESHEETS = ("custom.css", "report.css", "screen.css", "parts.css")


def css_colour(colour: str) -> str:
    """Return a colour for CSS, as a variable that only the dark scheme sets."""
    return f"var(--{colour[1:]},{colour})"


def dark_scheme(drawings: Iterable[Drawing], templates: Path | None) -> Markup:
    """Return the elements for a page's head that give its colours, and those of these charts, on dark paper."""
    dark, painted, used = functools.cache(dark_mode_colour), set(MODEL_COLOURS), {*COLOURS.values(), *MODEL_COLOURS}
    for drawing in drawings:
        if drawing.table:
            used |= {colour for row in drawing.table.cells for cell in row for colour in (cell.fill, cell.ink)}
        else:
            painted |= drawing.colours
    # A browser that darkens pages by itself leaves the ink of charts black, but does heed light-dark().
    css = ":root,figure{color-scheme:only light}" + "".join(
        f'[{paint}="{colour}"]{{{paint}:light-dark({colour},{dark(colour)})}}'
        for colour in sorted(painted)
        for paint in ("fill", "stroke")
    )
    if _is_styled_for_white(templates):
        return Markup(f"<style>{css}</style>")
    rules = [
        ":root,figure{color-scheme:only dark}",
        ":root{" + "".join(f"--{colour[1:]}:{dark(colour)};" for colour in sorted(used)) + "}",
        "figure image{filter:invert(.914) hue-rotate(180deg)}",  # turns white into the dark paper
        ".logo{background:#fff;padding:.3em;border-radius:4px}",
    ]
    css += (
        "@supports (color:light-dark(red,red)){@media screen and (prefers-color-scheme:dark){" + "".join(rules) + "}}"
    )
    return Markup(f'<meta name="color-scheme" content="light dark"><style>{css}</style>')


def _is_styled_for_white(templates: Path | None) -> bool:
    """Return whether a user's stylesheets set colours, which could vanish in dark mode, without `color-scheme`."""
    paths = [templates / name for name in STYLESHEETS] if templates else []
    css = b"".join(path.read_bytes() for path in paths if path.is_file())
    return b"color-scheme" not in css and bool(re.search(rb"(?i)color|background|fill|stroke|border|@import", css))
