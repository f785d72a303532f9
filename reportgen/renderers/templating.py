"""Jinja2 environments, with a user's folder of overrides in front of the built-in templates."""

import base64
import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from jinja2.meta import find_referenced_templates
from markupsafe import Markup

from reportgen import formatting
from reportgen.errors import InputError
from reportgen.report.blocks import kind_of
from reportgen.report.views import View
from reportgen.version import __version__

BUILT_IN = Path(str(resources.files("reportgen.templates")))
SECTION = re.compile(r"(?:builtin/)?sections/([\w-]+)\.html")
FILTERS = ("count", "counted", "exact", "listing", "p_value", "percent", "printable")

Finalize = Callable[[Any], Any]  # makes each printed value safe for a format


def data_url(kind: str, content: bytes) -> str:
    """Return the content as a base64 data: URL of this media type."""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@functools.cache
def font_url(name: str) -> Markup:
    """Return one of the built-in font files as a data: URL."""
    return Markup(data_url(f"font/{name.rpartition('.')[2]}", (BUILT_IN / "fonts" / name).read_bytes()))


def as_printable(value: Any) -> Any:
    """Strip the control characters from a plain string, and return any other value, markup too, as it is."""
    return formatting.printable(value) if type(value) is str else value


class Templates:
    """The Jinja2 templates of one format: the user's overrides, then the built-in ones."""

    def __init__(self, overrides: Path | None, finalize: Finalize = as_printable) -> None:
        self.overrides = overrides
        # Jinja notices a template that has changed, but not a new one that overrides it. Its folder's time does.
        folders = [overrides, overrides / "sections"] if overrides else []
        changed = tuple(folder.stat().st_mtime_ns for folder in folders if folder.is_dir())
        self._environment = _environment(overrides and overrides.absolute(), finalize, changed)

    def is_overridden(self, name: str) -> bool:
        """Return whether the user's folder has a template of this name."""
        return self.overrides is not None and (self.overrides / name).is_file()

    def compile_ahead(self, names: Iterable[str]) -> None:
        """Compile templates now, which takes six times as long as filling them. `fill` reports any fault."""
        for name in names:
            with contextlib.suppress(jinja2.TemplateError, OSError, ValueError):
                self._environment.get_template(name)

    def fill(self, name: str, view: View, **values: Any) -> str:
        """Fill a template. Where a user's templates take part, any fault is taken to be theirs."""
        try:
            return self._environment.get_template(name).render(report=view.document, view=view, **values)
        except Exception as error:
            if self.overrides is None or isinstance(error, InputError):
                raise
            is_syntax = isinstance(error, jinja2.TemplateSyntaxError)
            where = f"{error.filename}, line {error.lineno}" if is_syntax else self.overrides  # type: ignore[attr-defined]
            problem = f"{where}: {type(error).__name__}: {error}"
            raise InputError(f"--templates: {problem}. See docs/templates.md.") from None


@functools.lru_cache(maxsize=8)
def _environment(overrides: Path | None, finalize: Finalize, changed: tuple[int, ...]) -> jinja2.Environment:
    """Return a Jinja2 environment. `changed` is only a part of the cache's key, so that new overrides are noticed."""
    built_in = jinja2.FileSystemLoader(BUILT_IN)
    loaders = [built_in, jinja2.PrefixLoader({"builtin": built_in}), jinja2.FunctionLoader(_built_in_section)]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader(overrides), *loaders] if overrides else loaders),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # each template is filled once, so folding its constants costs more than it saves
    )
    environment.filters |= {name: getattr(formatting, name) for name in FILTERS} | {"kind": kind_of}
    environment.globals |= {"font_url": font_url, "version": __version__}
    return environment


def _built_in_section(name: str) -> str | None:
    """Return the template of a section, which is only its blocks, so that users' pages can include it."""
    match = SECTION.fullmatch(name)
    return match and f"{{{{ page.built_in('{match[1]}') }}}}"


def referenced_templates(folder: Path, names: Iterable[str]) -> Iterator[str]:
    """Yield these names, and those of all the templates that the user's ones among them use."""
    waiting, seen = list(names), set()
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            yield name
            with contextlib.suppress(OSError, ValueError, jinja2.TemplateError):  # rendering will say what is wrong
                tree = jinja2.Environment().parse((folder / name).read_text(encoding="utf-8"))
                waiting += [other for other in find_referenced_templates(tree) if other and ".." not in other]


def template_paths(folder: Path) -> set[Path]:
    """Return every place where a template is looked for, even an empty one: a report written there would become one."""
    from reportgen.report.views import SECTION_KEYS

    sections = (f"sections/{key}.html" for key in SECTION_KEYS)
    names = ["custom.css", *sections, *jinja2.FileSystemLoader(BUILT_IN).list_templates()]
    return {(folder / name).absolute() for name in referenced_templates(folder, names)}
