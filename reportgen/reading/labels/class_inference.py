"""The stage that infers the classes from the truth and the options.

It also tells classes from sentinels such as -100, which stand in the truth for a case with no label.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels import value_checks
from reportgen.reading.labels.classes import Classes, LabelColumn, Vocabulary, vocabulary_of
from reportgen.reading.labels.label_sets import SetColumn, position_labels
from reportgen.reading.tables.values import Column, check_label_count
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.spelling import as_number, loose_key, natural_order, strict_key, tidy_label

MAX_SENTINEL_ANSWER_RATIO = (
    0.1  # of a label's share in the truth; a model that answers it less often is only abstaining
)
MAX_STRAY_WORDS = 2


class ScoredClasses(Struct, frozen=True):
    """What the files say of the classes that they score, before the classes are known."""

    names: Collection[str] = ()  # of columns, and of the places in lists
    widths: Collection[int] = ()  # of lists

    def covers(self, label: str, labels: Collection[str]) -> bool:
        """Return whether some score is named for this label.

        Another class must be named in the same way: beside `prob-0`, `prob-1` is not for -1.
        """
        pattern, scored = re.compile(rf"(|.*[^\d-]){re.escape(label)}([)\]]?)"), set(self.names)
        matches = filter(None, map(pattern.fullmatch, scored))
        return any(f"{match[1]}{other}{match[2]}" in scored for match in matches for other in labels if other != label)


def infer_classes(
    truths: list[LabelColumn],
    answers: list[LabelColumn],
    scored: ScoredClasses,
    is_counted: bool,
    options: ReadingOptions,
) -> Classes:
    """Return the classes that the options list or else the truth holds, refusing a truth that is no set of classes.

    `is_counted` says that each row stands for a count of cases.
    """
    vocabulary, column = vocabulary_of(truths, answers, options), truths[0].column
    in_truth = vocabulary.count_labels(truths, vocabulary.rename_truth)
    listed = _listed_classes(vocabulary, in_truth, options)
    by_model = [vocabulary.count_labels([answer], vocabulary.rename_answer) for answer in answers]
    by_file = [vocabulary.count_labels([truth], vocabulary.rename_truth) for truth in truths]
    sentinels = set() if options.multi_label else find_sentinels(by_file, by_model, scored) - set(listed)
    vocabulary = replace(vocabulary, missing=vocabulary.missing | {sentinel.casefold() for sentinel in sentinels})
    as_given, in_truth = vocabulary.count_labels(truths, str), vocabulary.count_labels(truths, vocabulary.rename_truth)
    in_answers = vocabulary.count_labels(answers, vocabulary.rename_answer)
    names = listed or _distinct_labels(in_truth)
    check_label_count(column, len(names), options.multi_label)
    if isinstance(truths[0], SetColumn):
        names = listed or _with_unseen_labels(truths[0], names, answers, scored)
    elif not listed:
        value_checks.check_truth(column, names, sum(truths[0].frequencies), is_counted)
        names = _complete_pair(column, names, in_answers)
    classes = Classes(
        names,
        vocabulary,
        column.name,
        vocabulary.count_labels(truths[:1], vocabulary.rename_truth),
        sorted(sentinels),
        cases=int((truths[0].codes >= 0).sum()) if options.multi_label else None,
        are_pooled=len(set(map(loose_key, in_truth))) < len(set(map(loose_key, as_given))),
    )
    if listed:
        if not options.multi_label and any(classes.code_of(label) is None for label in in_truth):
            value_checks.refuse_sets(column, [*dict.fromkeys([*names, *in_truth])])
        _check_listed(column, classes, in_truth, "--classes" if options.classes else "--class-names")
    elif not isinstance(truths[0], SetColumn) or truths[0].named_by == "cells":
        value_checks.check_near_duplicates(column, classes.by_loose_key.values(), names, in_answers)
    return classes


def _listed_classes(vocabulary: Vocabulary, in_truth: Counter[str], options: ReadingOptions) -> list[str]:
    """Return the classes that --classes or --class-names lists, under their final names."""
    if options.class_names and not options.classes:
        named = [vocabulary.rename_truth(str(code)) for code in range(len(options.class_names))]
        return list(dict.fromkeys(named if in_truth.keys() & set(named) else map(tidy_label, options.class_names)))
    listed = [tidy_label(label) for label in options.classes]
    has_old_names = (options.label_map or options.class_names) and not in_truth.keys() <= set(listed)
    return list(dict.fromkeys(map(vocabulary.rename_truth, listed))) if has_old_names else listed


def _check_listed(column: Column, classes: Classes, in_truth: Counter[str], option: str) -> None:
    if len(set(map(strict_key, classes.names))) < max(len(classes.names), 2) or "" in classes.names:
        raise InputError(f"{option}: list two or more classes, each once.")
    if unlisted := [label for label in in_truth if classes.code_of(label) is None]:
        raise column.error(f"holds {quoted(unlisted)}, which {option} does not list. List every class.")


def _distinct_labels(labels: Counter[str]) -> list[str]:
    """Return one spelling for each class, in natural order."""
    spellings = defaultdict(list)
    for label in labels:
        spellings[strict_key(label)].append(label)
    return sorted((max(group) for group in spellings.values()), key=natural_order)


def _with_unseen_labels(
    truth: SetColumn, names: list[str], answers: list[LabelColumn], scored: ScoredClasses
) -> list[str]:
    """Return the labels of multi-label data. Indices say nothing against a position of an array that no case has."""
    flags = [column for column in answers if isinstance(column, SetColumn) and column.named_by == "positions"]
    widths = [*scored.widths, *(len(column.spellings) for column in flags)]
    if truth.named_by == "cells" and names and set(names) <= set(indices := position_labels(min(widths, default=0))):
        return indices
    if len(names) < 2:
        held = f"only the label {quoted(names)}" if names else "no labels"
        raise truth.column.error(f"holds {held}. Name the actual labels with --actual, or list all with --classes.")
    return names


def _complete_pair(column: Column, names: list[str], in_answers: Counter[str]) -> list[str]:
    """Return the class names, adding the other half of a conventional pair such as 0/1 if the truth holds only one."""
    if len(names) > 1:
        return names
    if not names:
        raise column.error("holds no labels. Name the column of actual labels with --actual.")
    (name,), answers = names, {loose_key(label): label for label in sorted(in_answers)}
    if name in conventions.UNLABELLED and loose_key(name) not in answers:
        raise column.error(
            f"holds only '{name}', which marks a case with no label, as in a hidden test set. Give the labels with "
            "--truth; if it is a class, list all with --classes."
        )
    partners = [
        pair[1 - pair.index(loose_key(name))] for pair in conventions.CONVENTIONAL_PAIRS if loose_key(name) in pair
    ]
    if not partners:
        raise column.error(f"holds only one class, '{name}'. List all of them with --classes.")
    partner = next((answers[key] for key in partners if key in answers), partners[0])
    partner = {"true": "false", "false": "true"}.get(name, {"true": "1", "false": "0"}.get(partner, partner))
    return sorted([name, partner], key=natural_order)


def find_sentinels(truths: list[Counter[str]], answers: list[Counter[str]], scored: ScoredClasses) -> set[str]:
    """Return the truth's labels that are sentinels for an unlabelled case.

    They look like one, and no model scores them or more than rarely predicts them.
    """
    labels = sum(truths, Counter[str]())
    # A word that only some files hold is a disagreement between them.
    suspects = set(filter(_looks_like_a_sentinel, labels)) | _words_among_numbers(labels).intersection(*truths)
    if not suspects:
        return set()
    unanswered = {
        label
        for label in suspects - {label for counts in answers for label in _answered(suspects, labels, counts)}
        if not scored.covers(label, labels)
    }
    rest = [label for label in labels if label not in unanswered and label != conventions.PADDING]
    numbers = [float(value) for value in map(as_number, rest) if value is not None]
    sentinels = {label for label in unanswered | (suspects & {conventions.PADDING}) if _stands_apart(label, numbers)}
    # Three scores for -1, 0 and 1 are one for each.
    has_a_score = len(labels) in scored.widths and max(numbers, default=0) + 1 < len(labels)
    return sentinels & {conventions.PADDING} if len(rest) < 2 or has_a_score else sentinels


def _looks_like_a_sentinel(label: str) -> bool:
    is_listed = label.casefold() in conventions.UNLABELLED or loose_key(label) in conventions.UNLABELLED
    return is_listed or bool(conventions.UNLABELLED_FORM.fullmatch(label))


def _words_among_numbers(labels: Counter[str]) -> set[str]:
    """Return the few words among mostly numeric labels that may be sentinels.

    Such a word is one like "None", or so common that a model would predict it if it were a class. A label with a digit,
    as "5+", is one of the scale.
    """
    words = {label for label in labels if as_number(loose_key(label)) is None}
    if len(words) > MAX_STRAY_WORDS or len(words) >= len(labels) - len(words):
        return set()
    return {
        word
        for word in words
        if word.casefold() in conventions.MISSING_NUMBERS
        or (labels[word] >= value_checks.MIN_COMMON_ROWS and not re.search(r"\d", word))
        if not column_names.is_actual(word)  # a repeated header, which is refused as such
    }


def _answered(suspects: set[str], labels: Counter[str], answers: Counter[str]) -> set[str]:
    """Return the suspected sentinels that a model predicts more than rarely."""
    by_key = Counter[str]()
    for answer, times in answers.items():
        by_key[loose_key(answer)] += times
    scale = MAX_SENTINEL_ANSWER_RATIO * answers.total() / labels.total()
    return {label for label in suspects if by_key[loose_key(label)] > scale * labels[label]}


def _stands_apart(label: str, numbers: list[float]) -> bool:
    """Return whether a label is no number, or lies outside the scale of the other numeric labels."""
    value = as_number(label)
    if value is None or not numbers:
        return True
    low, high = min(numbers), max(numbers)
    if value > 0:
        step = (high - low) / (len(numbers) - 1) if len(numbers) > 1 else high
        return value > min(2 * high, high + 10 * step)
    return low >= 0 or value < 10 * low
