"""The settings file of a pull request's comparison. `compare` reads it too; this is what `prepare` must know of it."""

import argparse
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from reportgen.delivery.events import is_trusted_with_forks
from reportgen.errors import InputError
from reportgen.options import flag_name
from reportgen.options.groups import DEFAULT_SETTINGS_FILE
from reportgen.options.settings_file import Values, as_keyword, read_settings


class RequestSettings(Struct, frozen=True):
    """The settings file that the check's options lead to, and what it gives `compare`."""

    path: Path | None  # None under --no-config. The default file need not exist.
    values: Values

    @classmethod
    def read(cls, options: list[str], environment: Mapping[str, str]) -> "RequestSettings":
        """Read the file of --config among the options, or else the default one."""
        chosen = settings_options(options)
        if chosen.no_config:
            return cls(None, {})
        if not chosen.config and not os.path.lexists(DEFAULT_SETTINGS_FILE):
            return cls(DEFAULT_SETTINGS_FILE, {})
        if not chosen.config and is_trusted_with_forks(environment):  # to go on without it would drop its rules
            raise InputError(
                f"{DEFAULT_SETTINGS_FILE} is not read, since in this run it may be a fork's. In the check's options, "
                "name a file of your own with --config, or add --no-config."
            )
        path = chosen.config or DEFAULT_SETTINGS_FILE
        return cls(path, read_settings(path).values_for("compare"))

    def flags_in_force(self, options: list[str]) -> set[str]:
        """Return the flag of each option that is set, on the check's line or in the file."""
        unset = {as_keyword(key.removeprefix("--")) for key in settings_options(options).unset}
        in_file = {flag_name(key) for key, value in self.values.items() if value is not False and key not in unset}
        return in_file | {option.partition("=")[0] for option in options}


def settings_options(options: list[str]) -> argparse.Namespace:
    """Return the values of --config, --no-config and --unset among the words of the check's options."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--config", type=Path)
    parser.add_argument("--no-config", action="store_true")
    parser.add_argument("--unset", action="append", default=[])
    try:
        return parser.parse_known_args(options)[0]
    except argparse.ArgumentError as error:
        raise InputError(f"The options cannot be read: {error}.") from None
