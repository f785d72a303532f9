"""Applying the remedy of an error to the options that were given."""

from collections.abc import Mapping
from typing import Any

from reportgen.errors import Remedy, comma_list, pairs_text
from reportgen.formatting import printable
from reportgen.options.declarations import option_declarations
from reportgen.options.groups import (
    ReadingOptions,
    VerdictOptions,
)
from reportgen.options.parsers import (
    as_list,
    parse_facts,
)


def options_changed_by(given: Mapping[str, Any], remedy: Remedy) -> Remedy:
    """Return the whole new value of each keyword that a remedy changes; none, if a value could not be typed."""
    changes: dict[str, Any] = {}
    declarations = option_declarations(ReadingOptions, VerdictOptions)
    for keyword, value in remedy.items():
        if any(printable(str(item)) != str(item) for item in as_list(value)):
            return {}
        earlier = given.get(keyword)
        if declarations[keyword].repeats:
            earlier = as_command_line_values(keyword, earlier)
            value = list(dict.fromkeys([*earlier, *as_list(value)]))
        elif not isinstance(value, str | bool):
            value = comma_list(value)
        if value != earlier:
            changes[keyword] = value
    return changes


def as_command_line_values(keyword: str, value: Any) -> list[str]:
    """Return the values of an option that repeats, as the command line takes them."""
    if keyword == "fact" and value is not None:
        return [name if x is None else f"{model}:{name}={x!r}" for model, name, x in parse_facts(value)]
    if not isinstance(value, Mapping):
        return [] if value is None else [str(item) for item in as_list(value)]
    pairs = [(str(key), str(item)) for key, items in value.items() for item in as_list(items)]
    return [pairs_text(pairs)] if keyword.endswith("_map") else [f"{key}={item}" for key, item in pairs]
