"""Comparing a request's predictions with the base's, also where the request changes the test set.

reportgen in a process of its own, so that even a crash or a lack of memory can end in a comment.
"""

import subprocess
import sys
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reportgen.delivery.ci.handoff import Folder
from reportgen.errors import FAULT, InputError, setting
from reportgen.formatting import counted
from reportgen.results import storage

GRACE = 2  # seconds; GitHub gives a cancelled step 7.5

REFUSED = InputError.exit_code
MAY_LACK_BASE = "--allow-no-baseline"


class Finished(Struct, frozen=True):
    exit_code: int
    output: str
    messages: str

    @property
    def reason(self) -> str:
        said = [line.removeprefix("Error: ") for line in self.messages.splitlines() if line.startswith("Error: ")]
        return said[-1] if said else "reportgen was stopped, perhaps for lack of memory or time."

    def show(self) -> None:
        print(self.output, end="")
        print(self.messages, end="", file=sys.stderr)


def run_reportgen(*arguments: str, deadline: float | None = None) -> Finished:
    # Either flag keeps the request's own files off the import path.
    command = [sys.executable, "-I" if sys.flags.isolated else "-P", "-m", "reportgen", *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace") as child:
        try:
            output, messages = child.communicate(timeout=deadline)
        except subprocess.TimeoutExpired:
            return Finished(FAULT, "", "")
        finally:
            _stop(child)
    # Python itself gives 1 where it cannot start.
    is_ours = child.returncode in (0, 2, 3) or (child.returncode == 1 and output)
    return Finished(child.returncode if is_ours else FAULT, output, messages)


def _stop(child: subprocess.Popen[str]) -> None:
    """End the child if it still runs. It is asked first, so that it leaves no file half written."""
    child.terminate()
    try:
        child.wait(GRACE)
    except subprocess.TimeoutExpired:
        child.kill()


def is_empty(path: Path) -> bool:
    return not any(file.is_file() and file.stat().st_size for file in (path, *path.rglob("*")))


def compare_with_base(base: Path | None, predictions: Path, options: list[str], folder: Folder) -> Finished:
    """Write the report. Where `base` is None there has never been one, and the rules that need it are skipped."""
    options = [*options, "--baseline", "base"]
    if base is None:
        base, options = folder.base_copy(predictions.name), [*options, MAY_LACK_BASE]
    elif base.exists() and is_empty(base) and MAY_LACK_BASE not in options:
        raise InputError(
            _with_plain_names(f"{base} is empty, as after a failed download, so the gate cannot be applied. ", folder)
            + f"If there have never been any predictions, add {MAY_LACK_BASE} to the options for this request."
        )
    done = _compare(base, predictions, [*options, *folder.as_outputs])
    if done.exit_code == REFUSED and not is_empty(base):
        done = _on_changed_cases(done, base, predictions, options, folder)
    return replace(done, messages=_with_plain_names(done.messages, folder))


def _with_plain_names(message: str, folder: Folder) -> str:
    return message.replace(str(folder.base_copy("")), "the base's ")


def _compare(base: Path, proposed: Path, options: list[str]) -> Finished:
    return run_reportgen("compare", f"base={base}", f"proposed={proposed}", *options)


def _on_changed_cases(refusal: Finished, base: Path, proposed: Path, options: list[str], folder: Folder) -> Finished:
    """A request may add cases and correct labels. Unless the user names a truth, its own file has the current one."""
    named = {option.partition("=")[0] for option in options}
    if "--missing" not in named:
        options = [*options, "--missing", "drop"]
    if "--truth" in named:
        return _compare(base, proposed, [*options, *folder.as_outputs])

    before = _cases_in(
        base, options, folder.scratch / "cases.json"
    )  # first, so that the last run writes any --errors file
    done = _compare(base, proposed, [*options, "--truth", str(proposed), *folder.as_outputs])
    if done.exit_code == REFUSED and done.reason != refusal.reason:
        both = f"Error: {refusal.reason} With the labels of {proposed} as the truth: {done.reason}\n"
        return replace(done, messages=both)
    if done.exit_code >= REFUSED:
        return done
    # A file that is its own truth could leave out its mistakes, and `compare` would not know that they were cases.
    if before is None:
        return refusal
    if (lost := before - storage.read(folder.report).rows) > 0:
        raise InputError(
            f"{proposed} has no answer or label for {counted(lost, 'case')} of the base, which could hide mistakes. "
            f"If the test set did shrink, name the file of its labels, as in {setting('--truth', 'labels.csv')}."
        )
    return done


def _cases_in(base: Path, options: list[str], report: Path) -> int | None:
    """Return how many cases the base has. Its file stands for both models, since the options may name either."""
    _compare(base, base, [*options, "-o", str(report)])
    return storage.read(report).rows if report.exists() else None
