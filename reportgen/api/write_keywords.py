"""Generates `keywords.py` and docs/options.md from the options' declarations.

Run `python -m reportgen.api.write_keywords` in a checkout after changing an option. A test fails until then.
"""

import json
import re
from pathlib import Path

from reportgen.api.option_reference import reference_page
from reportgen.api.signatures import keyword_type, python_keywords
from reportgen.options import parsers
from reportgen.options.commands import COMMAND_GROUPS

ROOT = Path(__file__).parents[2]

HEADER = '''"""The keywords of the Python API, for editors and type checkers.

Do not edit: `python -m reportgen.api.write_keywords` generates this from the options' declarations.
"""

# ruff: noqa
# fmt: off
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict
'''


def keywords_module() -> str:
    """Return the source of `keywords.py`: a `TypedDict` for each command, with each keyword's type and help."""
    lines, words = [], set()
    for command in COMMAND_GROUPS:
        lines += ["", "", f"class {command.title()}Keywords(TypedDict, total=False):"]
        lines += [f'    """The options of `reportgen {command}`."""', ""]
        for name, declaration in python_keywords(command).items():
            lines += [f"    {name}: {keyword_type(declaration)}", f'    ""{json.dumps(declaration.help)}""']
            words |= set(re.findall(r"\b[A-Z]\w+", declaration.accepts))
    aliases = sorted((words & vars(parsers).keys()) - set(re.findall(r"\w+", HEADER)))
    return "\n".join([HEADER, f"from reportgen.options.parsers import {', '.join(aliases)}", *lines, ""])


def generated_files() -> dict[Path, str]:
    """Return the text that each generated file should have."""
    return {ROOT / "reportgen/api/keywords.py": keywords_module(), ROOT / "docs/options.md": reference_page()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
