"""Checks a value of a settings file against the Python types that its option accepts."""

from collections.abc import Iterable, Mapping, Sequence
from types import UnionType
from typing import Any, SupportsFloat, Union, get_args, get_origin, get_type_hints

from reportgen.formatting import listing
from reportgen.options.declarations import OptionDeclaration

TYPE_NAMES: dict[Any, str] = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    SupportsFloat: "a number",
    Iterable: "a list",
    Sequence: "a list",
    Mapping: "a table",
}


def expected_type(value: object, declaration: OptionDeclaration) -> str | None:
    """Return what an option takes, in TOML's terms, if this value is not of such a type; and else None."""
    accepted = _accepted_type(declaration)
    return None if _is_of_type(value, accepted) else _described(accepted)


def _accepted_type(declaration: OptionDeclaration) -> Any:
    if declaration.metavar == "COL":  # Python also takes a column's values, which a file may not hold
        return str | int | Iterable[str | int] if declaration.repeats else str | int
    if declaration.accepts.startswith("Literal"):  # the parser names the choices
        return str
    return Any if declaration.accepts == "Any" else next(iter(get_type_hints(declaration.parse).values()))


def _alternatives(accepted: Any) -> tuple[Any, ...]:
    return get_args(accepted) if get_origin(accepted) in (Union, UnionType) else (accepted,)


def _is_of_type(value: object, accepted: Any) -> bool:
    return any(_is_of_one_type(value, kind) for kind in _alternatives(accepted))


def _is_of_one_type(value: object, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Mapping:
        return isinstance(value, dict) and all(_is_of_type(item, arguments[1]) for item in value.values())
    if origin in (Iterable, Sequence):
        return isinstance(value, list) and all(_is_of_type(item, arguments[0]) for item in value)
    return kind is Any or type(value) is kind or (kind is SupportsFloat and isinstance(value, int | float))


def _described(accepted: Any) -> str:
    """Return the types as a phrase, without those that TOML cannot spell, such as a path object or an array."""
    names = []
    for kind in _alternatives(accepted):
        if name := TYPE_NAMES.get(get_origin(kind) or kind):
            holds_text = get_origin(kind) in (Iterable, Sequence, Mapping) and get_args(kind)[-1] is str
            names.append(f"{name} of texts" if holds_text else name)
    return listing(list(dict.fromkeys(names)), last="or")
