"""Reading a settings file: TOML whose keys are the options' keywords, for all commands or in a table for one."""

import json
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.errors import InputError, did_you_mean
from reportgen.options.commands import COMMAND_GROUPS, all_options, command_options
from reportgen.options.declarations import OptionDeclaration
from reportgen.options.parsers import as_list, is_list_of_names, parse_texts
from reportgen.options.settings_types import expected_type

MAX_BYTES = 1_000_000
MAX_SHOWN_LENGTH = 120
OUTPUT = OptionDeclaration("Report to write.", "FILE", parse_texts, repeats=True)  # -o, which Python does not have
COMMANDS_WITH_OUTPUT = ("compare", "combine", "trend", "render")

Values = dict[str, Any]


@dataclass(frozen=True)
class SettingsFile:
    """The checked keys of a settings file, with their values as they are written."""

    path: Path
    shared: Values
    by_command: dict[str, Values]

    def values_for(self, command: str) -> Values:
        """Return the keys that a command takes: those at the top that it has, and then those of its table.

        `inspect` shows how `compare` reads, so it takes that table too. `output` at the top is for `compare` alone, as
        the others would write over its report.
        """
        shared = {key: value for key, value in self.shared.items() if key != "output" or command == "compare"}
        of_compare = self.by_command.get("compare", {}) if command == "inspect" else {}
        values, keys = shared | of_compare | self.by_command.get(command, {}), keys_of(command)
        return {key: value for key, value in values.items() if key in keys}

    def with_paths_located(self, key: str, value: Any) -> Any:
        """Return a key's value with any paths in it taken from the file's folder."""
        if not names_paths(key):
            return value
        if key == "class_names" and (not isinstance(value, str) or is_list_of_names(value, self.path.parent)):
            return value
        if isinstance(value, dict) and key == "tune_on":
            return {model: self.with_paths_located("output", paths) for model, paths in value.items()}  # no NAME= here
        if isinstance(value, list) and keys_of(None)[key].repeats:
            return [self._located(key, item) for item in value]
        return self._located(key, value)

    def _located(self, key: str, value: object) -> str:
        if not isinstance(value, str) or not value or "\0" in value:
            raise InputError(f"{self.path}: '{key}' takes a path in quotes, not {as_written(value)}.")
        folder, start = self.path.parent, 0
        if key == "tune_on" and "=" in value and not os.path.lexists(folder / value):  # NAME=FILE, as in C=0.1=a.csv
            starts = [index + 1 for index, character in enumerate(value) if character == "="]
            start = next((index for index in starts if os.path.lexists(folder / value[index:])), starts[0])
        return value[:start] + str(folder / os.path.expanduser(value[start:]))  # noqa: PTH111


def keys_of(command: str | None) -> dict[str, OptionDeclaration]:
    """Return the declaration of each key that a command takes from the file; for None, that any command takes."""
    if command is None:
        return all_options() | {"output": OUTPUT}
    return command_options(command) | ({"output": OUTPUT} if command in COMMANDS_WITH_OUTPUT else {})


def names_paths(key: str) -> bool:
    """Return whether a key's value may name files or folders."""
    return any(word in (keys_of(None)[key].metavar or "") for word in ("FILE", "DIR"))


def as_keyword(key: str) -> str:
    """Return the keyword for a key that may be spelled as its flag is: `max-drop` gives `max_drop`."""
    return "from_" if key == "from" else key.replace("-", "_")


def as_written(value: object) -> str:
    """Return a value much as TOML spells it, and cut short, for a message."""
    text = json.dumps(value, ensure_ascii=False, default=str, separators=(", ", " = "))
    return text if len(text) <= MAX_SHOWN_LENGTH else f"{text[: MAX_SHOWN_LENGTH - 1]}…"


def read_settings(path: Path) -> SettingsFile:
    """Read and check a settings file."""
    try:
        with path.open("rb") as file:
            return parse_settings(file.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise InputError(f"The settings file {path} cannot be read: {error.strerror}.") from None


def parse_settings(content: bytes, path: Path) -> SettingsFile:
    """Check the content of a settings file, and refuse an unknown key or a value of the wrong type."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 1_000_000} MB, which is too large for a settings file.")
    try:
        document = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeError:
        raise InputError(f"{path} is not in UTF-8, as TOML must be. Save it in that encoding.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    tables = {name: _table(document.pop(name), name, path) for name in [*COMMAND_GROUPS, "models"] if name in document}
    shared = _checked(document, None, path)
    for key, entries in _entries_of_models(tables.pop("models", {}), path).items():
        if isinstance(shared.get(key), dict):
            raise InputError(f"{path}: '{key}' is a table both at the top and under [models]. Keep one.")
        shared[key] = [*as_list(shared.get(key, [])), *entries]
    return SettingsFile(path, shared, {command: _checked(table, command, path) for command, table in tables.items()})


def _table(value: object, name: str, path: Path) -> Values:
    if not isinstance(value, dict):
        raise InputError(f"{path}: '{name}' should be a table, as in [{name}], not {as_written(value)}.")
    return value


def _checked(table: Values, command: str | None, path: Path) -> Values:
    """Return the values at the top of the file, or in one command's table, by keyword."""
    declarations, place = keys_of(command), f" in [{command}]" if command else ""
    values: Values = {}
    for key, value in table.items():
        keyword = as_keyword(key)
        if keyword not in declarations:
            known = [*declarations, *([] if command else [*COMMAND_GROUPS, "models"])]
            raise InputError(f"{path}: there is no setting '{key}'{place}.{_advice(keyword, known)}")
        if keyword in values:
            raise InputError(f"{path}: '{keyword}' is set twice{place}, in two spellings. Keep one.")
        if expected := expected_type(value, declarations[keyword]):
            raise InputError(f"{path}: '{key}'{place} takes {expected}, not {as_written(value)}.")
        values[keyword] = value
    return values


def _advice(keyword: str, known: list[str]) -> str:
    """Return a sentence on a key that its table does not take. In TOML, a key belongs to the last heading above it."""
    if keyword in keys_of(None):
        return " Move it to the top of the file, above the first [table]."
    return did_you_mean(keyword, known)


def _entries_of_models(models: Values, path: Path) -> dict[str, list[str]]:
    """Return what the tables under [models] say, as entries of `about` and `fact`."""
    entries: dict[str, list[str]] = {}
    for model, table in models.items():
        place = f"models.{model}"
        for key, value in _table(table, place, path).items():
            if key == "about":
                if not isinstance(value, str):
                    raise InputError(f"{path}: 'about' in [{place}] takes text in quotes, not {as_written(value)}.")
                entries.setdefault("about", []).append(f"{model}={value}")
            elif key == "facts":
                for name, number in _table(value, f"{place}.facts", path).items():
                    if type(number) not in (int, float):
                        raise InputError(
                            f"{path}: '{name}' in [{place}.facts] takes a number, not {as_written(number)}."
                        )
                    entries.setdefault("fact", []).append(f"{model}:{name}={number}")
            else:
                advice = did_you_mean(key, ["about", "facts"]) or _advice(as_keyword(key), [])
                raise InputError(f"{path}: [{place}] takes 'about' and 'facts', not '{key}'.{advice}")
    return entries
