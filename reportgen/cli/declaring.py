"""Turns the option declarations into typer parameters, and failures into messages."""

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import typer

from reportgen.cli.exits import say
from reportgen.cli.help import ARGUMENTS
from reportgen.cli.retry import retry_line
from reportgen.cli.windows import with_expanded_paths
from reportgen.errors import InputError, ReportgenError
from reportgen.formatting import quoted
from reportgen.options import Declaration, declared, flag_name

Command = Callable[..., None]


def with_options(*groups: type, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Adds each group's options to a command, which receives them as `**options`."""

    def decorate(command: Command) -> Command:
        options = {name: own for name, own in declared(*groups).items() if name not in without}
        single = [name for name, own in options.items() if own.metavar and not own.repeats]

        @functools.wraps(command)
        def run(context: typer.Context, **given: Any) -> None:
            try:
                given = with_expanded_paths(context.command.params, given)
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
                    command(**given | {name: _only(name, given[name]) for name in single})
            except ReportgenError as error:
                say(f"Error: {error.for_shell}")
                for remedy in error.remedies:
                    say(retry_line(context.info_name or "", context.meta[ARGUMENTS], remedy))
                raise typer.Exit(error.exit_code) from None
            except MemoryError:
                say("Error: there is not enough memory for these files. Group the rows first, and pass --count.")
                raise typer.Exit(2) from None

        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
        parameters = [*own, context, *(_parameter(*pair) for pair in options.items())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _only(name: str, values: list[str] | None) -> str | None:
    """The parser would keep the last of several, and say nothing."""
    if values and len(set(values)) > 1:
        raise InputError(f"{flag_name(name)} takes one value, and was given {quoted(values)}. Keep one.")
    return values[0] if values else None


def _parameter(name: str, own: Declaration) -> inspect.Parameter:
    kind: Any = bool if own.metavar is None else list[str] | None
    option = typer.Option(flag_name(name), help=own.help, metavar=own.metavar, show_default=False)
    default = False if own.metavar is None else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])
