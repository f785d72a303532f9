"""The encoding of true and predicted labels as integer codes into the classes."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from reportgen.arrays import Codes, look_up
from reportgen.errors import option_with_value, pairs_text
from reportgen.formatting import counted, listing, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels import value_checks
from reportgen.reading.labels.answer_extraction import MentionFinder, extract_class
from reportgen.reading.labels.classes import Classes, LabelColumn
from reportgen.reading.labels.label_sets import SetColumn
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.spelling import label_key, label_keys, tidy_label

MISSING = -1


class EncodedLabels(Struct, frozen=True):
    """A label column as a code for each row: a class's index, MISSING, or a higher code for a label that is no class.

    In multi-label data a code stands for a set of labels.
    """

    codes: Codes
    others: list[str] = field(default_factory=list)  # the text of the codes past the last class
    merged: dict[str, str] = field(default_factory=dict)  # spellings that differ from their class's name
    sets: Any = None  # multi-label: a sparse matrix with the set of labels of each code
    layout: str = ""  # multi-label: where the sets came from, for the account

    def take(self, rows: Codes | None) -> "EncodedLabels":
        """Return the codes of some rows. None stands for all rows."""
        return self if rows is None else replace(self, codes=self.codes[rows])


def truth_codes(column: LabelColumn, classes: Classes) -> EncodedLabels:
    """Encode a column of true labels."""
    if isinstance(column, SetColumn):
        return _coded_sets(column, classes, is_truth=True)
    rename = classes.vocabulary.rename_truth
    return _coded(
        column, [*map(rename, column.tidied)], [*map(rename, column.spellings)], classes, classes.vocabulary.is_missing
    )


def answer_codes(column: LabelColumn, classes: Classes, options: ReadingOptions) -> EncodedLabels:
    """Encode a column of predicted labels, applying --extract, and refusing answers that seem coded another way."""
    if isinstance(column, SetColumn):
        return _coded_sets(column, classes, is_truth=False)
    rename = classes.vocabulary.rename_answer
    mentions = MentionFinder(classes, [old for old, _ in (*options.label_map, *options.answer_map)])
    labels, written = [*map(rename, column.tidied)], [*map(rename, column.spellings)]
    inside, outside = Counter[str](), Counter[str]()
    for index, times in enumerate(column.frequencies):
        if not times or classes.is_no_answer(labels[index]):
            continue
        code = classes.code_of(labels[index])
        if (
            code is None
            and options.extract
            and (name := extract_class(column.spellings[index], options.extract, mentions))
        ):
            labels[index] = written[index] = name  # the sentence itself never reaches a report
            code = classes.code_of(name)
        if code is None:
            outside[labels[index]] += times
        else:
            inside[classes.names[code]] += times
    if outside and options.ordinal:
        from reportgen.reading.labels import ordinal_classes

        ordinal_classes.check_fractions(column.column, outside)
        _check_outside(column, inside, outside, mentions, options)
        ordinal_classes.check_off_the_scale(column.column, outside, classes, options)
        return _coded(column, labels, written, classes, lambda label: label in outside or classes.is_no_answer(label))
    if outside:
        _check_outside(column, inside, outside, mentions, options)
    return _coded(column, labels, written, classes, classes.is_no_answer)


def _check_outside(
    column: LabelColumn, inside: Counter[str], outside: Counter[str], mentions: MentionFinder, options: ReadingOptions
) -> None:
    """Refuse answers outside the classes that it would be unfair to count as wrong.

    An answer that names a class is not plainly wrong. One that only denies a class may be another's name.
    """
    if options.extract == "mention":
        _check_clear(column, outside, mentions)
    value_checks.check_kind_of_answers(column.column, mentions.classes.sizes, inside, outside)
    sentences = [] if options.extract else [text for text in outside if mentions.names_any(text)]
    if options.extract != "none":
        _check_quoted_options(column, {*outside} - {*sentences}, mentions.classes)
    if not any(map(mentions.named_classes, sentences)):
        is_settled = bool(options.classes or options.answer_map or options.extract)
        value_checks.check_coding(column.column, mentions.classes.sizes, inside, outside, is_settled)
    if options.extract in (None, "", "mention") and not options.classes:
        _check_other_pairs(column, outside, mentions.classes)
    if sentences:
        are_sets = re.search(r"^\[.*\]$|\w[|;]\w", sentences[0])
        raise column.column.error(
            f"holds {counted(sum(outside[text] for text in sentences), 'answer')} with a class among other words, such "
            f"as {quoted(sentences[:1])}. Take the one class that is named with "
            f"{option_with_value('--extract', 'mention')}, "
            f"or count such answers as wrong with {option_with_value('--extract', 'none')}; "
            "the option also takes a pattern."
            + (" If a case may have several labels, pass --multi-label." if are_sets else ""),
            remedies=[{"multi_label": True}] if are_sets else [{"extract": "mention"}, {"extract": "none"}],
        )


def _check_clear(column: LabelColumn, outside: Counter[str], mentions: MentionFinder) -> None:
    """Refuse free-text answers in which it is unclear which class is meant."""
    if unclear := [text for text in outside if mentions.is_unclear(text)]:
        first, last = (option_with_value("--extract", pattern) for pattern in mentions.patterns)
        raise column.column.error(
            f"holds {counted(sum(outside[text] for text in unclear), 'answer')} in which it is not clear which class "
            f"is meant, such as {quoted(unclear[:1])}. Say where the answer stands with a pattern: {first} takes the "
            f"first class in it, and {last} the last. Or count every sentence as wrong with "
            f"{option_with_value('--extract', 'none')}.",
            remedies=[{"extract": pattern} for pattern in mentions.patterns],
        )


def _check_quoted_options(column: LabelColumn, outside: set[str], classes: Classes) -> None:
    """Refuse answers that give the text of one of the row's options, as columns A to D hold it, and not its class."""
    table = column.column.table
    options = [name for name in table.columns if classes.find(name) is not None]
    for answer, *texts in zip(*map(table.sample, [column.column.name, *options]), strict=False):
        if len(options) > 1 and tidy_label(answer) in outside and label_key(answer) in label_keys(texts):
            raise column.column.error(
                f"holds the text of an option, such as {quoted([answer])}, where one of {quoted(options)} is needed. "
                "Save the option's name as the answer."
            )


