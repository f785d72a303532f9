"""Label columns, the renaming that the options apply to their labels, and the classes that labels stand for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from msgspec import Struct

from reportgen.arrays import Codes, counts_by
from reportgen.errors import InputError, did_you_mean
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels import value_checks
from reportgen.reading.tables.values import (
    SPACES,
    Column,
    as_text,
    check_label_count,
    dictionary_encode,
    from_numpy,
    is_list,
    unbatched,
)
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.reading.vocabulary.spelling import as_number, loose_key, strict_key, strip_decoration, tidy_label

MAX_SPELLINGS = 200_000

Rename = Callable[[str], str]
Pairs = Sequence[tuple[str, str]]


class LabelColumn(Struct, frozen=True, dict=True):
    """A dictionary-encoded column of labels: `codes` are each row's index into `spellings`, its distinct values."""

    column: Column
    codes: Codes
    spellings: list[str]
    frequencies: list[int]

    @classmethod
    def of(cls, column: Column) -> "LabelColumn":
        """Encode a column that holds one label in each row, refusing lists and nested values."""
        column = Column(column.table, column.name, unbatched(column.values))
        if is_list(column.values):
            raise value_checks.several_labels_error(column, str(column.values[0].as_py()))
        if column.values.type.num_fields:
            raise column.error("holds nested values, where one label for each row is needed.")
        codes, distinct = dictionary_encode(column.values, narrow=True)
        if len(distinct) > MAX_SPELLINGS:
            check_label_count(column, len(distinct))
        texts = as_text(Column(column.table, column.name, distinct), SPACES).to_pylist()
        spellings, point = [text or "" for text in texts] + [""], conventions.MISSING_AMONG_NUMBERS
        if point in spellings and all(as_number(text) is not None for text in spellings if text.strip(point)):
            spellings = ["" if text == point else text for text in spellings]
        if not column.values.null_count:  # the same values, in a quarter of the memory or less
            compact = pa.DictionaryArray.from_arrays(from_numpy(codes), distinct, safe=False)
            column = Column(column.table, column.name, pa.chunked_array([compact]))
        return cls(column, codes, spellings, counts_by(codes, len(spellings)).tolist())

    def take(self, rows: Codes | None) -> "LabelColumn":
        """Return the column for some rows, with its frequencies counted again. None stands for all rows."""
        if rows is None:
            return self
        codes = self.codes[rows]
        return LabelColumn(self.column, codes, self.spellings, counts_by(codes, len(self.spellings)).tolist())

    @cached_property
    def tidied(self) -> list[str]:
        """The spellings in the form in which labels are shown."""
        return [tidy_label(text) for text in self.spellings]

    def agrees_with(self, other: "LabelColumn") -> bool:
        """Return whether another column has the same label in every row."""
        keys = [[strict_key(label) for label in column.tidied] for column in (self, other)]
        places = {key: place for place, key in enumerate(keys[0] + keys[1])}
        mine, theirs = (np.array([places[key] for key in column_keys]) for column_keys in keys)
        return np.array_equal(mine[self.codes], theirs[other.codes])


class Vocabulary(Struct, frozen=True):
    """What the options make of a label: another name, or no label at all."""

    missing: frozenset[str]  # in lower case
    rename_truth: Rename = str
    rename_answer: Rename = str

    def is_missing(self, label: str) -> bool:
        """Return whether a text stands for a missing label, in any letter case."""
        return label.casefold() in self.missing

    def count_labels(self, columns: Iterable[LabelColumn], rename: Rename) -> Counter[str]:
        """Count the rows of each label after renaming, leaving out the missing ones."""
        tally = Counter[str]()
        for column in columns:
            value_checks.refuse_merged_codes(column.column, column.spellings, column.tidied)
            for label, times in zip(map(rename, column.tidied), column.frequencies, strict=True):
                if times and not self.is_missing(label):
                    tally[label] += times
        return tally


def vocabulary_of(truths: list[LabelColumn], answers: list[LabelColumn], options: ReadingOptions) -> Vocabulary:
    """Build the renaming of true and predicted labels, and the set of missing values, from the options.

    --class-names comes first, then --label-map. --answer-map takes a label under its first name or its last.
    """
    wanted = {tidy_label(label).casefold() for label in (*options.classes, *options.class_names)}
    plain = Vocabulary(frozenset({""}) if options.multi_label else conventions.MISSING - wanted)
    rename_truth: Rename = str
    rename_answer: Rename = str
    numbered = [(str(code), name) for code, name in enumerate(options.class_names)]
    for pairs in filter(None, (numbered, options.label_map)):
        rename_truth = _compose(rename_truth, pairs, plain.count_labels(truths, rename_truth))
        rename_answer = _compose(rename_answer, pairs, plain.count_labels(answers, rename_answer))
    if not options.answer_map:
        return Vocabulary(plain.missing, rename_truth, rename_answer)
    recode = _renamer(
        [(rename_answer(tidy_label(old)), rename_answer(tidy_label(new))) for old, new in options.answer_map]
    )
    return Vocabulary(plain.missing, rename_truth, lambda label: recode(rename_answer(label)))


def _compose(first: Rename, pairs: Pairs, labels: Iterable[str]) -> Rename:
    """Compose a renaming with the map `pairs`, unless `labels` already use the map's new names and not the old.

    Without that exception no map could undo a shift: 0=1,1=2,2=3 would move the truth's 1 and 2 along as well.
    """
    old, new = ({strict_key(tidy_label(name)) for name in side} for side in zip(*pairs, strict=True))
    keys, second = set(map(strict_key, labels)), _renamer(pairs)
    if keys <= new and not keys <= old and old & new:
        return first
    return lambda label: second(first(label))


