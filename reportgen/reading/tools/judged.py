"""What the logs of language-model evaluations share: targets, written answers, and the tool's verdict on each."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from reportgen.options import ReadingOptions
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.views import Recast
from reportgen.reading.words import conventions, names
from reportgen.reading.words.conventions import Kind
from reportgen.reading.words.names import Name
from reportgen.reading.words.numbers import as_written
from reportgen.reading.words.spelling import loose_key, tidy

TARGET, INVALID = "target", "[invalid]"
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


def as_judged(target: str, answer: str, is_right: bool | None, options: ReadingOptions) -> str:
    """Return an answer that is the target just where the tool found it right, unless --extract judges instead."""
    if is_right is None or options.extract not in (None, "none"):
        return answer.strip() or INVALID
    if is_right:
        return target
    key = loose_key(tidy(answer))
    return INVALID if key in conventions.MISSING or key == loose_key(tidy(target)) else answer


def with_answers(
    table: Table, tool: str, made: Mapping[str, pa.Array], kind: Kind, options: ReadingOptions, **known: Any
) -> Table:
    """Return the log with its target and answers. The data set's own fields, such as `doc.score`, are no model's."""
    named = set(map(table.find, options.named_columns))
    fields = [column for column in table.columns if names.parse(column) and column not in named]
    answers = {name: Name(kind) for name in made if name != TARGET}
    return Recast(table, tool, made, fields, actual=TARGET, names=answers, **known)
