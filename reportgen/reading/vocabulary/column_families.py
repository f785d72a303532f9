"""Families of columns with one column for each label, such as `y_true_cat` and `y_true_dog`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import normalize_name

_WORD_BOUNDARY = re.compile(r"[\s_.:=()\[\]-]+|(?<=[^\W\d_])(?=\d)|(?<=[a-z])(?=[A-Z])")
_STAND_IN = "7007"  # for the label in a heading; digits need no separator before them
_NO_LABELS = conventions.RUN | conventions.FOLD | conventions.INDEX | {"split"}


class HeadingPattern(Struct, frozen=True):
    """The prefix and suffix around the label in each heading of a family."""

    before: str = ""
    after: str = ""

    @property
    def title(self) -> str:
        """The name of the family as one column."""
        return f"{self.before}*{self.after}" if self.before or self.after else "(label columns)"

    @property
    def name(self) -> ParsedName | None:
        """The kind of output in the family's columns, with the model as the tag; None if the headings do not say."""
        name = column_names.parse(f"{self.before}{_STAND_IN}{self.after}")
        tag = name.tag.replace(_STAND_IN, "").strip("_.:=- ") if name else ""
        return name and ParsedName(name.kind, "" if tag.lower() in conventions.CLASS_FILLERS else tag)

    def label_in(self, column: str) -> str:
        """Return the label in a heading, or an empty string if the heading does not fit this pattern."""
        fits = column.startswith(self.before) and column.endswith(self.after)
        return column[len(self.before) : len(column) - len(self.after)] if fits else ""


BARE_PATTERN = HeadingPattern()
Families = dict[HeadingPattern, dict[str, str]]  # the label of each column


def truth_families(columns: list[str], given: str | None) -> Families:
    """Return the families of two or more columns whose headings name the ground truth.

    `given` is --actual, which may name what the headings share.
    """
    families: Families = defaultdict(dict)
    for column in columns:
        boundaries = [*_WORD_BOUNDARY.finditer(column)]
        patterns = [HeadingPattern(column[: boundary.end()]) for boundary in reversed(boundaries)]
        patterns += [HeadingPattern("", column[boundary.start() :]) for boundary in boundaries]
        fitting = (
            candidate
            for candidate in patterns
            if candidate.label_in(column) and _names_the_truth(candidate, column, given)
        )
        if (
            pattern := min(
                fitting, key=lambda candidate: normalize_name(candidate.title) not in conventions.ACTUAL, default=None
            )
        ) is not None:
            families[pattern][column] = pattern.label_in(column)
    return {pattern: members for pattern, members in families.items() if len(members) > 1}


def _names_the_truth(pattern: HeadingPattern, column: str, given: str | None) -> bool:
    """Return whether a heading, read by this pattern, is a column of the truth.

    `label_cat` may be one, but neither `label_id` nor `y_pred_cat`.
    """
    key = normalize_name(pattern.title)
    if given and key == normalize_name(given):
        return True
    if key in conventions.ACTUAL:
        return not (column_names.is_actual(column) or (pattern.after and _starts_as_a_model(column)))
    return key in conventions.LIKELY_ACTUAL and not (column_names.is_conventional(column) or column_names.parse(column))


def _starts_as_a_model(column: str) -> bool:
    name = column_names.parse(column)
    return bool(name and not name.needs_a_class)


def may_be_a_label(column: str) -> bool:
    """Return whether a bare heading could be a label, and not an id, fold, split or model output."""
    has_role = (
        normalize_name(column) in _NO_LABELS
        or normalize_name(column) in conventions.ID
        or column_names.flag_of_test_rows(column)
    )
    return not (has_role or _starts_as_a_model(column))


def model_families(columns: list[str], labels: Iterable[str], given: Iterable[str]) -> Families:
    """Return the families of two or more columns that may hold a model's output for each label.

    Some of the labels are enough to find a pattern, which then takes every column that fits it.
    """
    keys, wanted = {_key(label) for label in labels}, set(map(normalize_name, given))
    readings = {
        column: [
            pattern
            for pattern in _around_a_label(column, keys)
            if pattern == BARE_PATTERN or pattern.name or normalize_name(pattern.title) in wanted
        ]
        for column in columns
    }
    votes = Counter(pattern for candidates in readings.values() for pattern in candidates)
    families: Families = defaultdict(dict)
    for column, candidates in readings.items():
        if candidates:
            pattern = max(candidates, key=votes.__getitem__)
            families[pattern][column] = pattern.label_in(column)
    patterns = sorted(set(families) - {BARE_PATTERN}, key=lambda pattern: (-len(pattern.title), pattern.title))
    for column in (column for column, candidates in readings.items() if not candidates):
        if fitting := _first_fitting(patterns, column):
            families[fitting][column] = fitting.label_in(column)
    return {pattern: members for pattern, members in families.items() if len(members) > 1}


def _first_fitting(patterns: list[HeadingPattern], column: str) -> HeadingPattern | None:
    return (
        None if _has_another_role(column) else next((pattern for pattern in patterns if pattern.label_in(column)), None)
    )


def _has_another_role(column: str) -> bool:
    name = column_names.parse(column)
    return bool(
        (name and not name.tag) or normalize_name(column) == "pvalue" or normalize_name(column) in conventions.ID
    )


def _around_a_label(column: str, keys: set[str]) -> Iterator[HeadingPattern]:
    """Yield the pattern around each known label in a heading.

    The longest label comes first, so that `pred_severe_toxic` is not the model "severe" on "toxic".
    """
    boundaries = [*_WORD_BOUNDARY.finditer(column)][:20]
    starts = [0, *(boundary.end() for boundary in boundaries)]
    ends = [*(boundary.start() for boundary in boundaries), len(column)]
    spans = [(start, end) for start in starts for end in ends if start < end and _key(column[start:end]) in keys]
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        # The bracket of `P(cat)` closes the pattern, and that of `p_cat (wild)` the label.
        end -= column[start:end].endswith((")", "]")) and column[:start].endswith(("(", "["))
        yield HeadingPattern(column[:start], column[end:])


def _key(label: str) -> str:
    """Return a label normalized for matching, with `label_3` and `class3` as `3`."""
    return re.sub(r"^(?:label|class)(?=\d+$)", "", normalize_name(label)) or label
