"""The dark scheme. It is derived from the colours that a page uses, so a new chart or style needs no second set."""

import re
from pathlib import Path

from markupsafe import Markup

from reportgen.charts.palette import on_dark

PLACE = '<style id="dark"></style>'
STYLESHEETS = ("custom.css", "report.css", "screen.css", "parts.css")

_DECLARED = re.compile(r"#([0-9a-f]{6}|[0-9a-f]{3})\b(?=[^{}]*})")  # inside braces, so no selector
_INLINE = re.compile(r'<[a-z]+ [^<>]*style="[^"<>]*#[^"<>]*"')


def _variable(colour: re.Match[str]) -> str:
    digits = colour[1] if len(colour[1]) == 6 else "".join(digit * 2 for digit in colour[1])
    return f"var(--{digits},#{colour[1]})"


def themed(css: str) -> Markup:
    """Each colour becomes a variable named after it, which only the dark scheme sets."""
    return Markup(_DECLARED.sub(_variable, css))


def with_dark_scheme(html: str, templates: Path | None) -> str:
    if PLACE not in html:
        return html
    # A browser that darkens pages by itself leaves the ink of charts black, but does heed light-dark().
    css = ":root,figure{color-scheme:only light}" + "".join(
        f'[{paint}="{colour}"]{{{paint}:light-dark({colour},{on_dark(colour)})}}'
        for paint, colour in sorted(set(re.findall(r' (fill|stroke)="(#[0-9a-f]{6})"', html)))
    )
    if _is_styled_for_white(templates):
        return html.replace(PLACE, f"<style>{css}</style>", 1)
    html = _INLINE.sub(lambda tag: re.sub(r"#([0-9a-f]{6})\b", _variable, tag[0]), html)
    used = sorted(set(re.findall(r"var\(--([0-9a-f]{6}),", html)))
    rules = [
        ":root,figure{color-scheme:only dark}",
        ":root{" + "".join(f"--{digits}:{on_dark('#' + digits)};" for digits in used) + "}",
        "figure image{filter:invert(.914) hue-rotate(180deg)}",  # turns white into the dark paper
        ".logo{background:#fff;padding:.3em;border-radius:4px}",
    ]
    css += (
        "@supports (color:light-dark(red,red)){@media screen and (prefers-color-scheme:dark){" + "".join(rules) + "}}"
    )
    return html.replace(PLACE, f'<meta name="color-scheme" content="light dark"><style>{css}</style>', 1)


def _is_styled_for_white(templates: Path | None) -> bool:
    """A user's colours could vanish on dark paper, unless their stylesheet shows that it has thought of that."""
    paths = [templates / name for name in STYLESHEETS] if templates else []
    css = b"".join(path.read_bytes() for path in paths if path.is_file())
    return b"color-scheme" not in css and bool(re.search(rb"(?i)color|background|fill|stroke|border|@import", css))
