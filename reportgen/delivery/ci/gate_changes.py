"""Telling the reviewer where a pull request changes the settings in a way that could let a worse model pass.

A change is reported unless it is known to be harmless, so a new option is covered from the start.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reportgen.delivery.ci.baseline import base_commit, ci_files
from reportgen.delivery.ci.git import Git
from reportgen.errors import InputError
from reportgen.options import ReadingOptions, VerdictOptions, option_declarations, parse_number, parse_options
from reportgen.options.parsers import parse_margins, parse_texts
from reportgen.options.settings_file import MAX_SHOWN_LENGTH, Values, names_paths, parse_settings

GROUPS_OF_THE_GATE = (VerdictOptions, ReadingOptions)
NOT_OF_THE_GATE = ("show", "examples", "errors_with")
MAX_LISTED_LENGTH = 1_200  # so that the whole note fits an `Outcome`
OVERALL_METRIC = re.compile(r"(?:\w+_)?(?:accuracy|f1|auc|mcc|kappa|loss)")
GATE_IN_CI_FILE = re.compile(
    r"^\s*gate:|--(?:fail-if-worse|require|max-drop|each|allow-no-baseline|config|no-config|unset)(?![\w-])"
)


def note_on_gate_changes(path: Path | None, values: Values, environment: Mapping[str, str]) -> str:
    """Return the comment's note on how the request may have loosened the gate, or nothing.

    `values` are what the request's settings file at `path` gives `compare`. `path` is None where none is to be read.
    """
    try:
        git = Git(environment)
        commit = base_commit(git, environment)
        git.fetch(commit)
        path = path if path and git.is_inside(path) else None
        content = git.read(commit, path) if path else None
        changes_ci = any(map(GATE_IN_CI_FILE.search, git.changed_lines(commit, ci_files(environment))))
    except InputError:  # only where the user fetches the base's predictions, since finding them needs git too
        return f"{path} could not be compared with the base's, so check it for a looser gate." if values else ""
    notes = [_note_on_file(path, content, values)] if path else []
    if changes_ci:
        notes.append("This request changes a line of the CI's files that may set the gate.")
    return " ".join(filter(None, notes))


def _note_on_file(path: Path, base_content: bytes | None, values: Values) -> str:
    try:
        base_values = parse_settings(base_content or b"", path).values_for("compare")
    except InputError:
        return f"The base's {path} is not valid, so check the new one for a looser gate."
    if not (changes := loosening_changes(base_values, values)):
        return ""
    verb = "adds" if base_content is None else "changes" if os.path.lexists(path) else "deletes"
    listed = "; ".join(changes)
    if len(listed) > MAX_LISTED_LENGTH:
        listed = "; ".join(change.partition(" ")[0] for change in changes)
    return f"⚠️ This request {verb} {path}, which could let a worse model pass: {listed}."


def loosening_changes(base: Values, proposed: Values) -> list[str]:
    """Return a phrase for each key whose change could let a worse model pass, starting with the key."""
    changes = []
    for key in option_declarations(*GROUPS_OF_THE_GATE):
        old, new = (None if values.get(key) is False else values.get(key) for values in (base, proposed))
        if key in NOT_OF_THE_GATE or repr(old) == repr(new) or _is_no_looser(key, old, new):
            continue
        if old is None:
            changes.append(f"{key} is set to {_shown(new)}")
        elif new is None:
            changes.append(f"{key} was {_shown(old)} and is removed")
        else:
            old, new = _without_common_items(old, new)
            change = f"loses {_shown(old)}" if new == [] else f"goes from {_shown(old)} to {_shown(new)}"
            changes.append(f"{key} {change}")
    return changes


def _shown(value: Any) -> str:
    """Return a value without quotes or brackets, and cut short, as in `recall>=0.9, f1=0.01`."""
    if isinstance(value, dict):
        value = [f"{name}={_shown(item)}" for name, item in value.items()]
    text = ", ".join(map(_shown, value)) if isinstance(value, list) else "true" if value is True else str(value)
    return (text or "nothing") if len(text) <= MAX_SHOWN_LENGTH else f"{text[: MAX_SHOWN_LENGTH - 1]}…"


def _without_common_items(old: Any, new: Any) -> tuple[Any, Any]:
    """Return two lists without the items that both have, so that a message shows the change. Others stay whole."""
    if isinstance(old, list) and isinstance(new, list) and (lost := [item for item in old if item not in new]):
        return lost, [item for item in new if item not in old]
    return old, new


def _is_no_looser(key: str, old: Any, new: Any) -> bool:
    """Return whether a changed value is the same in another spelling, or only makes the gate stricter."""
    if key in ("fail_if_worse", "find_slices") and old is None:
        return True
    try:
        if key == "require":
            rules = parse_texts(new or [])
            return all(any(_implies(rule, earlier) for rule in rules) for earlier in parse_texts(old or []))
        if key == "max_drop":
            return _margins_hold(parse_margins(old or []), parse_margins(new or []))
        return not names_paths(key) and all(
            parse_options(group, {key: old}) == parse_options(group, {key: new}) for group in GROUPS_OF_THE_GATE
        )
    except ValueError:
        return False


def _implies(rule: str, earlier: str) -> bool:
    """Return whether a rule of --require is as strict as an earlier one on the same metric."""
    new, old = (re.fullmatch(r"\s*(.+?)\s*([<>])(=?)([^<>=]+)", text) for text in (rule, earlier))
    if not (new and old and new.group(1, 2) == old.group(1, 2)):
        return False
    gain = (parse_number(new[4]) - parse_number(old[4])) * (1 if new[2] == ">" else -1)
    return gain > 0 or (gain == 0 and len(new[3]) <= len(old[3]))


def _margins_hold(old: tuple[tuple[str, float], ...], new: tuple[tuple[str, float], ...]) -> bool:
    """Return whether every margin stays or shrinks, and any new one is on a metric of all the classes.

    A class with a margin of its own is spared the test for a collapse, so such a margin can loosen the gate.
    """
    is_kept = all(any(key == earlier and margin <= limit for key, margin in new) for earlier, limit in old)
    return is_kept and all(map(OVERALL_METRIC.fullmatch, dict(new).keys() - dict(old).keys()))
