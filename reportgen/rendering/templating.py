"""Jinja2 environments, with a user's folder of overrides in front of the built-in templates."""

import base64
import contextlib
import functools
import re
from collections.abc import Callable, Iterable
from html import unescape
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from reportgen import formatting
from reportgen.errors import InputError
from reportgen.rendering.screen.dark import themed
from reportgen.rendering.view import View
from reportgen.results.overviews import Document
from reportgen.results.records import Results
from reportgen.version import __version__

LONGEST_UNBROKEN = 16  # a longer name may wrap between its words
LONGEST_WORD = 24  # a longer run of letters is no word, and may wrap anywhere
_BETWEEN_WORDS = re.compile(r"(?<=[_/])(?=[^_/])|(?<=[a-z]{2}[.:])(?=[A-Za-z]{2})|(?<=[a-z]{3})(?=[A-Z][a-z])")
BUILT_IN = Path(str(resources.files("reportgen.templates")))


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@functools.cache
def font_url(name: str) -> Markup:
    return Markup(data_url(f"font/{name.rpartition('.')[2]}", (BUILT_IN / "fonts" / name).read_bytes()))


def breakable(html: Markup) -> Markup:
    """Lets a long name wrap in a table cell. CSS can do that too, but WeasyPrint then squeezes every other column."""

    def chopped(word: str) -> str:
        is_word = max(map(len, unescape(word).split("-"))) <= LONGEST_WORD
        return word if is_word else "<wbr>".join(re.findall(r"(?:&#?\w+;|.){1,12}", word))

    def with_breaks(match: re.Match[str]) -> str:
        word = match[0]
        if word.startswith("<") or not re.search(r"[^\W\d]{2}", word) or len(unescape(word)) <= LONGEST_UNBROKEN:
            return word
        return "<wbr>".join(map(chopped, _BETWEEN_WORDS.split(word)))

    return Markup(re.sub(r"<[^>]*>|&nbsp;|&ensp;|(?:(?!&nbsp;|&ensp;)[^\s<])+", with_breaks, html))


def with_sticky_groups(html: Markup) -> Markup:
    """Wraps the name over a group of columns, so that it can stay in view while they scroll."""
    return Markup(re.sub(r'(scope="colgroup"[^>]*>)(.*?)</th>', r"\1<span>\2</span></th>", str(html)))


def as_printable(value: Any) -> Any:
    return formatting.printable(value) if type(value) is str else value


def _environment(overrides: Path | None, finalize: Callable[[Any], Any]) -> jinja2.Environment:
    """Jinja notices a template that has changed, but not a new one that overrides it. Its folder's time does."""
    folders = [overrides, overrides / "sections"] if overrides else []
    changed = tuple(folder.stat().st_mtime_ns for folder in folders if folder.is_dir())
    return _made(overrides and overrides.absolute(), finalize, changed)


@functools.lru_cache(maxsize=8)
def _made(overrides: Path | None, finalize: Callable[[Any], Any], changed: tuple[int, ...]) -> jinja2.Environment:
    built_in = jinja2.FileSystemLoader(BUILT_IN)
    own = [jinja2.FileSystemLoader(overrides)] if overrides else []
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*own, built_in, jinja2.PrefixLoader({"builtin": built_in})]),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # each template is filled once, so folding its constants costs more than it saves
    )
    filters = ("count", "counted", "exact", "listing", "p_value", "percent", "printable")
    environment.filters |= {name: getattr(formatting, name) for name in filters}
    environment.filters |= {"breakable": breakable, "themed": themed, "with_sticky_groups": with_sticky_groups}
    environment.globals |= {"font_url": font_url, "version": __version__}
    return environment


def compile_ahead(names: Iterable[str], overrides: Path | None) -> None:
    """Compiling takes six times as long as filling. A fault in a template is left for `fill` to report."""
    for name in names:
        with contextlib.suppress(jinja2.TemplateError, OSError, ValueError):
            _environment(overrides, as_printable).get_template(name)


def part(name: str, overrides: Path | None, **values: Any) -> Markup:
    """A piece of the page that needs neither the report nor the view."""
    return Markup(_environment(overrides, as_printable).get_template(name).render(**values))


def _view(document: Document) -> object:
    if isinstance(document, Results):
        return View(document)
    from reportgen.rendering.overviews import view_of

    return view_of(document)


def fill(
    name: str, results: Document, overrides: Path | None, finalize: Callable[[Any], Any] = as_printable, **more: Any
) -> str:
    """`finalize` makes each printed value safe for the format."""
    try:
        return _environment(overrides, finalize).get_template(name).render(report=results, view=_view(results), **more)
    except Exception as error:
        if overrides is None:
            raise
        where = f"{error.filename}, line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else overrides
        raise InputError(f"--templates: {where}: {type(error).__name__}: {error}. See docs/templates.md.") from None
