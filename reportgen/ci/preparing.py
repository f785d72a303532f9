"""The first step: make the report, or find out why there can be none. Either way, `publish` has something to say."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from reportgen.ci.child import run_reportgen
from reportgen.ci.comparing import compare_with_base
from reportgen.ci.folder import LONGEST_REASON, Folder, Outcome
from reportgen.ci.step import set_outputs
from reportgen.delivery.events import own_request
from reportgen.errors import InputError, ReportgenError
from reportgen.formatting import printable

LARGEST_RECEIVED = 100_000_000  # bytes
RENDER_DEADLINE = 300  # seconds


def prepare(
    predictions: Path | None, base_file: Path | None, options: str, folder: Folder, environment: Mapping[str, str]
) -> None:
    folder.clear()
    try:
        if environment.get("GITHUB_EVENT_NAME") == "pull_request_target":
            raise InputError("pull_request_target checks out the base, which always passes. Use `on: pull_request`.")
        if predictions is None:
            raise InputError("No predictions are named. Give their path in the action's `predictions` input.")
        done = compare_with_base(predictions, base_file, _words(options), folder, environment)
        done.show()
        code, reason = done.exit_code, done.reason
    except ReportgenError as error:
        code, reason = error.exit_code, error.for_shell
    _record(Outcome(code, reason, own_request(environment)), folder, environment)


def receive(received: Folder, options: str, folder: Folder, environment: Mapping[str, str]) -> None:
    """Takes what a run without the right to comment handed over, as data. The page is rendered again here."""
    folder.clear()
    if not received.outcome.exists():
        print("The run handed over nothing: it made its own comment, or stopped early.")
        return
    request = None
    try:
        if any(path.stat().st_size > LARGEST_RECEIVED for path in received.data.glob("*.json")):
            raise InputError(f"The report is over {LARGEST_RECEIVED // 1_000_000} MB, which is too large to take.")
        theirs = received.read_outcome()
        code, reason, request = theirs.exit_code, theirs.reason, theirs.request
        if theirs.has_report:
            arguments = [str(received.report), *_words(options), *folder.as_outputs]
            done = run_reportgen("render", *arguments, deadline=RENDER_DEADLINE)
            done.show()
            code, reason = done.exit_code or code, done.reason
    except ReportgenError as error:
        code, reason = error.exit_code, error.for_shell
    _record(Outcome(code, reason, request, is_received=True), folder, environment)


def _words(options: str) -> list[str]:
    try:
        return shlex.split(options)
    except ValueError as error:
        raise InputError(f"The options cannot be read: {str(error).lower()}.") from None


def _record(outcome: Outcome, folder: Folder, environment: Mapping[str, str]) -> None:
    if not outcome.has_report:
        folder.clear()
    reason = "" if outcome.has_report else printable(outcome.reason)[:LONGEST_REASON]
    folder.write_outcome(replace(outcome, reason=reason))
    files = {"html": str(folder.page), "json": str(folder.report)} if outcome.has_report else {}
    set_outputs({"prepared": "true", **files}, environment)
