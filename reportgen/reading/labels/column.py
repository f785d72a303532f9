"""A column of labels, as indexes into its distinct spellings."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from msgspec import Struct

from reportgen.arrays import Codes, counts_by
from reportgen.reading.labels import checks
from reportgen.reading.tables.limits import check_label_count
from reportgen.reading.tables.values import SPACES, Column, as_text, encode, from_numpy, is_list, unbatched
from reportgen.reading.words import conventions
from reportgen.reading.words.numbers import as_number
from reportgen.reading.words.spelling import strict_key, tidy

MAX_SPELLINGS = 200_000


class LabelColumn(Struct, frozen=True, dict=True):
    """Each row's index into `spellings`, the column's distinct values."""

    column: Column
    codes: Codes
    spellings: list[str]
    frequencies: list[int]

    @classmethod
    def of(cls, column: Column) -> "LabelColumn":
        column = Column(column.table, column.name, unbatched(column.values))
        if is_list(column.values):
            raise checks.several_labels(column, str(column.values[0].as_py()))
        if column.values.type.num_fields:
            raise column.error("holds nested values, where one label for each row is needed.")
        codes, distinct = encode(column.values, narrow=True)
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
        if rows is None:
            return self
        codes = self.codes[rows]
        return LabelColumn(self.column, codes, self.spellings, counts_by(codes, len(self.spellings)).tolist())

    @cached_property
    def tidied(self) -> list[str]:
        return [tidy(text) for text in self.spellings]

    def agrees_with(self, other: "LabelColumn") -> bool:
        keys = [[strict_key(label) for label in column.tidied] for column in (self, other)]
        places = {key: place for place, key in enumerate(keys[0] + keys[1])}
        mine, theirs = (np.array([places[key] for key in own]) for own in keys)
        return np.array_equal(mine[self.codes], theirs[other.codes])
