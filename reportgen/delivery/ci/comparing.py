"""Comparing a pull request's predictions with the base's, also where the request changes the test set.

reportgen runs in a subprocess, so that even a crash or a lack of memory can end in a comment.
"""

import subprocess
import sys
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reportgen.delivery.ci.handoff import WorkFolder
from reportgen.errors import GATE_NOT_PASSED, INTERNAL_ERROR, InputError, OutputError, option_with_value
from reportgen.formatting import counted
from reportgen.results import storage

TERMINATION_GRACE = 2  # seconds; GitHub gives a cancelled step 7.5

BAD_INPUT_CODE = InputError.exit_code
ALLOW_NO_BASELINE = "--allow-no-baseline"


class CommandResult(Struct, frozen=True):
    """The exit code, stdout and stderr of a reportgen subprocess."""

    exit_code: int
    output: str
    messages: str

    @property
    def reason(self) -> str:
        """Why the run failed, if it did: its last error message, or else that it was stopped."""
        errors = [line.removeprefix("Error: ") for line in self.messages.splitlines() if line.startswith("Error: ")]
        return errors[-1] if errors else "reportgen was stopped, perhaps for lack of memory or time."

    def show(self) -> None:
        """Print the subprocess's stdout and stderr on our own."""
        print(self.output, end="")
        print(self.messages, end="", file=sys.stderr)


def run_reportgen(*arguments: str, deadline: float | None = None) -> CommandResult:
    """Run a reportgen command in a subprocess. A crash, or running past `deadline` seconds, counts as a fault."""
    # Either flag keeps the request's own files off the import path.
    command = [sys.executable, "-I" if sys.flags.isolated else "-P", "-m", "reportgen", *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace") as child:
        try:
            output, messages = child.communicate(timeout=deadline)
        except subprocess.TimeoutExpired:
            return CommandResult(INTERNAL_ERROR, "", "")
        finally:
            _stop(child)
    # Python itself gives 1 where it cannot start.
    is_known_code = child.returncode in (0, BAD_INPUT_CODE, OutputError.exit_code) or (
        child.returncode == GATE_NOT_PASSED and output
    )
    return CommandResult(child.returncode if is_known_code else INTERNAL_ERROR, output, messages)


def _stop(child: subprocess.Popen[str]) -> None:
    """End the child if it still runs. It is asked first, so that it leaves no file half written."""
    child.terminate()
    try:
        child.wait(TERMINATION_GRACE)
    except subprocess.TimeoutExpired:
        child.kill()


def is_empty(path: Path) -> bool:
    """Return whether a file or folder is absent, or holds no bytes."""
    return not any(file.is_file() and file.stat().st_size for file in (path, *path.rglob("*")))


def compare_with_base(
    base: Path | None, predictions: Path, options: list[str], flags: set[str], folder: WorkFolder
) -> CommandResult:
    """Compare the predictions with the base's, and write the report into the folder.

    Where `base` is None there has never been one, and the rules that need it are skipped.
    `flags` are those of the options that are set, in `options` or in the settings file.
    """
    options = [*options, "--baseline", "base"]
    if base is None:
        base, options = folder.base_copy(predictions.name), [*options, ALLOW_NO_BASELINE]
    elif base.exists() and is_empty(base) and ALLOW_NO_BASELINE not in flags:
        raise InputError(
            _with_plain_names(f"{base} is empty, as after a failed download, so the gate cannot be applied. ", folder)
            + f"If there have never been any predictions, add {ALLOW_NO_BASELINE} to the options for this request."
        )
    result = _compare(base, predictions, [*options, *folder.output_arguments])
    if result.exit_code == BAD_INPUT_CODE and not is_empty(base):
        result = _compare_on_changed_test_set(result, base, predictions, options, flags, folder)
    return replace(result, messages=_with_plain_names(result.messages, folder))


def _with_plain_names(message: str, folder: WorkFolder) -> str:
    """Return the message with "the base's" in place of the scratch path of the base's copy."""
    return message.replace(str(folder.base_copy("")), "the base's ")


def _compare(base: Path, proposed: Path, options: list[str]) -> CommandResult:
    return run_reportgen("compare", f"base={base}", f"proposed={proposed}", *options)


def _compare_on_changed_test_set(
    refusal: CommandResult, base: Path, proposed: Path, options: list[str], flags: set[str], folder: WorkFolder
) -> CommandResult:
    """Try a refused comparison again on the cases that both files have, and refuse one that loses cases of the base.

    A request may add cases and correct labels. Unless the user names a truth, its own file has the current one.
    """
    if "--missing" not in flags:
        options = [*options, "--missing", "drop"]
    if "--truth" in flags:
        return _compare(base, proposed, [*options, *folder.output_arguments])

    # First, so that the last run writes any --errors file.
    base_cases = _count_cases(base, options, folder.scratch / "cases.json")
    result = _compare(base, proposed, [*options, "--truth", str(proposed), *folder.output_arguments])
    if result.exit_code == BAD_INPUT_CODE and result.reason != refusal.reason:
        both = f"Error: {refusal.reason} With the labels of {proposed} as the truth: {result.reason}\n"
        return replace(result, messages=both)
    if result.exit_code >= BAD_INPUT_CODE:
        return result
    # A file that is its own truth could leave out its mistakes, and `compare` would not know that they were cases.
    if base_cases is None:
        return refusal
    if (lost := base_cases - storage.read(folder.report).rows) > 0:
        raise InputError(
            f"{proposed} has no answer or label for {counted(lost, 'case')} of the base, which could hide mistakes. "
            "If the test set did shrink, name the file of its labels, "
            f"as in {option_with_value('--truth', 'labels.csv')}."
        )
    return result


def _count_cases(base: Path, options: list[str], report: Path) -> int | None:
    """Return how many cases the base has. Its file stands for both models, since the options may name either."""
    _compare(base, base, [*options, "-o", str(report)])
    return storage.read(report).rows if report.exists() else None
