"""Columns that belong together, one for each label, as `y_true_cat` and `y_true_dog` do."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.column_names import Name
from reportgen.reading.vocabulary.conventions import squash

_EDGE = re.compile(r"[\s_.:=()\[\]-]+|(?<=[^\W\d_])(?=\d)|(?<=[a-z])(?=[A-Z])")
_STAND_IN = "7007"  # for the label in a heading; digits need no separator before them
_NO_LABELS = conventions.RUN | conventions.FOLD | conventions.INDEX | {"split"}


class Pattern(Struct, frozen=True):
    """What stands around the label in a heading."""

    before: str = ""
    after: str = ""

    @property
    def title(self) -> str:
        """The name of the family as one column."""
        return f"{self.before}*{self.after}" if self.before or self.after else "(label columns)"

    @property
    def name(self) -> Name | None:
        """The kind of a model's columns, and the model."""
        name = column_names.parse(f"{self.before}{_STAND_IN}{self.after}")
        tag = name.tag.replace(_STAND_IN, "").strip("_.:=- ") if name else ""
        return name and Name(name.kind, "" if tag.lower() in conventions.CLASS_FILLERS else tag)

    def label_in(self, column: str) -> str:
        fits = column.startswith(self.before) and column.endswith(self.after)
        return column[len(self.before) : len(column) - len(self.after)] if fits else ""


BARE = Pattern()
Families = dict[Pattern, dict[str, str]]  # the label of each column


def truth_families(columns: list[str], given: str | None) -> Families:
    """`given` is --actual, which may name what the headings share."""
    found: Families = defaultdict(dict)
    for column in columns:
        edges = [*_EDGE.finditer(column)]
        patterns = [Pattern(column[: edge.end()]) for edge in reversed(edges)]
        patterns += [Pattern("", column[edge.start() :]) for edge in edges]
        fitting = (own for own in patterns if own.label_in(column) and _names_the_truth(own, column, given))
        if (
            pattern := min(fitting, key=lambda own: squash(own.title) not in conventions.ACTUAL, default=None)
        ) is not None:
            found[pattern][column] = pattern.label_in(column)
    return {pattern: own for pattern, own in found.items() if len(own) > 1}


def _names_the_truth(pattern: Pattern, column: str, given: str | None) -> bool:
    """`label_cat` may be one, but neither `label_id` nor `y_pred_cat`."""
    key = squash(pattern.title)
    if given and key == squash(given):
        return True
    if key in conventions.ACTUAL:
        return not (column_names.is_actual(column) or (pattern.after and _starts_as_a_model(column)))
    return key in conventions.LIKELY_ACTUAL and not (column_names.is_conventional(column) or column_names.parse(column))


def _starts_as_a_model(column: str) -> bool:
    name = column_names.parse(column)
    return bool(name and not name.needs_a_class)


def may_be_a_label(column: str) -> bool:
    has_role = squash(column) in _NO_LABELS or squash(column) in conventions.ID or column_names.test_flag(column)
    return not (has_role or _starts_as_a_model(column))


def model_families(columns: list[str], labels: Iterable[str], given: Iterable[str]) -> Families:
    """Some of the labels are enough to find a pattern, which then takes every column that fits it."""
    keys, wanted = {_key(label) for label in labels}, set(map(squash, given))
    readings = {
        column: [own for own in _around_a_label(column, keys) if own == BARE or own.name or squash(own.title) in wanted]
        for column in columns
    }
    votes = Counter(pattern for own in readings.values() for pattern in own)
    found: Families = defaultdict(dict)
    for column, own in readings.items():
        if own:
            pattern = max(own, key=votes.__getitem__)
            found[pattern][column] = pattern.label_in(column)
    patterns = sorted(set(found) - {BARE}, key=lambda own: (-len(own.title), own.title))
    for column in (column for column, own in readings.items() if not own):
        if fitting := _first_fitting(patterns, column):
            found[fitting][column] = fitting.label_in(column)
    return {pattern: own for pattern, own in found.items() if len(own) > 1}


def _first_fitting(patterns: list[Pattern], column: str) -> Pattern | None:
    return None if _has_its_own_role(column) else next((own for own in patterns if own.label_in(column)), None)


def _has_its_own_role(column: str) -> bool:
    name = column_names.parse(column)
    return bool((name and not name.tag) or squash(column) == "pvalue" or squash(column) in conventions.ID)


def _around_a_label(column: str, keys: set[str]) -> Iterator[Pattern]:
    """The longest label first, so that `pred_severe_toxic` is not the model "severe" on "toxic"."""
    edges = [*_EDGE.finditer(column)][:20]
    starts, ends = [0, *(edge.end() for edge in edges)], [*(edge.start() for edge in edges), len(column)]
    spans = [(start, end) for start in starts for end in ends if start < end and _key(column[start:end]) in keys]
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        # The bracket of `P(cat)` closes the pattern, and that of `p_cat (wild)` the label.
        end -= column[start:end].endswith((")", "]")) and column[:start].endswith(("(", "["))
        yield Pattern(column[:start], column[end:])


def _key(label: str) -> str:
    return re.sub(r"^(?:label|class)(?=\d+$)", "", squash(label)) or label
