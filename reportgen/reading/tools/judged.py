"""What the logs of language-model evaluations share: targets, written answers, and the tool's verdict on each."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from reportgen.options import ReadingOptions
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.views import Recast
from reportgen.reading.words import names
from reportgen.reading.words.conventions import Kind
from reportgen.reading.words.names import Name
from reportgen.reading.words.numbers import as_written
from reportgen.reading.words.spelling import label_key

TARGET, INVALID = "target", "[invalid]"
Judged = tuple[str | None, bool | None]  # an answer, and whether the tool found it right
NO_CLASSES = "so the task has no classes, and reportgen compares classifiers"


def refuse_open_answers(table: Table, ids: list[str], targets: list[str], options: ReadingOptions) -> None:
    """Refuse targets that are mostly one of a kind, or scattered numbers, as the results of sums are."""
    counts = Counter(dict(zip(ids, targets, strict=True)).values())
    lone = sum(count == 1 and len(target) > 1 for target, count in counts.items())
    values = [value for value in map(as_written, counts) if value is not None]
    are_scattered = len(values) == len(counts) > 10 and max(values) - min(values) > 3 * len(counts)
    if not options.classes and (2 * lone > counts.total() or (lone and are_scattered)):
        raise table.error(
            f"its {counts.total():,} questions have {len(counts):,} different targets, {NO_CLASSES}. If the targets "
            "are classes, list them with --classes."
        )


def as_judged(targets: list[str], answers: Iterable[Judged], options: ReadingOptions) -> pa.Array:
    """Return answers that are the target just where the tool found them right, unless --extract judges instead."""
    classes = {*targets, *options.classes}
    # A lone letter keeps its case, or "a" would name the choice A.
    patterns = {name: re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.I * (len(name) > 1)) for name in classes}

    def label(target: str, answer: str | None, is_right: bool | None) -> str | None:
        if answer is None or is_right is None or options.extract not in (None, "none"):
            return answer if answer is None else answer.strip() or INVALID
        if is_right:
            return target
        named = [name for name in classes if label_key(name) == label_key(answer)]
        named = named or [name for name in classes if not options.extract and patterns[name].search(answer)]
        return named[0] if len(named) == 1 and named[0] != target else INVALID

    return pa.array([label(target, *judged) for target, judged in zip(targets, answers, strict=True)], pa.string())


def with_answers(
    table: Table, tool: str, made: Mapping[str, pa.Array], kind: Kind, options: ReadingOptions, **known: Any
) -> Table:
    """Return the log with its target and answers. The data set's own fields, such as `doc.score`, are no model's."""
    named = set(map(table.find, options.named_columns))
    fields = [column for column in table.columns if names.parse(column) and column not in named]
    answers = {name: Name(kind) for name in made if name != TARGET}
    return Recast(table, tool, made, fields, actual=TARGET, names=answers, **known)
