"""The first CI step: make the report, or find out why there can be none. Either way, `publish` has something to say."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from reportgen.delivery.ci.baseline import Baseline, find_baseline, should_keep_predictions
from reportgen.delivery.ci.comparing import ALLOW_NO_BASELINE, compare_with_base, is_empty, run_reportgen
from reportgen.delivery.ci.gate_changes import note_on_gate_changes
from reportgen.delivery.ci.handoff import MAX_REASON_LENGTH, Outcome, WorkFolder, set_outputs
from reportgen.delivery.ci.settings import RequestSettings, settings_options
from reportgen.delivery.events import current_pull_request
from reportgen.errors import InputError, ReportgenError
from reportgen.formatting import printable
from reportgen.options import CommentOptions

MAX_RECEIVED_BYTES = 100_000_000  # bytes
RENDER_DEADLINE = 300  # seconds
BACKSLASH_IS_SEPARATOR = os.name == "nt"


def prepare(
    predictions: Path | None,
    base_file: Path | None,
    options: str,
    folder: WorkFolder,
    comment_options: CommentOptions,
    environment: Mapping[str, str],
) -> None:
    """Compare a request's predictions with the base's. In a branch's run, keep them for later requests instead."""
    folder.clear()
    try:
        if environment.get("GITHUB_EVENT_NAME") == "pull_request_target":
            raise InputError("pull_request_target checks out the base, which always passes. Use `on: pull_request`.")
        if predictions is None:
            raise InputError("No predictions are named. Give their path in the action's `predictions` input.")
        if not predictions.exists():
            raise InputError(f"{predictions}: there is no such file. Check the path, and that the code is checked out.")
        if is_empty(predictions):
            raise InputError(f"{predictions} is empty. Check the step that makes it.")
        if base_file is None and should_keep_predictions(predictions, environment):
            folder.keep(predictions)
            outcome = Outcome(0, is_kept=True)
        else:
            outcome = _find_baseline_and_compare(
                predictions, base_file, _split_options(options), folder, comment_options, environment
            )
    except ReportgenError as error:
        outcome = Outcome(error.exit_code, error.for_shell)
    _record_outcome(replace(outcome, request=current_pull_request(environment)), folder, environment)


def _find_baseline_and_compare(
    predictions: Path,
    base_file: Path | None,
    options: list[str],
    folder: WorkFolder,
    comment_options: CommentOptions,
    environment: Mapping[str, str],
) -> Outcome:
    settings = RequestSettings.read(options, environment)
    flags = settings.flags_in_force(options)
    with folder.with_scratch():
        allow_missing = ALLOW_NO_BASELINE in flags
        baseline = (
            Baseline(base_file)
            if base_file
            else find_baseline(predictions, allow_missing, folder, comment_options, environment)
        )
        result = compare_with_base(baseline.path, predictions, options, flags, folder)
    result.show()
    notes = note_on_gate_changes(settings.path, settings.values, environment), baseline.note
    return Outcome(result.exit_code, result.reason, note=printable(" ".join(filter(None, notes)))[:MAX_REASON_LENGTH])


def receive(received: WorkFolder, options: str, folder: WorkFolder, environment: Mapping[str, str]) -> None:
    """Take over the report of a run that had no right to comment, such as a fork's.

    What it handed over is treated as data. The HTML page is rendered again here.
    """
    folder.clear()
    if not received.outcome.exists():
        print("The run handed over nothing: it made its own comment, or stopped early.")
        return
    request, note = None, ""
    try:
        if any(path.stat().st_size > MAX_RECEIVED_BYTES for path in received.data.glob("*.json")):
            raise InputError(f"The report is over {MAX_RECEIVED_BYTES // 1_000_000} MB, which is too large to take.")
        received_outcome = replace(received.read_outcome(), is_kept=False)
        code = received_outcome.exit_code
        reason = received_outcome.reason
        request = received_outcome.request
        note = received_outcome.note
        if received_outcome.has_report:
            words = _split_options(options)
            no_config = [] if settings_options(words).config else ["--no-config"]  # the folder may hold a fork's files
            arguments = [str(received.report), *words, *no_config, *folder.output_arguments]
            result = run_reportgen("render", *arguments, deadline=RENDER_DEADLINE)
            result.show()
            code, reason = result.exit_code or code, result.reason
    except ReportgenError as error:
        code, reason = error.exit_code, error.for_shell
    _record_outcome(Outcome(code, reason, request, is_received=True, note=note), folder, environment)


def _split_options(options: str) -> list[str]:
    """Split the options as a POSIX shell does, except that on Windows a backslash stays in its path."""
    words = shlex.shlex(options, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if BACKSLASH_IS_SEPARATOR:
        words.escape = ""
    try:
        return list(words)
    except ValueError as error:
        raise InputError(f"The options cannot be read: {str(error).lower()}.") from None


def _record_outcome(outcome: Outcome, folder: WorkFolder, environment: Mapping[str, str]) -> None:
    """Store the outcome for `publish`, and name the files that go with it in the step's outputs."""
    if outcome.has_report:
        outcome, files = replace(outcome, reason=""), {"html": str(folder.page), "json": str(folder.report)}
    elif outcome.is_kept:
        files = {"kept": str(folder.kept)}
    else:
        outcome, files = replace(outcome, reason=printable(outcome.reason)[:MAX_REASON_LENGTH]), {}
        folder.clear()
    folder.write_outcome(outcome)
    set_outputs({"prepared": "true", **files}, environment)
