"""Which files in a user's folder of templates are in use."""

import contextlib
from pathlib import Path

import jinja2
from jinja2.meta import find_referenced_templates

from reportgen.rendering.templating import BUILT_IN


def template_paths(folder: Path) -> set[Path]:
    """Every place where a template is looked for, even an empty one: a report written there would become a template."""
    built_in = jinja2.FileSystemLoader(BUILT_IN).list_templates()
    waiting, paths = ["custom.css", *built_in], set()
    while waiting:
        path = (folder / waiting.pop()).absolute()
        if path not in paths:
            paths.add(path)
            with contextlib.suppress(OSError, ValueError, jinja2.TemplateError):  # rendering will say what is wrong
                tree = jinja2.Environment().parse(path.read_text(encoding="utf-8"))
                waiting += [name for name in find_referenced_templates(tree) if name and ".." not in name]
    return paths
