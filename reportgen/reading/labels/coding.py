"""Label columns as codes into the classes."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Codes
from reportgen.reading.labels import checks
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.column import LabelColumn
from reportgen.reading.labels.renaming import Rename

MISSING = -1


@dataclass(frozen=True)
class Coded:
    codes: Codes
    others: list[str] = field(default_factory=list)  # the text of the codes past the last class
    merged: dict[str, str] = field(default_factory=dict)  # spellings that differ from their class's name

    def take(self, rows: Codes | None) -> "Coded":
        return self if rows is None else replace(self, codes=self.codes[rows])


def truth_codes(labels: LabelColumn, classes: Classes) -> Coded:
    return _coded(labels, classes, classes.vocabulary.rename_truth)


def answer_codes(labels: LabelColumn, classes: Classes) -> Coded:
    inside, outside = Counter[str](), Counter[str]()
    for label, times in classes.vocabulary.tally([labels], classes.vocabulary.rename_answer).items():
        if (code := classes.code_of(label)) is None:
            outside[label] += times
        else:
            inside[classes.names[code]] += times
    checks.check_answers(labels.column, classes.sizes, inside, outside, classes.are_listed)
    return _coded(labels, classes, classes.vocabulary.rename_answer)


def _coded(labels: LabelColumn, classes: Classes, rename: Rename) -> Coded:
    lookup, merged, size = [], {}, len(classes.names)
    others: dict[str, int] = {}
    for spelling, label, times in zip(labels.spellings, map(rename, labels.tidied), labels.frequencies, strict=True):
        if not times or classes.vocabulary.is_missing(label):
            lookup.append(MISSING)
        elif (code := classes.code_of(label)) is None:
            lookup.append(others.setdefault(label, size + len(others)))
        else:
            lookup.append(code)
            if classes.names[code] != rename(spelling):
                merged[spelling] = classes.names[code]
    return Coded(code_table(lookup)[labels.codes], list(others), merged)


def code_table(codes: list[int]) -> Codes:
    """In the smallest signed type that leaves room for two more codes."""
    return np.array(codes, np.min_scalar_type(-max(*codes, 0) - 4))
