"""Comparing a request's predictions with the base's, also where the request changes the test set."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from reportgen.ci.base import copy_from_base
from reportgen.ci.child import Finished, run_reportgen
from reportgen.ci.folder import Folder
from reportgen.errors import InputError, setting
from reportgen.formatting import counted
from reportgen.results import storage

REFUSED = InputError.exit_code


def compare_with_base(
    predictions: Path, base_file: Path | None, options: list[str], folder: Folder, environment: Mapping[str, str]
) -> Finished:
    if not predictions.exists():
        raise InputError(f"{predictions}: there is no such file. Check the path, and that the code is checked out.")
    with tempfile.TemporaryDirectory() as scratch:
        base = base_file or Path(scratch, f"base-{predictions.name}")
        if not base_file:
            copy_from_base(predictions, base, environment)
        options = [*options, "--baseline", "base"]
        if base.is_file() and not base.stat().st_size:
            done = _compare(base, predictions, [*options, "--allow-no-baseline", *folder.as_outputs])
        else:
            done = _compare(base, predictions, [*options, *folder.as_outputs])
            if done.exit_code == REFUSED:
                done = _on_changed_cases(done, base, predictions, options, folder)
        return replace(done, messages=done.messages.replace(str(Path(scratch, "base-")), "the base's "))


def _compare(base: Path, proposed: Path, options: list[str]) -> Finished:
    return run_reportgen("compare", f"base={base}", f"proposed={proposed}", *options)


def _on_changed_cases(refusal: Finished, base: Path, proposed: Path, options: list[str], folder: Folder) -> Finished:
    """A request may add cases and correct labels. Unless the user names a truth, its own file has the current one."""
    named = {option.partition("=")[0] for option in options}
    if "--missing" not in named:
        options = [*options, "--missing", "drop"]
    if "--truth" in named:
        return _compare(base, proposed, [*options, *folder.as_outputs])

    before = _cases_in(base, options)  # first, so that the last run writes any --errors file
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


def _cases_in(base: Path, options: list[str]) -> int | None:
    """The file stands for both models, since the options may name either."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        _compare(base, base, [*options, "-o", str(report)])
        return storage.read(report).rows if report.exists() else None
