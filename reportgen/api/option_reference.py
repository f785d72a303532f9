"""The text of docs/options.md, the reference of all options, which `write_keywords` writes."""

import re

from reportgen.options import OptionDeclaration, SettingsOptions, command_options, flag_name, option_declarations
from reportgen.options.commands import COMMAND_GROUPS, PURPOSES
from reportgen.renderers.suffixes import SUFFIXES_IN_WORDS

INTRODUCTION = f"""<!-- Do not edit: `python -m reportgen.api.write_keywords` generates this page. -->
# Options

Each option has a flag for the command line, and a key. The key is its keyword in Python and its name in a
[settings file](settings.md). So `--max-drop f1=0.01` is `max_drop={{"f1": 0.01}}` in Python, and
`max_drop = {{ f1 = 0.01 }}` in the file.

- An option without a value is a switch: `True` in Python, and `true` in the file.
- An option that repeats (…) takes a list in Python and in the file. Pairs such as `KEY=X` may also be a mapping.
- A key marked † is taken only from [a settings file that you name](settings.md#what-a-file-may-do).
- `compare`, `combine`, `trend` and `render` also take `-o FILE` or `--output FILE`, the report to write:
  {SUFFIXES_IN_WORDS}. It repeats, and its key in the file is `output`. In Python, call `Report.save`.
"""
METHODS = {"render": "Report.save", "comment": "Report.comment", "email": "Report.email"}
MAX_IN_ONE_TABLE = 12


def reference_page() -> str:
    """Return the page: the options of `compare` by purpose, and for each other command those that differ."""
    of_compare, parts = command_options("compare"), [INTRODUCTION]
    for command in COMMAND_GROUPS:
        options = command_options(command)
        shared = [name for name in options if command != "compare" and options[name] == of_compare.get(name)]
        parts.append(f"## {command}\n\nIn Python, this is `{METHODS.get(command, f'reportgen.{command}')}`.\n")
        parts += _tables({name: item for name, item in options.items() if name not in shared})
        if shared:
            parts.append(f"As for `compare`: {', '.join(f'`{flag_name(name)}`' for name in shared)}.\n")
    parts.append("## Every command above\n\nNone of these is a key of the file, and Python has only `config`.\n")
    return "\n".join([*parts, _table(option_declarations(SettingsOptions))])


def _tables(options: dict[str, OptionDeclaration]) -> list[str]:
    """Return one table if the options are few, and else one for each purpose."""
    if len(options) <= MAX_IN_ONE_TABLE:
        return [_table(options)] if options else []
    rest = dict(options)
    by_purpose = {
        purpose: {name: rest.pop(name) for name in names.split() if name in rest} for purpose, names in PURPOSES.items()
    }
    by_purpose["Other options"] |= rest
    return [f"### {purpose}\n\n{_table(listed)}" for purpose, listed in by_purpose.items() if listed]


def _table(options: dict[str, OptionDeclaration]) -> str:
    return "| Flag | Key | Value | Meaning |\n|---|---|---|---|\n" + "".join(_row(*pair) for pair in options.items())


def _row(name: str, declaration: OptionDeclaration) -> str:
    value = f"`{declaration.metavar}`{' …' * declaration.repeats}" if declaration.metavar else ""
    meaning = re.sub(r"--[a-z-]+", r"`\g<0>`", declaration.help.removesuffix(" Repeatable."))
    cells = f"`{flag_name(name)}`", f"`{name}`{' †' * declaration.is_sensitive}", value, meaning
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"
