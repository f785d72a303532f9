"""The layer between the shell's arguments and a command.

It turns option declarations into typer parameters, and errors into messages, with a corrected command line to try.
It also expands `*` and `~` in file arguments, which the shells of Windows leave to the program.
"""

import functools
import glob
import inspect
import os
import re
import shlex
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from reportgen.cli.help import RAW_ARGUMENTS_KEY
from reportgen.cli.process import say
from reportgen.cli.settings import find_settings
from reportgen.errors import InputError, Remedy, ReportgenError
from reportgen.formatting import printable, quoted
from reportgen.options import OptionDeclaration, SettingsOptions, command_options, flag_name, option_declarations
from reportgen.options.parsers import as_list

SHELL_EXPANDS = os.name != "nt"

_PROCESS_SUBSTITUTION = re.compile(r"(?:^|=)/(?:dev|proc/self)/fd/\d+$")  # what a shell puts in place of <(command)

Command = Callable[..., None]


def with_settings(name: str) -> Callable[[Command], Command]:
    """Return `with_options` for the command of this name, which also takes its options from a settings file."""
    of_settings = option_declarations(SettingsOptions)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            settings = find_settings(name, given)
            given = {key: value for key, value in given.items() if key not in of_settings}
            if settings is None:
                return command(**given)
            given |= settings.values
            if "output" in settings.values:
                given["output"] = [Path(path) for path in as_list(given["output"])]
            with settings.in_force():
                return command(**given)

        return with_options(command_options(name) | of_settings)(run)

    return decorate


def with_options(options: dict[str, OptionDeclaration]) -> Callable[[Command], Command]:
    """Return a decorator that adds these options to a command, which receives them as `**options`.

    The decorated command also prints warnings and errors as plain messages, and exits with an error's code.
    """

    def decorate(command: Command) -> Command:
        single = [name for name, declaration in options.items() if declaration.metavar and not declaration.repeats]

        @functools.wraps(command)
        def run(context: typer.Context, **given: Any) -> None:
            try:
                given = with_expanded_paths(context.command.params, given)
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
                    command(**given | {name: _single_value(name, given[name]) for name in single})
            except ReportgenError as error:
                say(f"Error: {error.for_shell}")
                for remedy in error.remedies:
                    say(retry_line(context.info_name or "", context.meta[RAW_ARGUMENTS_KEY], remedy))
                raise typer.Exit(error.exit_code) from None
            except MemoryError:
                say("Error: there is not enough memory for these files. Group the rows first: see docs/large-data.md.")
                raise typer.Exit(2) from None

        fixed = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
        parameters = [*fixed, context, *(_typer_parameter(*pair) for pair in options.items())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _single_value(name: str, values: list[str] | None) -> str | None:
    """Return the one value of an option that does not repeat, and refuse several different ones.

    The parser would keep the last of several, and say nothing.
    """
    if values and len(set(values)) > 1:
        raise InputError(f"{flag_name(name)} takes one value, and was given {quoted(values)}. Keep one.")
    return values[0] if values else None


def _typer_parameter(name: str, declaration: OptionDeclaration) -> inspect.Parameter:
    kind: Any = bool if declaration.metavar is None else list[str] | None
    option = typer.Option(flag_name(name), help=declaration.help, metavar=declaration.metavar, show_default=False)
    default = False if declaration.metavar is None else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


def retry_line(command: str, arguments: list[str], remedy: Remedy) -> str:
    """Return the `Try:` line: the user's command, completed with a remedy's options and quoted for the shell.

    It has only the options where the command cannot be typed again as it reached us.
    """
    added = [word for keyword, value in remedy.items() for word in _option_words(keyword, value)]
    if any(_PROCESS_SUBSTITUTION.search(word) or printable(word) != word for word in arguments):
        return f"Try your command with: {_shell_line(added)}"
    end = arguments.index("--") if "--" in arguments else len(arguments)
    kept = _without_options(arguments[:end], {flag_name(keyword) for keyword in remedy})
    return f"Try: {_shell_line(['reportgen', command, *kept, *added, *arguments[end:]])}"


def _option_words(keyword: str, value: object) -> Iterator[str]:
    """Yield the command-line words that give one option this value."""
    flag = flag_name(keyword)
    if value is True:
        yield flag
        return
    for text in map(str, value if isinstance(value, list) else [value]):
        yield from [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _without_options(arguments: list[str], flags: set[str]) -> Iterator[str]:
    """Yield the arguments without these options and their values. A remedy never repeats a switch that is on."""
    words = iter(arguments)
    for word in words:
        if word in flags:
            next(words, None)
        elif word.partition("=")[0] not in flags:
            yield word


def _shell_line(words: list[str]) -> str:
    # Our streams put a space into "##[", which a CI runner would obey. Inside quotes, two more quotes change nothing.
    return shlex.join(words).replace("#[", "#''[")


def with_expanded_paths(parameters: list[Any], given: dict[str, Any]) -> dict[str, Any]:
    """Return the command's values with `*` and `~` expanded in their paths, where the shell has not done so.

    Typer's own expansion would also change titles and patterns.
    """
    if SHELL_EXPANDS:
        return given
    expanded = dict(given)
    for parameter in parameters:
        value = given.get(parameter.name)
        if not value or not re.search("FILE|DIR|REPORT", parameter.metavar or ""):
            continue
        if not isinstance(value, list):
            expanded[parameter.name] = _expand_home(value)
        elif parameter.param_type_name == "argument":
            expanded[parameter.name] = [path for pattern in value for path in _glob_matches(_expand_home(pattern))]
        else:
            expanded[parameter.name] = [_expand_home(path) for path in value]
    return expanded


def _expand_home(path: str | Path) -> Any:
    return type(path)(os.path.expanduser(path))  # noqa: PTH111


def _glob_matches(pattern: str) -> list[str]:
    """Return the files that match a glob pattern, in a POSIX shell's order, on which a trend relies.

    The name of an existing file is no pattern.
    """
    if os.path.lexists(pattern):
        return [pattern]
    matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
    # Windows would call the name an invalid argument. In NAME=PATTERN, reading expands the pattern.
    if not matches and re.fullmatch(r"[^=]*[*?][^=]*", pattern):
        raise InputError(f"{pattern}: there is no such file. Check the path.")
    return matches or [pattern]
