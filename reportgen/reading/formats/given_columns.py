"""Series and arrays that an option takes in place of a column's name, as in `by=frame.state`."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.options import ReadingOptions, TrendOptions, flag_name, option_declarations

KEYWORDS = "by", "group", "weight", "examples"
CROSS = "*"  # between the names of crossed columns
MIN_LISTED_VALUES = 10  # a list this long that repeats an item holds values, and not names


class GivenColumn(Struct, frozen=True, eq=False):
    """The values that one option was given in memory, and the name by which the options now refer to them."""

    keyword: str
    name: str
    values: Any

    def error(self, message: str) -> InputError:
        """Return an input error that starts with the option and these values' name."""
        return InputError(f"{flag_name(self.keyword)}: '{self.name}' {message}")


def with_arrays_named(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options with a name in place of each series or array, and with those under `given_columns`.

    Iterators become lists, since the options are read more than once.
    """
    named = {keyword: list(value) if isinstance(value, Iterator) else value for keyword, value in options.items()}
    if any(map(_holds_values, _items(named.get("each")))) and not hasattr(named["each"], "get_indexer"):
        raise InputError("--each takes names. Give the values to --by, and their name to --each.")
    for keyword, declaration in option_declarations(ReadingOptions, TrendOptions).items():
        is_name = declaration.metavar == "COL" and not declaration.repeats and keyword not in KEYWORDS
        if is_name and _is_array(named.get(keyword)):
            raise InputError(f"{flag_name(keyword)} takes the name of a column. Add the values to the data as one.")
    columns: list[GivenColumn] = []
    for keyword in KEYWORDS:
        if named.get(keyword) is not None:
            namer = _Namer(keyword, named[keyword])
            named[keyword] = namer.names() if keyword == "by" else namer.only_name()
            columns += namer.columns
    return named | {"given_columns": tuple(columns)} if columns else named


def unused_name(name: str, is_taken: Callable[[str], bool]) -> str:
    """Return the name or, if it is taken, the name with the lowest number that makes it free."""
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(itertools.filterfalse(is_taken, itertools.chain([name], numbered)))


def _is_array(value: Any) -> bool:
    """Return whether a value is a series, an array or a tensor of any library."""
    is_scalar = isinstance(value, str) or getattr(value, "ndim", None) == 0
    return not is_scalar and any(hasattr(value, name) for name in ("__array__", "__arrow_c_stream__"))


def _holds_values(value: Any) -> bool:
    """Return whether a value is a column's content, and not names."""
    if isinstance(value, list) and len(value) >= MIN_LISTED_VALUES:
        return not _is_array(value[0]) and len(set(map(str, value))) < len(value)
    return _is_array(value)


def _items(value: Any) -> list[Any]:
    """Return the names, arrays and crossings that an option lists."""
    return list(value) if isinstance(value, list | tuple | set) and not _holds_values(value) else [value]


class _Namer:
    """Gives each array in one option's value a name, and collects those arrays."""

    def __init__(self, keyword: str, value: Any) -> None:
        if hasattr(value, "columns"):
            value = {name: value[name] for name in getattr(value, "column_names", value.columns)}
        self._keyword, self._value = keyword, value
        items = [part for item in _items(value) for part in (item if isinstance(item, tuple) else [item])]
        self._taken = {part.strip() for item in items if isinstance(item, str) for part in item.split(CROSS)}
        self.columns: list[GivenColumn] = []

    def names(self) -> Any:
        """Return the value of an option that repeats, as names."""
        items = _items(self._value)
        is_plain = not any(isinstance(item, Mapping | tuple | list) or _is_array(item) for item in items)
        return self._value if is_plain else [name for item in items for name in self._names_of(item)]

    def only_name(self) -> Any:
        """Return the value of an option that takes one column, as a name."""
        value = self._value
        if isinstance(value, Mapping) and len(value) == 1:
            return self._names_of(value)[0]
        is_listed = isinstance(value, list | tuple) and len(value) >= MIN_LISTED_VALUES
        return self._add(None, value) if is_listed or _is_array(value) else value

    def _names_of(self, item: Any) -> list[str]:
        if isinstance(item, Mapping):
            return [self._add(name, values) for name, values in item.items()]
        if _holds_values(item):
            return [self._add(None, item)]
        if isinstance(item, tuple | list):
            return [CROSS.join(name for part in item for name in self._names_of(part))]
        return [str(item)]

    def _add(self, stated: Any, values: Any) -> str:
        """Keep the values, and return their name: the stated one, a series' own, or else one from the option."""
        if same := next((column for column in self.columns if column.values is values and stated is None), None):
            return same.name
        wanted = getattr(values, "name", None) if stated is None else stated
        fallback = "slice" if self._keyword == "by" else self._keyword
        first = printable("" if wanted is None else str(wanted)).replace(CROSS, "×").strip() or fallback
        name = unused_name(first, self._taken.__contains__)
        self._taken.add(name)
        self.columns.append(column := GivenColumn(self._keyword, name, values))
        if not (isinstance(values, list | tuple | range) or _is_array(values)) or getattr(values, "ndim", 1) != 1:
            raise column.error("should be a series or an array with one value for each row.")
        return name
