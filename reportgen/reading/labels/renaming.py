"""What the options make of a label: another name, or no label at all."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from reportgen.options import ReadingOptions
from reportgen.reading.labels.checks import refuse_merged_codes
from reportgen.reading.labels.column import LabelColumn
from reportgen.reading.words import conventions
from reportgen.reading.words.spelling import bare, strict_key, tidy

Rename = Callable[[str], str]
Pairs = Sequence[tuple[str, str]]


class Vocabulary(Struct, frozen=True):
    missing: frozenset[str]  # in lower case
    rename_truth: Rename = str
    rename_answer: Rename = str

    def is_missing(self, label: str) -> bool:
        return label.casefold() in self.missing

    def tally(self, columns: Iterable[LabelColumn], rename: Rename) -> Counter[str]:
        tally = Counter[str]()
        for column in columns:
            refuse_merged_codes(column.column, column.spellings, column.tidied)
            for label, times in zip(map(rename, column.tidied), column.frequencies, strict=True):
                if times and not self.is_missing(label):
                    tally[label] += times
        return tally


def vocabulary_of(truths: list[LabelColumn], answers: list[LabelColumn], options: ReadingOptions) -> Vocabulary:
    """--class-names comes first, then --label-map. --answer-map takes a label under its first name or its last."""
    wanted = {tidy(label).casefold() for label in (*options.classes, *options.class_names)}
    plain = Vocabulary(frozenset({""}) if options.multi_label else conventions.MISSING - wanted)
    of_truth: Rename = str
    of_answers: Rename = str
    numbered = [(str(code), name) for code, name in enumerate(options.class_names)]
    for pairs in filter(None, (numbered, options.label_map)):
        of_truth = _then(of_truth, pairs, plain.tally(truths, of_truth))
        of_answers = _then(of_answers, pairs, plain.tally(answers, of_answers))
    if not options.answer_map:
        return Vocabulary(plain.missing, of_truth, of_answers)
    recode = _renamer([(of_answers(tidy(old)), of_answers(tidy(new))) for old, new in options.answer_map])
    return Vocabulary(plain.missing, of_truth, lambda label: recode(of_answers(label)))


def _then(first: Rename, pairs: Pairs, labels: Iterable[str]) -> Rename:
    """A side that already speaks the new names and not the old is left alone.

    Without that exception no map could undo a shift: 0=1,1=2,2=3 would move the truth's 1 and 2 along as well.
    """
    old, new = ({strict_key(tidy(name)) for name in side} for side in zip(*pairs, strict=True))
    keys, second = set(map(strict_key, labels)), _renamer(pairs)
    if keys <= new and not keys <= old and old & new:
        return first
    return lambda label: second(first(label))


def _renamer(pairs: Pairs) -> Rename:
    new_names = {strict_key(tidy(old)): tidy(new) for old, new in pairs}
    return lambda label: new_names.get(strict_key(label)) or new_names.get(strict_key(tidy(bare(label))), label)
