"""The classes, and which of them a label, an option or a column's name stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property

from msgspec import Struct

from reportgen.errors import InputError, suggestion
from reportgen.formatting import quoted
from reportgen.reading.labels.renaming import Vocabulary
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash
from reportgen.reading.words.spelling import loose_key, strict_key, tidy


class Classes(Struct, frozen=True, dict=True):
    names: list[str]
    vocabulary: Vocabulary
    truth_column: str
    in_truth: Counter[str]  # the renamed labels of the first column of actual labels
    marks: list[str]  # what the truth has in place of a label for some cases, as -100
    are_pooled: bool  # --label-map gave several of the truth's labels one name
    cases: int | None = None  # where a case may have several labels
    added: tuple[str, ...] = ()  # grades of an ordered scale that no case has

    def code_of(self, label: str) -> int | None:
        """The class of a label that is already tidy and renamed."""
        code = self._strict.get(strict_key(label))
        if code is None and len(near := self.by_loose_key.get(loose_key(label), [])) == 1:
            return near[0]
        return code

    def is_no_answer(self, label: str) -> bool:
        """A model that answers one of the truth's marks is wrong, unless that is padding."""
        return self.vocabulary.is_missing(label) and (label not in self.marks or label == conventions.PADDING)

    def find(self, label: str) -> int | None:
        """The class of a label as the models write it."""
        return self.code_of(self.vocabulary.rename_answer(tidy(label)))

    def require(self, label: str, option: str) -> int:
        code = self.code_of(tidy(label))
        code = self.code_of(self.vocabulary.rename_truth(tidy(label))) if code is None else code
        code = self.find(label) if code is None else code
        if code is None:
            hint = suggestion(label, self.names)
            raise InputError(f"{option}: '{label}' is not a class.{hint} The classes are {quoted(self.names, 10)}.")
        return code

    def find_in_header(self, tag: str) -> int | None:
        """The class that part of a column's name stands for, even as R or SAS would have spelt it."""
        for text in dict.fromkeys([tag, self._filler.sub("", tag)]):
            for code in (self.find(text), self._squashed.get(squash(self.vocabulary.rename_answer(text)))):
                if code is not None:
                    return code
        # The `1` of `pred_Class1` is the end of the class's name.
        for filler in conventions.CLASS_FILLERS:
            if (code := self._squashed.get(squash(filler + tag))) is not None:
                return code
        positive, word = self.presumed_by_scores, tag.lower()
        if positive is None or len(word) < 2 or not word.isalpha():
            return None
        pair = next((pair for pair in conventions.CONVENTIONAL_PAIRS if word in pair), None)
        return None if pair is None else positive if word == pair[1] else 1 - positive

    def name_in_header(self, tag: str) -> str:
        """The name of a class that only a column's name speaks of."""
        return self.vocabulary.rename_answer(tidy(self._filler.sub("", tag) if tag[-1].isdigit() else tag))

    @cached_property
    def conventional_positive(self) -> int | None:
        """The 1 of 0 and 1, the yes of no and yes; failing that, the class that had such a name before a map."""
        finders = self.code_of, lambda label: self.code_of(self.vocabulary.rename_truth(label)), self.find
        return next((code for find in finders if (code := self._positive_by(find)) is not None), None)

    @cached_property
    def presumed_by_scores(self) -> int | None:
        """The conventional positive class in the models' own coding, which a lone score usually stands for."""
        own = self._positive_by(self.find)
        return self.conventional_positive if own is None else own

    def _positive_by(self, find: Callable[[str], int | None]) -> int | None:
        pairs = conventions.CONVENTIONAL_PAIRS if len(self.names) == 2 else ()
        return next((find(pair[1]) for pair in pairs if {*map(find, pair)} == {0, 1}), None)

    @cached_property
    def sizes(self) -> dict[str, int]:
        sizes = dict.fromkeys(self.names, 0)
        for label, times in self.in_truth.items():
            sizes[self.names[self.code_of(label) or 0]] += times
        return sizes

    @property
    def commonest_share(self) -> float:
        return max(self.sizes.values()) / (self.cases or sum(self.sizes.values()) or 1)

    @cached_property
    def by_loose_key(self) -> dict[str, list[int]]:
        codes = defaultdict(list)
        for code, name in enumerate(self.names):
            codes[loose_key(name)].append(code)
        return dict(codes)

    @cached_property
    def _strict(self) -> dict[str, int]:
        return {strict_key(name): code for code, name in enumerate(self.names)}

    @cached_property
    def _squashed(self) -> dict[str, int]:
        keys = list(map(squash, self.names))
        uses = Counter(keys)
        return {key: code for code, key in enumerate(keys) if key and uses[key] == 1 and self.names[code][0] != "-"}

    @cached_property
    def _filler(self) -> re.Pattern[str]:
        words = self.truth_column, *conventions.CLASS_FILLERS
        return re.compile(rf"(?i)^(?:{'|'.join(map(re.escape, words))})[_ =.]*")
