"""The classes, and label columns as codes into them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Codes
from reportgen.errors import InputError, suggestion
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels import checks
from reportgen.reading.labels.renaming import Rename, renamers
from reportgen.reading.tables.values import Column, as_text, encode, is_list
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash
from reportgen.reading.words.spelling import as_number, loose_key, natural_order, strict_key, tidy

MISSING = -1
MOST_SPELLINGS = 200_000
NO_ANSWER = "(no answer)"


@dataclass(frozen=True)
class LabelColumn:
    """Each row's index into `spellings`, the column's distinct values."""

    column: Column
    codes: Codes
    spellings: list[str]
    frequencies: list[int]

    @classmethod
    def of(cls, column: Column) -> "LabelColumn":
        if is_list(column.values):
            raise checks.multi_label(column, str(column.values[0].as_py()))
        if column.values.type.num_fields:
            raise column.error(f"holds {column.values.type}, where one label for each row is needed.")
        codes, distinct = encode(column.values)
        if len(distinct) > MOST_SPELLINGS:
            raise checks.too_many_values(column, len(distinct))
        spellings = [text or "" for text in as_text(Column(column.table, column.name, distinct)).to_pylist()] + [""]
        for marker, prefix in conventions.LABEL_PREFIXES.items():
            if marker in column.table.columns:
                spellings = [prefix.sub("", text).strip("'") for text in spellings]
        if conventions.SAS_MISSING in spellings and all(
            as_number(text) is not None for text in spellings if text.strip(".")
        ):
            spellings = [text if text != conventions.SAS_MISSING else "" for text in spellings]
        frequencies = np.bincount(codes, minlength=len(spellings)).tolist()
        return cls(column, codes.astype(np.min_scalar_type(len(spellings))), spellings, frequencies)

    def take(self, rows: Codes | None) -> "LabelColumn":
        if rows is None:
            return self
        codes = self.codes[rows]
        return LabelColumn(
            self.column, codes, self.spellings, np.bincount(codes, minlength=len(self.spellings)).tolist()
        )

    @cached_property
    def tidied(self) -> list[str]:
        return [tidy(text) for text in self.spellings]


class Classes:
    """Settled by the truth and the options. Answers outside them get the codes that follow."""

    def __init__(self, truths: list[LabelColumn], answers: list[LabelColumn], options: ReadingOptions) -> None:
        self._listed = [tidy(label) for label in options.classes]
        self._wanted = {label.casefold() for label in self._listed}
        as_given = self._tally(truths, str)
        self._rename_truth, self._rename = renamers(options.label_map, as_given, self._tally(answers, str))
        if options.label_map and not set(map(self._rename_truth, as_given)) <= set(self._listed):
            self._listed = list(dict.fromkeys(map(self._rename_truth, self._listed)))  # listed by their old names
        self.others: list[str] = []
        self._other_codes: dict[str, int] = {}
        self.merged: dict[str, str] = {}

        in_truth, in_answers = self._tally(truths, self._rename_truth), self._tally(answers, self._rename)
        self.are_pooled = len(set(map(loose_key, in_truth))) < len(set(map(loose_key, as_given)))
        self._settle(self._listed or _distinct(in_truth))
        if len(self.names) > checks.MOST_CLASSES:
            raise checks.too_many_values(truths[0].column, len(self.names))
        if self._listed:
            self._check_listed(truths[0].column, in_truth)
        else:
            checks.check_truth(truths[0].column, self.names, sum(truths[0].frequencies), bool(options.count))
            checks.check_twins(truths[0].column, self._loose.values(), self.names, in_answers)
            if len(self.names) < 2:
                self._settle(_completed(truths[0].column, self.names, in_answers))
        self.sizes = self._sizes(truths[0])

    def find(self, label: str) -> int | None:
        return self._find(self._rename(tidy(label)))

    def require(self, label: str, option: str) -> int:
        code = self._find(tidy(label))
        code = self.find(label) if code is None else code
        if code is None:
            hint = suggestion(label, self.names)
            raise InputError(f"{option}: '{label}' is not a class.{hint} The classes are {quoted(self.names, 10)}.")
        return code

    def find_in_header(self, tag: str, actual: str) -> int | None:
        """The class that part of a column's name stands for, even as R or SAS would have spelt it."""
        fillers = "|".join(map(re.escape, (actual.removeprefix(conventions.SAS_FROM), *conventions.CLASS_FILLERS)))
        for text in dict.fromkeys([tag, re.sub(rf"(?i)^(?:{fillers})[_ =.]*", "", tag)]):
            for code in (self.find(text), self._squashed.get(squash(self._rename(text)))):
                if code is not None:
                    return code
        positive = self.conventional_positive
        for negative_word, positive_word in conventions.CONVENTIONAL_PAIRS:
            if (
                positive is not None
                and len(tag) > 1
                and tag.isalpha()
                and tag.lower() in (negative_word, positive_word)
            ):
                return positive if tag.lower() == positive_word else 1 - positive
        return None

    @cached_property
    def conventional_positive(self) -> int | None:
        """The 1 of 0 and 1, the yes of no and yes; also after --label-map has given them names."""
        for pair in conventions.CONVENTIONAL_PAIRS if len(self.names) == 2 else ():
            if {*map(self.find, pair)} == {0, 1}:
                return self.find(pair[1])
        return None

    def truth_codes(self, labels: LabelColumn) -> Codes:
        return self._codes(labels, self._rename_truth)

    def _codes(self, labels: LabelColumn, rename: Rename) -> Codes:
        lookup = [
            self._code(rename(label)) if times else 0
            for label, times in zip(labels.tidied, labels.frequencies, strict=True)
        ]
        for spelling, code, times in zip(labels.spellings, lookup, labels.frequencies, strict=True):
            if times and 0 <= code < len(self.names) and self.names[code] != rename(spelling):
                self.merged[spelling] = self.names[code]
        return np.array(lookup, np.min_scalar_type(-len(self.names) - len(self.others) - 3))[labels.codes]

    def answer_codes(self, labels: LabelColumn) -> Codes:
        codes, inside, outside = self._codes(labels, self._rename), Counter[str](), Counter[str]()
        for label, times in self._tally([labels], self._rename).items():
            code = self._find(label)
            (outside if code is None else inside)[label if code is None else self.names[code]] += times
        checks.check_answers(labels.column, self.sizes, inside, outside, are_listed=bool(self._listed))
        return codes

    def other_code(self, text: str) -> int:
        if text not in self._other_codes:
            self._other_codes[text] = len(self.names) + len(self.others)
            self.others.append(text)
        return self._other_codes[text]

    def _settle(self, names: list[str]) -> None:
        self.names = names
        self._strict = {strict_key(name): code for code, name in enumerate(names)}
        self._loose: dict[str, list[int]] = defaultdict(list)
        for code, name in enumerate(names):
            self._loose[loose_key(name)].append(code)
        squashed = Counter(map(squash, names))
        self._squashed = {
            squash(n): code for code, n in enumerate(names) if squash(n) and squashed[squash(n)] == 1 and n[0] != "-"
        }

    def _find(self, label: str) -> int | None:
        code = self._strict.get(strict_key(label))
        if code is None and len(near := self._loose.get(loose_key(label), [])) == 1:
            return near[0]
        return code

    def _is_missing(self, label: str) -> bool:
        return label.casefold() in conventions.MISSING and label.casefold() not in self._wanted

    def _code(self, label: str) -> int:
        if self._is_missing(label):
            return MISSING
        code = self._find(label)
        return self.other_code(label) if code is None else code

    def _tally(self, columns: Iterable[LabelColumn], rename: Rename) -> Counter[str]:
        tally = Counter[str]()
        for column in columns:
            for label, times in zip(map(rename, column.tidied), column.frequencies, strict=True):
                if times and not self._is_missing(label):
                    tally[label] += times
        return tally

    def _sizes(self, truth: LabelColumn) -> dict[str, int]:
        sizes = dict.fromkeys(self.names, 0)
        for label, times in self._tally([truth], self._rename_truth).items():
            sizes[self.names[self._find(label) or 0]] += times
        return sizes

    def _check_listed(self, column: Column, in_truth: Counter[str]) -> None:
        if len(self._strict) < max(len(self.names), 2) or "" in self.names:
            raise InputError("--classes: list two or more classes, each once, as in --classes cat,dog.")
        if unlisted := [label for label in in_truth if self._find(label) is None]:
            raise column.error(f"holds {quoted(unlisted)}, which --classes does not list. List every class.")


def _distinct(labels: Counter[str]) -> list[str]:
    spellings = defaultdict(list)
    for label in labels:
        spellings[strict_key(label)].append(label)
    return sorted((max(group) for group in spellings.values()), key=natural_order)


def _completed(column: Column, names: list[str], in_answers: Counter[str]) -> list[str]:
    """A conventional pair stays binary when the truth holds only one of its two classes."""
    if not names:
        raise column.error("holds no labels. Name the column of actual labels with --actual.")
    (name,), answers = names, {loose_key(label): label for label in sorted(in_answers)}
    partners = [
        pair[1 - pair.index(loose_key(name))] for pair in conventions.CONVENTIONAL_PAIRS if loose_key(name) in pair
    ]
    if not partners:
        raise column.error(f"holds only one class, '{name}'. List all of them with --classes.")
    partner = next((answers[key] for key in partners if key in answers), partners[0])
    partner = {"true": "false", "false": "true"}.get(name, {"true": "1", "false": "0"}.get(partner, partner))
    return sorted([name, partner], key=natural_order)
