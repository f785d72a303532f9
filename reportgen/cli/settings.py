"""Finding the settings file of a command line, and saying what is taken from it."""

import os
from typing import TYPE_CHECKING, Any

from reportgen.cli.process import say
from reportgen.errors import InputError
from reportgen.options import SettingsOptions, parse_options
from reportgen.options.groups import DEFAULT_SETTINGS_FILE

if TYPE_CHECKING:
    from reportgen.api.settings import Settings

COMMANDS_THAT_DECIDE = ("compare", "combine", "trend")


def find_settings(command: str, given: dict[str, Any]) -> "Settings | None":
    """Return what the command takes from the file of --config, or from the default one; None if there is no file."""
    options = parse_options(SettingsOptions, given)
    if options.config and options.no_config:
        raise InputError("--config names a settings file, and --no-config reads none. Keep one.")
    if not options.config and (options.no_config or not os.path.lexists(DEFAULT_SETTINGS_FILE)):
        return None

    from reportgen.api.settings import Settings
    from reportgen.delivery.events import is_trusted_with_forks

    if not options.config and is_trusted_with_forks(os.environ):
        problem = f"{DEFAULT_SETTINGS_FILE} is not read, since in this CI run it may be a fork's."
        if command in COMMANDS_THAT_DECIDE:  # to go on without it would drop its rules
            raise InputError(f"{problem} Name a file of your own with --config, or pass --no-config.")
        say(f"Warning: {problem} Name a file of your own with --config.")
        return None
    typed = {name: value for name, value in given.items() if value}
    path = options.config or DEFAULT_SETTINGS_FILE
    settings = Settings.read(path, command, typed, given.get("reports"), options.unset)
    if not options.config:
        settings.refuse_sensitive()
    say(settings.summary)
    return settings
