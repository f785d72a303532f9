"""How an option is declared, and how given values become a group of options."""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from reportgen.errors import InputError
from reportgen.options.parsers import (
    parse_boolean,
    parse_name,
    parse_names,
    parse_text,
    parse_texts,
)

T = TypeVar("T")


@dataclass(frozen=True)
class OptionDeclaration:
    """How one option appears in the help, and how its value is parsed."""

    help: str
    metavar: str | None  # None for a flag
    parse: Callable[[Any], Any]  # takes the command line's text or the natural Python value
    repeats: bool
    is_sensitive: bool = False  # it runs code, or directs a token or mail, so a settings file must be named to give it

    @property
    def accepts(self) -> str:
        """The Python types that the option takes, as source text: the annotation of its parser's parameter."""
        annotation = next(iter(getattr(self.parse, "__annotations__", {}).values()), None)
        return annotation if isinstance(annotation, str) else "Any"


def option(
    help: str, metavar: str, parse: Callable[[Any], Any] | None = None, default: Any = None, is_sensitive: bool = False
) -> Any:
    """Return the dataclass field for an option that takes one value, which by default is text or a column's name."""
    parse = parse or (parse_name if metavar == "COL" else parse_text)
    return field(default=default, metadata={"declared": OptionDeclaration(help, metavar, parse, False, is_sensitive)})


def repeatable_option(
    help: str, metavar: str, parse: Callable[[Any], Any] | None = None, is_sensitive: bool = False
) -> Any:
    """Return the dataclass field for an option that may be given several times."""
    parse = parse or (parse_names if metavar == "COL" else parse_texts)
    return field(default=(), metadata={"declared": OptionDeclaration(help, metavar, parse, True, is_sensitive)})


def flag(help: str) -> Any:
    """Return the dataclass field for an option that takes no value, and is off by default."""
    return field(default=False, metadata={"declared": OptionDeclaration(help, None, parse_boolean, False)})


def flag_name(keyword: str) -> str:
    """Return the command line's spelling of a Python keyword: `max_drop` gives `--max-drop`, and `from_` `--from`."""
    return "--" + keyword.rstrip("_").replace("_", "-")


def option_declarations(*kinds: type) -> dict[str, OptionDeclaration]:
    """Return the declaration of every option in these groups, by keyword."""
    return {item.name: item.metadata["declared"] for kind in kinds for item in fields(kind) if item.metadata}


def parse_options(group: type[T], given: Mapping[str, Any]) -> T:
    """Parse those of the given keywords that belong to one group of options, and return that group."""
    values = {item: given[item] for item in ["given_columns"] if item in given and hasattr(group, item)}
    for name, declaration in option_declarations(group).items():
        if given.get(name) is not None:
            try:
                values[name] = declaration.parse(given[name])
            except (ValueError, TypeError, AttributeError, csv.Error) as error:
                raise InputError(f"{flag_name(name)}: {error}.") from None
    return group(**values)
