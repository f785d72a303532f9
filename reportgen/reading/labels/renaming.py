"""What the options make of a label: another name, or no label at all."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from reportgen.options import ReadingOptions
from reportgen.reading.labels.column import LabelColumn
from reportgen.reading.words import conventions
from reportgen.reading.words.spelling import strict_key, tidy

Rename = Callable[[str], str]


@dataclass(frozen=True)
class Vocabulary:
    missing: frozenset[str]  # in lower case
    rename_truth: Rename = str
    rename_answer: Rename = str

    def is_missing(self, label: str) -> bool:
        return label.casefold() in self.missing

    def tally(self, columns: Iterable[LabelColumn], rename: Rename) -> Counter[str]:
        tally = Counter[str]()
        for column in columns:
            for label, times in zip(map(rename, column.tidied), column.frequencies, strict=True):
                if times and not self.is_missing(label):
                    tally[label] += times
        return tally


def vocabulary_of(truths: list[LabelColumn], answers: list[LabelColumn], options: ReadingOptions) -> Vocabulary:
    plain = Vocabulary(conventions.MISSING - {tidy(label).casefold() for label in options.classes})
    if not options.label_map:
        return plain
    return Vocabulary(
        plain.missing, *(_renamer(options.label_map, plain.tally(side, str)) for side in (truths, answers))
    )


def _renamer(pairs: Iterable[tuple[str, str]], labels: Iterable[str]) -> Rename:
    """A side that already speaks the new names and not the old is left alone.

    Without that exception no map could undo a shift: 0=1,1=2,2=3 would move the truth's 1 and 2 along as well.
    """
    new_names = {strict_key(tidy(old)): tidy(new) for old, new in pairs}
    keys = set(map(strict_key, labels))
    if keys <= set(map(strict_key, new_names.values())) and not keys <= new_names.keys():
        return str
    return lambda label: new_names.get(strict_key(label), label)
