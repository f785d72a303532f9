"""Gives a function of the Python API the options of its command: in `help()`, in its signature, and when called."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

from reportgen.errors import ReportgenError
from reportgen.options import (
    OptionDeclaration,
    SettingsOptions,
    command_options,
    is_flag_by_keyword,
    option_declarations,
    parse_options,
    refuse_unknown_options,
)
from reportgen.options.commands import COMMAND_GROUPS

P = ParamSpec("P")
T = TypeVar("T")


class _SourceText(str):
    """An annotation that a signature prints without quotes."""

    def __repr__(self) -> str:
        return str(self)


def python_keywords(command: str) -> dict[str, OptionDeclaration]:
    """Return the declaration of each keyword of the function that stands for a command."""
    return command_options(command) | {"config": option_declarations(SettingsOptions)["config"]}


@contextlib.contextmanager
def errors_naming_keywords() -> Iterator[None]:
    """Make the errors raised inside name options as Python keywords, and not as command-line flags."""
    try:
        yield
    except ReportgenError as error:
        error.respell_for_python(is_flag_by_keyword())
        raise


def with_keywords(command: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Return a decorator for a function that takes a command's options as `**options`.

    The decorated function lists them in its signature and docstring, refuses any other keyword, takes those that are
    not given from the file of `config`, and names options in its errors as keywords, not as flags.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature, declarations = inspect.signature(function), python_keywords(command)
        fixed = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
        fixed_names = {parameter.name for parameter in fixed if parameter.kind != parameter.VAR_POSITIONAL}

        @functools.wraps(function)
        def call(*arguments: Any, **given: Any) -> T:
            with errors_naming_keywords():
                config = parse_options(SettingsOptions, {"config": given.pop("config", None)}).config
                refuse_unknown_options((name for name in given if name not in fixed_names), *COMMAND_GROUPS[command])
                if config is None:
                    return function(*arguments, **given)
                from reportgen.api.settings import Settings

                sources = arguments[0] if arguments else given.get("reports")
                settings = Settings.read(config, command, given, sources, unset=["output"])
                with settings.in_force():
                    return function(*arguments, **given | settings.values)

        keywords = [_parameter(name, declaration) for name, declaration in declarations.items()]
        call.__signature__ = signature.replace(parameters=[*fixed, *keywords])  # type: ignore[attr-defined]
        call.__annotations__ = {name: kind for name, kind in function.__annotations__.items() if name != "options"}
        lines = (f"    {name}: {declaration.help}" for name, declaration in declarations.items())
        call.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Keyword Args:", *lines])
        return call

    return decorate


def keyword_type(declaration: OptionDeclaration) -> str:
    """Return the annotation of an option's keyword. None stands for an option that is not given."""
    return declaration.accepts if declaration.accepts in ("Any", "bool") else f"{declaration.accepts} | None"


def _parameter(name: str, declaration: OptionDeclaration) -> inspect.Parameter:
    default, annotation = None if declaration.metavar else False, _SourceText(keyword_type(declaration))
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