def _check_other_pairs(column: LabelColumn, outside: Counter[str], classes: Classes) -> None:
    """Refuse answers from another conventional pair, such as "yes" among 0 and 1, which are not plainly wrong."""
    if (positive := classes.conventional_positive) is None:
        return
    codes = {
        word: code
        for pair in conventions.CONVENTIONAL_PAIRS
        for word, code in zip(pair, (1 - positive, positive), strict=True)
        if word.isalpha() and len(word) > 1
    } | {"false": 1 - positive, "true": positive}
    openings = {match[1] for text in outside if (match := re.match(r"\W*(\w+)(?![\w-]| \w)", text))}
    words = sorted(word for word in openings if word.lower() in codes and classes.find(word) is None)
    if words:
        pairs = pairs_text((word, classes.names[codes[word.lower()]]) for word in words)
        raise column.column.error(
            f"holds answers such as {quoted(words)}, but the classes are {quoted(classes.names)}. Join them with "
            f"{option_with_value('--label-map', pairs)}, "
            f"or count them as wrong with {option_with_value('--extract', 'none')}.",
            remedies=[{"label_map": pairs}, {"extract": "none"}],
        )


def _coded(
    column: LabelColumn, labels: list[str], written: list[str], classes: Classes, is_missing: Callable[[str], bool]
) -> EncodedLabels:
    """Encode a column, given what each of its spellings has become.

    `labels` are the spellings, tidy and renamed; `written` are only renamed.
    """
    lookup, merged, size = [], {}, len(classes.names)
    others: dict[str, int] = {}
    for index, (label, times) in enumerate(zip(labels, column.frequencies, strict=True)):
        if not times or is_missing(label):
            lookup.append(MISSING)
        elif (code := classes.code_of(label)) is None:
            lookup.append(others.setdefault(label, size + len(others)))
        else:
            lookup.append(code)
            if classes.names[code] != written[index]:
                merged[column.spellings[index]] = classes.names[code]
    return EncodedLabels(look_up(code_table(lookup), column.codes), list(others), merged)


def _coded_sets(column: SetColumn, classes: Classes, is_truth: bool) -> EncodedLabels:
    order = listing([f"“{name}”" for name in column.spellings], 4)
    layout = f"“{column.column.name}”, {column.layout}" + (
        f" in the order {order}" if column.named_by == "positions" else ""
    )
    return EncodedLabels(column.codes, sets=column.by_label(classes, is_truth), layout=layout)


def code_table(codes: list[int]) -> Codes:
    """Return codes as an array of the smallest signed type that leaves room for two more codes."""
    return np.array(codes, np.min_scalar_type(-max(*codes, 0) - 4))
