"""Completing a refusal's remedies by trying them, so that only options which give a report are ever offered."""

import time
import warnings
from collections.abc import Callable, Generator, Mapping
from functools import partial
from typing import Any, TypeVar

from reportgen import progress
from reportgen.errors import InputError, Remedy
from reportgen.options import amended
from reportgen.reading.opening import keeping_pipes
from reportgen.reading.tables.table import NothingToRead

T = TypeVar("T")
Options = dict[str, Any]

MAX_READINGS = 3  # to offer
MAX_TRIALS = 12
MAX_SECONDS = 30  # after which no further trial starts


def with_remedies(command: Callable[[Any, Options], T], sources: Any, options: Options) -> T:
    """Return the command's result, or raise its refusal with every later question and the options that settle all.

    The command must write nothing, since it is called again for each trial.
    """
    run = partial(command, list(sources) if isinstance(sources, Generator | map | filter) else sources)
    with keeping_pipes():
        try:
            return run(options)
        except InputError as error:
            if not error.remedies:
                raise
            refusal = _detached(error)
        raise _Trials(run, options).completed(refusal)


def _detached(error: InputError) -> InputError:
    """Return the error without its traceback, whose frames would keep the files in memory through the next trial."""
    error.__context__ = error.__cause__ = None
    return error.with_traceback(None)


class _Trials:
    def __init__(self, run: Callable[[Options], object], options: Options) -> None:
        self._run, self._options = run, options
        self._trials_left, self._deadline = MAX_TRIALS, time.monotonic() + MAX_SECONDS

    def completed(self, refusal: InputError) -> InputError:
        """Return the refusal with the questions that follow it, and with whole remedies alone."""
        progress.announce("Looking for the options that would settle it")
        later_questions, remedies = self._settle(refusal, {}, MAX_READINGS)
        return refusal.followed_by(later_questions, remedies)

    def _settle(self, refusal: InputError, settled: Remedy, readings: int) -> tuple[list[InputError], list[Remedy]]:
        """Return the questions that follow the likeliest remedy, and up to `readings` whole remedies.

        If the likeliest leads nowhere, no other is offered: alone, it would pass for the right one.
        """
        likeliest, *others = refusal.remedies
        questions, remedies = self._follow(likeliest, settled, readings if not others else 1)
        for remedy in others:
            if 0 < len(remedies) < readings:
                remedies += self._follow(remedy, settled, 1)[1]
        return questions, remedies

    def _follow(self, remedy: Remedy, settled: Remedy, readings: int) -> tuple[list[InputError], list[Remedy]]:
        changes = amended({**self._options, **settled}, remedy)
        if not (changes and self._trials_left and time.monotonic() < self._deadline):
            return [], []
        settled = {**settled, **changes}
        refusal = self._refusal_under(settled)
        if refusal is None:
            return [], [settled]
        if isinstance(refusal, NothingToRead):  # an iterator that the first reading used up
            return [], []
        questions, remedies = self._settle(refusal, settled, readings) if refusal.remedies else ([], [])
        return [refusal, *questions], remedies

    def _refusal_under(self, changes: Mapping[str, Any]) -> InputError | None:
        self._trials_left -= 1
        try:
            with warnings.catch_warnings(action="ignore"):
                self._run({**self._options, **changes})
        except InputError as error:
            return _detached(error)
        return None
