"""Expanding `*` and `~` in file arguments, which the shells of Windows leave to the program."""

import glob
import os
import re
from pathlib import Path
from typing import Any

from reportgen.errors import InputError

SHELL_EXPANDS = os.name != "nt"


def with_expanded_paths(parameters: list[Any], given: dict[str, Any]) -> dict[str, Any]:
    """Return the command's values with their paths expanded. Typer would also expand titles and patterns."""
    if SHELL_EXPANDS:
        return given
    expanded = dict(given)
    for parameter in parameters:
        value = given.get(parameter.name)
        if not value or not re.search("FILE|DIR|REPORT", parameter.metavar or ""):
            continue
        if not isinstance(value, list):
            expanded[parameter.name] = _with_home(value)
        elif parameter.param_type_name == "argument":
            expanded[parameter.name] = [path for pattern in value for path in _matches(_with_home(pattern))]
        else:
            expanded[parameter.name] = [_with_home(path) for path in value]
    return expanded


def _with_home(path: str | Path) -> Any:
    return type(path)(os.path.expanduser(path))  # noqa: PTH111


def _matches(pattern: str) -> list[str]:
    """Return the files in a POSIX shell's order, on which a trend relies. A file's own name is no pattern."""
    if os.path.lexists(pattern):
        return [pattern]
    matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
    # Windows would call the name an invalid argument. In NAME=PATTERN, reading expands the pattern.
    if not matches and re.fullmatch(r"[^=]*[*?][^=]*", pattern):
        raise InputError(f"{pattern}: there is no such file. Check the path.")
    return matches or [pattern]
