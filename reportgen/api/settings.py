"""What one run takes from a settings file: the keys that its command has, and that its caller did not give."""

import contextlib
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.errors import InputError, ReportgenError, did_you_mean, options_from_settings
from reportgen.formatting import listing
from reportgen.options import ReadingOptions, flag_name, option_declarations
from reportgen.options.parsers import as_list
from reportgen.options.settings_file import as_keyword, keys_of, read_settings

WRITTEN_PATHS = ("output", "errors", "charts", "save")


@dataclass(frozen=True)
class Settings:
    """The options that a run takes from a settings file, with their paths located."""

    path: Path
    values: dict[str, Any]
    overridden: list[str]  # the keys that the caller gave too, or unset

    @classmethod
    def read(
        cls, path: Path, command: str, given: Mapping[str, Any], sources: Any, unset: Collection[str] = ()
    ) -> "Settings":
        """Read the file for a command that was given these options and sources, leaving out the keys in `unset`."""
        file, left_out = read_settings(path), {as_keyword(key.removeprefix("--")) for key in unset}
        for key in sorted(left_out - keys_of(None).keys()):
            raise InputError(f"--unset: there is no setting '{key}'.{did_you_mean(key, keys_of(None))}")
        offered = file.values_for(command)
        overridden = [key for key in offered if key in given or key in left_out]
        values = {key: value for key, value in offered.items() if key not in overridden}
        idle = _not_for_this_trend(sources, values | dict(given)) if command == "trend" else []
        located = {key: file.with_paths_located(key, value) for key, value in values.items() if key not in idle}
        return cls(path, located, overridden)

    @property
    def summary(self) -> str:
        """The line that tells the terminal what was taken from the file."""
        taken = f"Settings from {self.path}: {', '.join(self.values) or 'none for this run'}."
        return f"{taken} The command line overrides {', '.join(self.overridden)}." if self.overridden else taken

    def refuse_sensitive(self) -> None:
        """Refuse what a file may not do unless the user named it, since it may have come with a stranger's checkout."""
        remedies, folder = [{"config": str(self.path)}], self.path.parent.resolve()
        advice = "so it is taken only from a file that you name. If you trust this one, name it with --config."
        for key, value in self.values.items():
            if keys_of(None)[key].is_sensitive:
                raise InputError(
                    f"{self.path}: '{key}' can run code or decide where a report or a token goes, {advice}", remedies
                )
            for path in as_list(value) if key in WRITTEN_PATHS else []:
                if not Path(os.path.realpath(path)).is_relative_to(folder):
                    raise InputError(f"{self.path}: '{key}' writes outside the file's folder, {advice}", remedies)

    @contextlib.contextmanager
    def in_force(self) -> Iterator[None]:
        """Let the code inside know which options came from the file, and make its errors say so."""
        token = options_from_settings.set([*map(flag_name, self.values)])
        try:
            yield
        except ReportgenError as error:
            self._add_origin(error)
            raise
        finally:
            options_from_settings.reset(token)

    def _add_origin(self, error: ReportgenError) -> None:
        keys = [
            key
            for key, value in self.values.items()
            if error.names_option(flag_name(key)) or any(f"'{item}'" in error.for_shell for item in as_list(value))
        ]
        if keys:
            error.add_remark(f"{self.path} sets {listing([f'`{key}`' for key in keys], len(keys))}.")


def _not_for_this_trend(sources: Any, options: Mapping[str, Any]) -> list[str]:
    """Return the keys that have no meaning for this kind of trend, and which the command line would refuse."""
    from reportgen.api.saved_reports import are_saved_reports

    if are_saved_reports(sources):
        return [*option_declarations(ReadingOptions), "over", "every", "baseline", "cost"]
    return [] if options.get("over") else ["every", "baseline"]