def _renamer(pairs: Pairs) -> Rename:
    new_names = {strict_key(tidy_label(old)): tidy_label(new) for old, new in pairs}
    return lambda label: (
        new_names.get(strict_key(label)) or new_names.get(strict_key(tidy_label(strip_decoration(label))), label)
    )


class Classes(Struct, frozen=True, dict=True):
    """The class names, and the lookup of the class that a label, an option or a column's name stands for.

    A class's code is its index in `names`.
    """

    names: list[str]
    vocabulary: Vocabulary
    truth_column: str
    in_truth: Counter[str]  # the renamed labels of the first column of actual labels
    sentinels: list[str]  # what the truth has in place of a label for some cases, as -100
    are_pooled: bool  # --label-map gave several of the truth's labels one name
    cases: int | None = None  # where a case may have several labels
    added: tuple[str, ...] = ()  # grades of an ordered scale that no case has

    def code_of(self, label: str) -> int | None:
        """Return the class of a label that is already tidy and renamed, or None."""
        code = self._by_strict_key.get(strict_key(label))
        if code is None and len(near := self.by_loose_key.get(loose_key(label), [])) == 1:
            return near[0]
        return code

    def is_no_answer(self, label: str) -> bool:
        """Return whether a predicted label counts as missing.

        A model that predicts one of the truth's sentinels is wrong, unless that is padding.
        """
        return self.vocabulary.is_missing(label) and (label not in self.sentinels or label == conventions.PADDING)

    def find(self, label: str) -> int | None:
        """Return the class of a label as the models write it, or None."""
        return self.code_of(self.vocabulary.rename_answer(tidy_label(label)))

    def require(self, label: str, option: str) -> int:
        """Return the class that an option's value names, under its old name or its new one, or refuse the value."""
        code = self.code_of(tidy_label(label))
        code = self.code_of(self.vocabulary.rename_truth(tidy_label(label))) if code is None else code
        code = self.find(label) if code is None else code
        if code is None:
            hint = did_you_mean(label, self.names)
            raise InputError(f"{option}: '{label}' is not a class.{hint} The classes are {quoted(self.names, 10)}.")
        return code

    def find_in_header(self, tag: str) -> int | None:
        """Return the class that part of a column's name stands for, even as R or SAS would have spelt it, or None."""
        for text in dict.fromkeys([tag, self._filler.sub("", tag)]):
            for code in (
                self.find(text),
                self._by_normalized_name.get(normalize_name(self.vocabulary.rename_answer(text))),
            ):
                if code is not None:
                    return code
        # The `1` of `pred_Class1` is the end of the class's name.
        for filler in conventions.CLASS_FILLERS:
            if (code := self._by_normalized_name.get(normalize_name(filler + tag))) is not None:
                return code
        positive, word = self.default_score_class, tag.lower()
        if positive is None or len(word) < 2 or not word.isalpha():
            return None
        pair = next((pair for pair in conventions.CONVENTIONAL_PAIRS if word in pair), None)
        return None if pair is None else positive if word == pair[1] else 1 - positive

    def name_in_header(self, tag: str) -> str:
        """Return the name for a class that only a column's name speaks of."""
        return self.vocabulary.rename_answer(tidy_label(self._filler.sub("", tag) if tag[-1].isdigit() else tag))

    @cached_property
    def conventional_positive(self) -> int | None:
        """The positive class by convention, as 1 or yes; failing that, the class that had such a name before a map."""
        finders = self.code_of, lambda label: self.code_of(self.vocabulary.rename_truth(label)), self.find
        return next((code for find in finders if (code := self._positive_by(find)) is not None), None)

    @cached_property
    def default_score_class(self) -> int | None:
        """The conventional positive class in the models' own coding, which a lone score usually stands for."""
        positive = self._positive_by(self.find)
        return self.conventional_positive if positive is None else positive

    def _positive_by(self, find: Callable[[str], int | None]) -> int | None:
        pairs = conventions.CONVENTIONAL_PAIRS if len(self.names) == 2 else ()
        return next((find(pair[1]) for pair in pairs if {*map(find, pair)} == {0, 1}), None)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The support of each class: its number of rows in the truth."""
        sizes = dict.fromkeys(self.names, 0)
        for label, times in self.in_truth.items():
            sizes[self.names[self.code_of(label) or 0]] += times
        return sizes

    @property
    def majority_share(self) -> float:
        """The prevalence of the most frequent class or label."""
        return max(self.sizes.values()) / (self.cases or sum(self.sizes.values()) or 1)

    @cached_property
    def by_loose_key(self) -> dict[str, list[int]]:
        """The codes of the classes that share each loose key."""
        codes = defaultdict(list)
        for code, name in enumerate(self.names):
            codes[loose_key(name)].append(code)
        return dict(codes)

    @cached_property
    def _by_strict_key(self) -> dict[str, int]:
        return {strict_key(name): code for code, name in enumerate(self.names)}

    @cached_property
    def _by_normalized_name(self) -> dict[str, int]:
        """The code for each normalized name that is unambiguous and has not lost a minus sign."""
        keys = list(map(normalize_name, self.names))
        uses = Counter(keys)
        return {key: code for code, key in enumerate(keys) if key and uses[key] == 1 and self.names[code][0] != "-"}

    @cached_property
    def _filler(self) -> re.Pattern[str]:
        """The regular expression for a prefix such as `class_` before a class in a heading."""
        words = self.truth_column, *conventions.CLASS_FILLERS
        return re.compile(rf"(?i)^(?:{'|'.join(map(re.escape, words))})[_ =.]*")
