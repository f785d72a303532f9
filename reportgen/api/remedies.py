"""Verifying the options that an input error suggests, by running the command again with them.

A remedy is a set of options that would resolve an error. Only those that lead all the way to a report are offered.
"""

import time
import warnings
from collections.abc import Callable, Generator, Mapping
from functools import partial
from typing import Any, TypeVar

from reportgen import progress
from reportgen.errors import InputError, Remedy
from reportgen.options import options_changed_by
from reportgen.reading.formats.given_columns import with_arrays_named
from reportgen.reading.opening import keeping_pipes
from reportgen.reading.tables.table import NothingToRead

T = TypeVar("T")
Options = dict[str, Any]

MAX_REMEDIES = 3  # the most that one error offers
MAX_RETRIES = 12
MAX_SECONDS = 30  # after which no further retry starts


def with_remedies(command: Callable[[Any, Options], T], sources: Any, options: Options) -> T:
    """Return the command's result, or raise its input error with those that would follow and the options that fix all.

    The command must write nothing, since it is called again for each remedy that is tried.
    """
    run = partial(command, list(sources) if isinstance(sources, Generator | map | filter) else sources)
    options = with_arrays_named(options)
    with keeping_pipes():
        try:
            return run(options)
        except InputError as error:
            if not error.remedies:
                raise
            refusal = _without_traceback(error)
        raise _RemedySearch(run, options).with_verified_remedies(refusal)


def _without_traceback(error: InputError) -> InputError:
    """Return the error without its traceback, whose frames would keep the files in memory through the next retry."""
    error.__context__ = error.__cause__ = None
    return error.with_traceback(None)


class _RemedySearch:
    """A depth-first search for options under which a command succeeds, bounded in retries and in time."""

    def __init__(self, run: Callable[[Options], object], options: Options) -> None:
        self._run, self._options = run, options
        self._retries_left, self._deadline = MAX_RETRIES, time.monotonic() + MAX_SECONDS

    def with_verified_remedies(self, refusal: InputError) -> InputError:
        """Return the error with the errors that would follow it, and with only the remedies that resolve them all."""
        progress.announce("Looking for the options that would settle it")
        later_errors, remedies = self._resolve(refusal, {}, MAX_REMEDIES)
        return refusal.followed_by(later_errors, remedies)

    def _resolve(self, refusal: InputError, applied: Remedy, limit: int) -> tuple[list[InputError], list[Remedy]]:
        """Return the errors that follow the likeliest remedy, and up to `limit` complete remedies.

        If the likeliest leads nowhere, no other is offered: alone, it would pass for the right one.
        """
        likeliest, *others = refusal.remedies
        later_errors, remedies = self._try_remedy(likeliest, applied, limit if not others else 1)
        for remedy in others:
            if 0 < len(remedies) < limit:
                remedies += self._try_remedy(remedy, applied, 1)[1]
        return later_errors, remedies

    def _try_remedy(self, remedy: Remedy, applied: Remedy, limit: int) -> tuple[list[InputError], list[Remedy]]:
        """Add a remedy to those already applied, run again, and return the further errors and the complete remedies."""
        changes = options_changed_by({**self._options, **applied}, remedy)
        if not (changes and self._retries_left and time.monotonic() < self._deadline):
            return [], []
        applied = {**applied, **changes}
        refusal = self._error_with(applied)
        if refusal is None:
            return [], [applied]
        if isinstance(refusal, NothingToRead):  # an iterator that the first reading used up
            return [], []
        later_errors, remedies = self._resolve(refusal, applied, limit) if refusal.remedies else ([], [])
        return [refusal, *later_errors], remedies

    def _error_with(self, changes: Mapping[str, Any]) -> InputError | None:
        """Run the command with these changes to its options, and return its input error, or None if it succeeds."""
        self._retries_left -= 1
        try:
            with warnings.catch_warnings(action="ignore"):
                self._run({**self._options, **changes})
        except InputError as error:
            return _without_traceback(error)
        return None
